"""`python -m arena audit`: an agent beside perfect play."""

import contextlib
import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..console.text import printable
from .flags import Parser, add_game_flags
from .game_of_run import game_of_run

_SAMPLES = 10


def make_parser() -> Parser:
    parser = Parser("audit", "Count an agent's mistakes, and look for a line that beats it.")
    add = parser.add_argument
    add("spec", metavar="SPEC", help="an agent, a model's file or a training folder")
    add("--positions", metavar="N|FILE", help="how many to draw (1000), or a file of move lists")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--effort", type=int, metavar="N", help="the solver's moves for a position (a million)")
    add("--sims", type=int, default=32, metavar="N", help="for a net from train (default: 32)")
    add("--out", type=Path, metavar="DIR", help="for a curve (default: its training folder)")
    add("--json", action="store_true", help="print one JSON object")
    add_game_flags(parser)
    add = parser.add_argument_group("with no game: every position of tic-tac-toe").add_argument
    add("--samples", type=int, metavar="N", help=f"a position, if it is random ({_SAMPLES})")
    add("--move-timeout", type=float, metavar="SECONDS", help="default: none")
    return parser


def audit(options: Namespace) -> None:
    from .. import evaluation
    from ..rating.curve import as_entrant
    from ..runs.games import game_flags

    is_a_model = as_entrant(options.spec, 1) != options.spec
    for_any_game = options.game, options.positions, options.effort, options.out
    if not (is_a_model or game_flags(options) or any(one is not None for one in for_any_game)):
        _audit_tictactoe(options)
        return
    if options.samples is not None or options.move_timeout is not None:
        raise ValueError("--samples and --move-timeout are for the audit with no --game")
    source = "1000" if options.positions is None else options.positions
    found = evaluation.audit(
        game_of_run(options, options.spec),
        options.spec,
        int(source) if source.lstrip("-").isdecimal() else source,
        options.seed,
        effort=options.effort,
        simulations=options.sims,
        out=options.out,
    )
    lines = repr(found).splitlines()
    if found.curve:
        lines += ["", f"The table and the chart are in {options.out or options.spec}"]
    print(
        json.dumps(found.to_dict(), indent=2) if options.json else "\n".join(map(printable, lines))
    )


def _audit_tictactoe(options: Namespace) -> None:
    from ...agents.basic.ranking import best_actions, open_positions
    from ...agents.specs import parse_spec
    from ...envs import TicTacToe
    from ...envs.game import legal_actions
    from ...envs.support.checks import finite_number, whole_number
    from ..auditing import tictactoe as audits
    from ..console.progress import progress_bar
    from ..playing.containment.player import Limits
    from ..playing.placing import make_player, warn_if_uncontained

    known_policies: dict[str, audits.Chooser] = {"random": legal_actions, "minimax": best_actions}
    spec = parse_spec(options.spec)
    samples = whole_number(
        "--samples", _SAMPLES if options.samples is None else options.samples, audits.FIRST_TRIES
    )
    seed = whole_number("--seed", options.seed, 0)
    if options.move_timeout is not None:
        finite_number("--move-timeout", options.move_timeout, low=0.001)
    if spec.source is None and spec.name in known_policies and not spec.options:
        policy, tries = audits.uniform_policy(known_policies[spec.name]), None
    else:
        limits = Limits.chosen(options.move_timeout, None, 1)
        warn_if_uncontained([options.spec], limits)
        player = make_player(options.spec, options.spec, TicTacToe(), "tictactoe", seed, limits)
        total = samples * len(open_positions())
        with contextlib.closing(player), progress_bar("Moves", total) as advance:
            policy, tries = audits.sample_policy(player, samples, seed, advance)
            advance((samples - tries) * len(policy))
    is_random = any(len(chances) > 1 for chances in policy.values())
    found = {"agent": spec.label, "random": is_random, "samples": tries, **audits.audit(policy)}
    print(json.dumps(found, indent=2) if options.json else "\n".join(map(printable, _lines(found))))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"{found['agent']} at tic-tac-toe, in all {found['positions']:,} positions with a move"
    if found["samples"] is None:
        yield "Its chances for each move are known, so nothing was sampled."
    elif found["random"]:
        yield f"It is random. Its move was sampled {found['samples']} times in each position, and"
        yield "the figures are exact for those samples: a rarer move may have been missed."
    else:
        yield f"It gave the same move in each of {found['samples']} tries of every position."
    yield ""
    for key, title in (("sound", "Keeps the best result"), ("best", "Plays a best move")):
        count = f"{found[key]:,.1f}".removesuffix(".0")
        yield f"{title:22} {count:>7}  {100 * found[key] / found['positions']:6.2f}%"
    yield "(A best move also wins soonest, or loses latest.)"
    yield ""
    yield f"{'':27}{'Win %':>9}{'Draw %':>9}{'Loss %':>9}"
    for opponent in ("random", "perfect"):
        for seat in ("first", "second"):
            odds = (f"{100 * found[seat][opponent][one]:9.3f}" for one in ("win", "draw", "loss"))
            yield f"{f'Moving {seat} v {opponent}':27}{''.join(odds)}"
    yield ""
    for seat in ("first", "second"):
        line = found[seat]["losing_line"]
        verdict = f"it can be beaten: {', '.join(map(str, line))}" if line else "no line beats it"
        yield f"Moving {seat}, {verdict}."
    if found["mistakes"]:
        yield from ("", "The worst mistakes. Squares are 0 to 8; ? is its move, and * a best one.")
    for mistake in found["mistakes"]:
        yield from ("", *_draw(mistake))


def _draw(mistake: dict[str, Any]) -> Iterator[str]:
    from ...envs import TicTacToe
    from ...envs.game import replay

    state, played = replay(TicTacToe(), mistake["moves"]), mistake["played"]
    marks = str(state).split()
    for square in mistake["best"]:
        marks[square] = "*"
    if isinstance(played, int):
        marks[played] = "?"
    deed = f"plays {played}" if isinstance(played, int) else f"forfeits ({played})"
    often = f" {100 * mistake['chance']:.0f}% of the time" if mistake["chance"] < 1 else ""
    notes = (
        f"{'XO'[state.to_play]} {deed}{often}",
        f"A {mistake['from']} becomes a {mistake['to']}",
        "",
    )
    for row, note in enumerate(notes):
        yield f"  {' '.join(marks[3 * row : 3 * row + 3])}    {note}".rstrip()
