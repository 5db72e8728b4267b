"""The command line. Parsing imports nothing heavy, so that `--help` is quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .text import printable

_USAGE_ERROR, _FAILED, _INTERRUPTED = 2, 1, 130

_RUN_EPILOG = """\
agents:
  random                  uniform over the legal moves
  minimax[:depth=N]       perfect tic-tac-toe; alpha-beta on Go (also deterministic=true)
  mlp[:weights=FILE]      a 297-parameter net, for tic-tac-toe only
  mcts[:sims=1000]        UCT with playouts (also seconds=S and c=1.4)
  file.py:Name            your own class or function; also package.module:Name
  Options follow a colon, with commas between them. name=LABEL renames any agent.

other commands:
  train mlp               train the tic-tac-toe net

example:
  python -m arena --game go --size 9 --agents random mcts:sims=300 --games 20
"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog=f"python -m arena {command}",
            description=description,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # an abbreviation would break as soon as a new flag shares it
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except KeyboardInterrupt as error:
        return _complain("interrupted", error, _INTERRUPTED)
    except ValueError as error:
        return _complain(f"error: {error}", error, _USAGE_ERROR)
    except (OSError, RuntimeError) as error:
        return _complain(f"error: {error}", error, _FAILED)
    return 0


def _dispatch(words: list[str]) -> None:
    parsers = {"run": _run_parser, "train": _train_parser}
    command = words.pop(0) if words and not words[0].startswith("-") else "run"
    if command not in parsers:
        raise ValueError(f"unknown command {command!r}: use {' or '.join(parsers)}, or see --help")
    options = parsers[command]().parse_args(words)

    from . import commands

    getattr(commands, command)(options)


def _complain(message: str, error: BaseException, exit_code: int) -> int:
    print(printable("; ".join([message, *getattr(error, "__notes__", [])])), file=sys.stderr)
    return exit_code


def _run_parser() -> _Parser:
    parser = _Parser("[run]", "Play a seeded round-robin tournament.", _RUN_EPILOG)
    add = parser.add_argument
    add("--game", choices=["tictactoe", "go"], default="tictactoe", help="default: tictactoe")
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="default: all that can play")
    add("--games", type=int, default=100, metavar="PER_PAIR", help="default: 100")
    add("--seed", type=int, default=0, metavar="S", help="fixes every game (default: 0)")
    add("--jobs", type=int, metavar="J", help="worker processes (default: one for each core)")
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: a new one in runs/)")
    add("--json", action="store_true", help="print the results as one JSON object")
    add = parser.add_argument_group("Go").add_argument
    add("--size", type=_board_size, metavar="N", help="2 to 19 (default: 9)")
    add("--komi", type=_komi, metavar="K", help="default: 7.5")
    add("--ko", choices=["positional", "situational", "simple"], help="default: positional")
    add("--max-moves", type=int, metavar="M", help="score the game after M moves (default: 4*N*N)")
    return parser


def _train_parser() -> _Parser:
    parser = _Parser("train", "Train the tic-tac-toe MLP on minimax's rankings. Needs torch.")
    add = parser.add_argument
    add("net", choices=["mlp"])
    add("--seed", type=int, default=0, metavar="S", help="fixes the weights (default: 0)")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help="a new file (default: in a new folder in runs/)")
    return parser


def _board_size(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"use a whole number from 2 to 19, not {text!r}") from None


def _komi(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"use a number such as 7.5, not {text!r}") from None
