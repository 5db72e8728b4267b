"""`python -m arena rate`: agents, or a training run's nets, on a fixed scale."""

import contextlib
import json
import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..console.text import printable
from .flags import Parser, add_game_flags

_OPEN_END = 1e9  # Elo; JSON has no infinity


def make_parser() -> Parser:
    parser = Parser("rate", "Put agents on a fixed Elo scale, or draw a learning curve.")
    add = parser.add_argument
    add("specs", nargs="+", metavar="SPEC", help="agents; or a training folder, or models' files")
    add("--scale", metavar="NAME|DIR", help="default: the game's; or a finished tournament")
    add("--games", type=int, default=400, metavar="N", help="for each agent (default: 400)")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--sims", type=int, default=32, metavar="N", help="for a net from train (default: 32)")
    add("--out", type=Path, metavar="DIR", help="for a curve (its training folder, or in runs/)")
    add("--json", action="store_true", help="print a JSON list, with an object for each rating")
    add_game_flags(parser)
    return parser


def rate(options: Namespace) -> None:
    from .. import evaluation
    from ..rating.curve import Curve, are_checkpoints, is_training_folder
    from ..runs.folder import new_run_folder

    scale = options.scale and evaluation.load_scale(options.scale)
    game, rows = _chosen_game(options, scale), []
    entrants = [options.specs] if are_checkpoints(options.specs) else options.specs
    if options.out and len(entrants) > 1:
        raise ValueError("--out holds one learning curve, so rate one training folder at a time")
    for entrant in entrants:
        found = evaluation.rate(
            game,
            entrant,
            options.games,
            options.seed,
            scale,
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


def _chosen_game(options: Namespace, scale: Any) -> Any:
    """Without flags, it is the game of the scale that is named, or else of a training folder."""
    from ...agents.game_specs import check_files_are_here
    from ...agents.training.plan import is_live
    from ...agents.training.plan_file import PLAN_FILE, read_plan
    from ..rating.curve import is_training_folder
    from ..runs.games import DEFAULT_GAME, built_in_game, game_flags, make_game

    folder = Path(options.specs[0]).expanduser()
    has_plan = is_training_folder(folder) and (folder / PLAN_FILE).exists()
    if options.game or game_flags(options) or not (scale or has_plan):
        return make_game(options.game or DEFAULT_GAME, **game_flags(options))
    game: Any
    if scale:
        run, game, spec = scale.name, built_in_game(scale.game), scale.game_spec()
    else:
        name = read_plan(folder).game
        run, game, spec = folder, None, not is_live(name) and name
    if game is not None:
        return game
    if not spec:
        raise ValueError(f"the game of {run} was a live object: name it with --game")
    with contextlib.chdir(getattr(spec, "directory", ".")):
        check_files_are_here(run, spec)
        return make_game(spec)
