"""`python -m arena rate`: agents, or a training run's nets, on a fixed scale."""

import json
import math
from argparse import Namespace
from pathlib import Path

from ..console.text import printable
from .flags import Parser, add_game_flags
from .game_of_run import game_of_run

_OPEN_END = 1e9  # Elo; JSON has no infinity


def make_parser() -> Parser:
    parser = Parser("rate", "Put agents on a fixed Elo scale, or draw a learning curve.")
    add = parser.add_argument
    add("specs", nargs="+", metavar="SPEC", help="agents; or a training folder, or models' files")
    add("--scale", metavar="NAME|DIR", help="default: the game's; or uct-1, or a tournament")
    add("--games", type=int, default=400, metavar="N", help="for each agent (default: 400)")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--sims", type=int, default=32, metavar="N", help="for a net from train (default: 32)")
    add("--out", type=Path, metavar="DIR", help="for a curve (its training folder, or in runs/)")
    add("--json", action="store_true", help="print a JSON list, with an object for each rating")
    add_game_flags(parser)
    return parser


def rate(options: Namespace) -> None:
    from ...agents.nets.loading import is_training_folder
    from .. import evaluation
    from ..rating.curve import Curve, are_checkpoints
    from ..rating.uct_scale import NAME as UCT
    from ..runs.folder import new_run_folder

    scale = options.scale not in (None, UCT) and evaluation.load_scale(options.scale)
    game, rows = game_of_run(options, options.specs[0], scale), []
    entrants = [options.specs] if are_checkpoints(options.specs) else options.specs
    if options.out and len(entrants) > 1:
        raise ValueError("--out holds one learning curve, so rate one training folder at a time")
    for entrant in entrants:
        found = evaluation.rate(
            game,
            entrant,
            options.games,
            options.seed,
            scale or options.scale,
            simulations=options.sims,
            out=options.out,
        )
        text = repr(found)
        if isinstance(found, Curve):
            folder = options.out or (is_training_folder(entrant) and entrant)
            if not folder:
                found.save(folder := new_run_folder("curve-"))
            text += f"\nThe table and the chart are in {folder}"
        rows += found.rows() if isinstance(found, Curve) else [found.row()]
        if not options.json:
            print("\n".join(map(printable, text.splitlines())), flush=True)
    if options.json:
        for row in rows:
            row |= {
                end: math.copysign(_OPEN_END, row[end])
                for end in ("low", "high")
                if math.isinf(row[end])
            }
            row["elo"] = row["elo"] if math.isfinite(row["elo"]) else None
        print(json.dumps(rows, indent=2))
