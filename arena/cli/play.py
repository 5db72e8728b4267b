"""`python -m arena play`: a person against an agent, or two agents, in the terminal."""

import contextlib
import secrets
import sys
from argparse import Namespace

from .flags import Parser, add_count_flags, add_game_flags, chosen_count


def make_parser() -> Parser:
    parser = Parser("play", "Play an agent in the terminal, or watch two.")
    add = parser.add_argument
    add("--agent", default="mcts:sims=1000", metavar="SPEC", help="default: mcts:sims=1000")
    add("--seed", type=int, metavar="S", help="default: a new one each time")
    add("--handicap", type=int, default=0, metavar="N", help="Black's stones in Go, with komi 0.5")
    add_count_flags(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--first", action="store_true", help="you move first, or take the handicap")
    add("--second", action="store_true", help="the agent moves first (the default)")
    add("--watch", metavar="SPEC", help="this agent takes your place, and moves second")
    add_game_flags(parser)
    return parser


def play(options: Namespace) -> None:
    from ...agents import make_agent
    from ...agents.go.counting import place_handicap
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.go import GoState
    from ...envs.support.checks import whole_number
    from ..console.progress import announce_compiling
    from ..runs.games import DEFAULT_GAME, game_flags, make_game
    from .terminal_game import Entrant, TerminalGame
    from .terminal_go import TerminalGo

    flags = game_flags(options)
    rules = chosen_count(options)
    if options.handicap:
        if options.game != "go":
            raise ValueError("--handicap is for Go: add --game go")
        flags.setdefault("komi", 0.5)
    if options.rules and options.game == "go":
        flags.setdefault("ko", rules.ko)
    game = make_game(options.game or DEFAULT_GAME, **flags)
    start = game.new_state()
    if isinstance(start, GoState):
        place_handicap(start, options.handicap)
    elif options.rules:
        raise ValueError("--rules is for Go: add --game go")
    seed = secrets.randbits(31) if options.seed is None else whole_number("--seed", options.seed, 0)
    other = None if options.watch is None else Entrant(options.watch, make_agent(options.watch))
    seats = [Entrant(options.agent, make_agent(options.agent)), other][
        :: -1 if options.first else 1
    ]
    match = (
        TerminalGo(start, seats, rules)
        if isinstance(start, GoState)
        else TerminalGame(game, start, seats)
    )
    with on_first_compile(announce_compiling):
        match.prepare(seed)
    if sys.stdin.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing)
    with contextlib.suppress(AttributeError):
        sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        match.play()
    except EOFError:
        print()
