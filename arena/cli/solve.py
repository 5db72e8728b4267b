"""`python -m arena solve`: the exact value of a position, and its best moves."""

import json
from argparse import Namespace

from ..console.text import printable
from .flags import Parser, add_game_flags


def make_parser() -> Parser:
    parser = Parser("solve", "Search a position to the end of the game.")
    add = parser.add_argument
    add("moves", nargs="*", metavar="MOVE", help="those played so far, by name or action number")
    add("--seconds", type=float, metavar="S", help="after which it gives up (default: never)")
    add("--memory", type=float, default=1024, metavar="MB", help="default: 1024")
    add("--json", action="store_true", help="print one JSON object")
    add_game_flags(parser)
    return parser


def solve(options: Namespace) -> None:
    from ... import agents
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.declared import action_name
    from ...envs.game import replay
    from ..console.progress import announce_compiling
    from ..runs.games import DEFAULT_GAME, game_flags, make_game
    from ..runs.openings import read_moves

    with on_first_compile(announce_compiling):
        game = make_game(options.game or DEFAULT_GAME, **game_flags(options))
        state = replay(game, read_moves(game, " ".join(options.moves).replace(",", " ").split()))
        found = agents.solve(state, seconds=options.seconds, memory=options.memory)
    names = [action_name(state, action) for action in found.actions]
    if options.json:
        print(json.dumps(vars(found) | {"names": names, "to_play": state.to_play}, indent=2))
        return
    mover, result = ("first", "second")[state.to_play], ("loses", "draws", "wins")[1 + found.value]
    if state.outcome is not None:
        verdict = f"The game is over, and the {mover} player {result}."
    else:
        ways = "whatever they play" if found.value < 0 else f"by {', '.join(names)}"
        verdict = f"The {mover} player is to move, and {result} {ways}."
    print("\n".join(map(printable, [*str(state).splitlines(), "", verdict])))
