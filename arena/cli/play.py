"""`python -m arena play`: a person against an agent, in the terminal."""

import contextlib
import secrets
import sys
from argparse import Namespace

from .flags import Parser, add_game_flags


def make_parser() -> Parser:
    parser = Parser("play", "Play an agent in the terminal.")
    add = parser.add_argument
    add("--agent", default="mcts:sims=1000", metavar="SPEC", help="default: mcts:sims=1000")
    add("--seed", type=int, metavar="S", help="default: a new one each time")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--first", action="store_true", help="you move first")
    add("--second", action="store_true", help="the agent moves first (the default)")
    add_game_flags(parser)
    return parser


def play(options: Namespace) -> None:
    from ...agents import make_agent
    from ...envs.checks import whole_number
    from ...envs.compiling.kernels import on_first_compile
    from ..console.progress import announce_compiling
    from ..playing.players import reset_or_refuse
    from ..runs.games import go_rules, make_game
    from .terminal_game import TerminalGame

    game = make_game(options.game or "tictactoe", **go_rules(options))
    seed = secrets.randbits(31) if options.seed is None else whole_number("--seed", options.seed, 0)
    agent = make_agent(options.agent)
    with on_first_compile(announce_compiling):
        reset_or_refuse(agent, options.agent, game, seed)
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing)
    with contextlib.suppress(AttributeError):
        sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        TerminalGame(game, agent, options.agent, person=0 if options.first else 1).play()
    except EOFError:
        print()
