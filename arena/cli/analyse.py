"""`python -m arena analyse`: a position of a Go record."""

from __future__ import annotations

import dataclasses
import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..console.text import printable
from .flags import Parser, komi

if TYPE_CHECKING:
    from ...agents import Analysis
    from ...envs.go import GoState
    from ...envs.go.sgf import Record

_LONGEST_LINE = 10  # moves shown


def make_parser() -> Parser:
    parser = Parser("analyse", "Show a position of a Go record, its value and its best moves.")
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.sgf")
    add("--move", type=int, metavar="N", help="the position after N moves (default: the last)")
    add("--agent", default="rave", metavar="SPEC", help="one that searches (default: rave)")
    add("--game", type=int, default=1, metavar="K", help="in a file of several (default: 1)")
    add("--komi", type=komi, metavar="K", help="default: the record's, or 0 if it has none")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def analyse(options: Namespace) -> None:
    from ...agents import make_agent
    from ...envs import Go
    from ...envs.checks import whole_number
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.go.sgf import read_record
    from ..console.progress import announce_compiling
    from ..playing.players import reset_or_refuse

    seed = whole_number("--seed", options.seed, 0)
    record = read_record(options.file, options.game)
    if options.komi is not None:
        record = dataclasses.replace(record, komi=Go(komi=options.komi).komi)
    agent = make_agent(options.agent)
    if not hasattr(agent, "analyse"):
        raise ValueError(f"{options.agent!r} does not search: use rave, mcts-value or mcts")
    with on_first_compile(announce_compiling):
        try:
            state = record.state(options.move)
        except ValueError as error:
            raise ValueError(f"{options.file}: {error}") from None
        reset_or_refuse(agent, options.agent, state.game, seed)
    analysis = agent.analyse(state) if state.outcome is None else None
    if options.json:
        print(json.dumps(_as_object(state, analysis), indent=2))
    else:
        print("\n".join(_describe(record, state, analysis)))


def _as_object(state: GoState, analysis: Analysis | None) -> dict[str, Any]:
    return {
        "size": state.game.board_size,
        "komi": state.game.komi,
        "move": len(state.moves),
        "to_play": state.to_play,
        "board": state.board.tolist(),
        "outcome": state.outcome and dataclasses.asdict(state.outcome),
        "analysis": analysis and dataclasses.asdict(analysis),
    }


def _describe(record: Record, state: GoState, analysis: Analysis | None) -> list[str]:
    from ...envs.go.notation import move_name
    from ...envs.go.sgf import score_text

    size, moves = record.size, state.moves
    black, white = (printable(name or "?") for name in record.players)
    last = f" ({move_name(moves[-1], size)})" if moves else ""
    lines = [
        f"{black} (X) v {white} (O), komi {record.komi:g}, after move {len(moves)}{last}"
        f" of {record.move_count}",
        "",
        str(state),
        "",
    ]
    if analysis is None:
        score = score_text(state.score())
        return [*lines, f"The game is over: {score} by area. Choose a position with --move N."]
    lines += [
        f"{('Black', 'White')[state.to_play]} to play. Value {analysis.value:+.2f}, "
        f"from {analysis.simulations:,} simulations.",
        "",
        "Move   Visits  Win %  Line",
    ]
    for top in analysis.top_moves:
        line = [move_name(action, size) for action in top.line[:_LONGEST_LINE]]
        lines.append(f"{line[0]:4} {top.visits:8,} {100 * top.win_rate:6.1f}  {' '.join(line)}")
    return lines
