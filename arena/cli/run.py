"""`python -m arena run`: a tournament."""

import contextlib
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import __version__
from ..console.text import one_line_warnings
from .flags import Parser, add_game_flags

_EPILOG = """\
agents:
  random                  uniform over the legal moves
  minimax[:depth=N]       alpha-beta, perfect at tic-tac-toe (also deterministic=true)
  mlp[:weights=FILE]      a 297-parameter net, for tic-tac-toe only
  mcts[:sims=1000]        UCT with playouts (also seconds=S, c=1.4, threads=T)
  mcts-value[:sims=200]   the same tree with a trained net (also net=FILE, prior=uniform, mix=M)
  gumbel[:sims=32]        a net with the search of self-play, which plays many games at once
  rave[:sims=10000]       the strongest search without a net
  level1 ... level6       a ladder of Go opponents
  gnugo[:level=10]        GNU Go, if it is installed
  gtp:cmd=COMMAND         any other Go engine
  sb3:path=FILE.zip       a Stable-Baselines3 checkpoint; also onnx:path=FILE and openspiel
  file.py:Name            your own class or function; also package.module:Name
  Options follow a colon, with commas between them. name=LABEL renames any agent, and
  epsilon=P gives it a share of random moves.

other commands, each with its own --help:
  report DIR              a run's tables again, or as Markdown, CSV, LaTeX, SGF or a web page
  rate SPEC ...           agents or a training run on a fixed Elo scale
  audit SPEC              an agent's mistakes, beside perfect play
  solve [MOVE ...]        a position's exact value, and its best moves
  play                    play an agent in the terminal
  serve                   play the agents in a browser
  export mlp FILE.html    the MLP as one web page
  analyse FILE.sgf        a position's value and best moves
  train mlp|value|tiny5   train a net
  gtp SPEC                be a Go engine, for Sabaki, GoGui or a server
  worker                  answer requests for moves, as JSON lines

example:
  python -m arena --game go --size 9 --agents random mcts:sims=300 --games 20
"""
_PASSED_ON = (
    "games",
    "seed",
    "jobs",
    "out",
    "gauntlet",
    "openings",
    "opening_moves",
    "sprt",
    "anchor",
    "move_timeout",
    "memory",
    "resume",
    "ray",
)


def make_parser() -> Parser:
    parser = Parser("[run]", "Play a seeded round-robin tournament.", _EPILOG)
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE.toml", help="these flags, in a file")
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="default: the basic agents")
    add("--games", type=int, metavar="PER_PAIR", help="default: 100")
    add("--seed", type=int, metavar="S", help="fixes every game (default: 0)")
    add("--jobs", type=int, metavar="J", help="processes that play (default: one for each core)")
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="finish a run, or add --games or --agents to it")
    add("--ray", metavar="ADDRESS", help="play on a Ray cluster; local starts one")
    add("--json", action="store_true", help="print the results as one JSON object")
    add("--version", action="version", version=f"jigo {__version__}")
    add_game_flags(parser)
    add = parser.add_argument_group("statistics").add_argument
    add(
        "--openings",
        type=_number_or_path,
        metavar="N|FILE",
        help="N random moves, or move lists or SGF; each from both seats",
    )
    add("--opening-moves", type=int, metavar="N", help="use only the start of each in the file")
    add("--gauntlet", action="store_true", default=None, help="only the first agent's pairs")
    add(
        "--sprt",
        type=float,
        nargs="+",
        metavar="X",
        help="ELO0 ELO1 [ALPHA BETA]: stop once the first agent's lead is known",
    )
    add("--anchor", metavar="NAME", help="the agent rated 0 (default: the first)")
    add = parser.add_argument_group("faults").add_argument
    add("--move-timeout", type=float, metavar="SECONDS", help="a slower move loses (default: none)")
    add("--memory", type=int, metavar="MB", help="an agent that takes more loses")
    return parser


@one_line_warnings()
def run(options: Namespace) -> None:
    from ..tournament import Interrupted, run_tournament
    from .showing import show

    directory = Path.cwd()
    if options.file is not None:
        options, directory = _with_file(options)
    with contextlib.chdir(directory):
        try:
            arguments = {name: getattr(options, name) for name in _PASSED_ON}
            results = run_tournament(_chosen_game(options), options.agents, **arguments)
        except Interrupted as interruption:
            show(interruption.results, options.json)
            raise
    show(results, options.json)


def _with_file(flags: Namespace) -> tuple[Namespace, Path]:
    """The file's settings under the flags', and the folder that its paths start from."""
    from ..runs.folder import new_run_folder
    from .toml_file import read_flags

    words = read_flags(flags.file)
    try:
        options = make_parser().parse_args(words)
    except ValueError as error:
        raise ValueError(f"{flags.file}: {error}") from None
    directory = flags.file.expanduser().absolute().parent
    if flags.resume is not None:
        options.out = None
    if directory != Path.cwd():
        for source, base in ((options, directory), (flags, Path.cwd())):
            for name in ("out", "resume", "openings"):
                if isinstance(path := getattr(source, name), Path):
                    setattr(source, name, base / path.expanduser())
        if not (options.out or flags.out or flags.resume):  # or it would be beside the file
            options.out = new_run_folder().absolute()
            options.out.rmdir()
    given = {name: value for name, value in vars(flags).items() if value is not None}
    return Namespace(**(vars(options) | given)), Path.cwd() if flags.agents else directory


def _chosen_game(options: Namespace) -> Any:
    from ...agents.game_specs import options_for
    from ..runs.folder import RunFolder
    from ..runs.games import DEFAULT_GAME, built_in_game, game_flags, make_game

    flags, name = game_flags(options), options.game
    if options.resume is not None:  # what is left out is as the run has it
        stored = RunFolder(options.resume.expanduser()).read_settings().game
        if built_in_game(stored) and name in (None, stored["name"]):
            return built_in_game(stored | options_for(stored["name"], flags))
    return make_game(name or DEFAULT_GAME, **flags) if flags else name


def _number_or_path(text: str) -> int | Path:
    return int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else Path(text)
