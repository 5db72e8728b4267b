"""The options of each command."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

_RUN_EPILOG = """\
agents:
  random                  uniform over the legal moves
  minimax[:depth=N]       perfect tic-tac-toe; alpha-beta on Go (also deterministic=true)
  mlp[:weights=FILE]      a 297-parameter net, for tic-tac-toe only
  mcts[:sims=1000]        UCT with playouts (also seconds=S, c=1.4, threads=T)
  mcts-value[:sims=200]   the same tree with a trained net (also net=FILE, prior=uniform, mix=M)
  rave[:sims=10000]       the strongest search without a net
  level1 ... level6       a ladder of Go opponents
  gnugo[:level=10]        GNU Go, if it is installed
  gtp:cmd=COMMAND         any other Go engine
  sb3:path=FILE.zip       a Stable-Baselines3 checkpoint; also onnx:path=FILE and openspiel
  file.py:Name            your own class or function; also package.module:Name
  Options follow a colon, with commas between them. name=LABEL renames any agent.

other commands, each with its own --help:
  report DIR              a run's tables again, or as Markdown, CSV, LaTeX, SGF or a web page
  audit SPEC              an agent's exact record at tic-tac-toe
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
_KO_RULES = ["positional", "situational", "simple"]


class _Parser(argparse.ArgumentParser):
    def __init__(
        self, command: str, description: str, epilog: str | None = None, **_: object
    ) -> None:
        super().__init__(
            prog=f"python -m arena {command}",
            description=description,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # an abbreviation would break as soon as a new flag shares it
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def run_parser() -> _Parser:
    parser = _Parser("[run]", "Play a seeded round-robin tournament.", _RUN_EPILOG)
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE.toml", help="these flags, in a file")
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="default: the basic agents")
    add("--games", type=int, metavar="PER_PAIR", help="default: 100")
    add("--seed", type=int, metavar="S", help="fixes every game (default: 0)")
    add("--jobs", type=int, metavar="J", help="worker processes (default: one for each core)")
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="finish a run, or add --games or --agents to it")
    add("--ray", metavar="ADDRESS", help="play on a Ray cluster; local starts one")
    add("--json", action="store_true", help="print the results as one JSON object")
    _add_game_flags(parser)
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


def _add_game_flags(parser: _Parser) -> None:
    add = parser.add_argument_group("the game").add_argument
    add("--game", metavar="GAME", help="tictactoe (the default), go, or your own file.py:Name")
    add("--size", type=_board_size, metavar="N", help="of the Go board, 2 to 19 (default: 9)")
    add("--komi", type=_komi, metavar="K", help="default: 7.5")
    add("--ko", choices=_KO_RULES, help="default: positional")
    add("--max-moves", type=int, metavar="M", help="score the game after M moves (default: 4*N*N)")


def _report_parser() -> _Parser:
    parser = _Parser("report", "Count a run's results again from its records, and export them.")
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR")
    add("--anchor", metavar="NAME", help="the agent rated 0 (default: the run's)")
    add("--json", action="store_true", help="print the results as one JSON object")
    for name in ("markdown", "csv", "latex"):
        add(f"--{name}", type=Path, nargs="?", const=Path("-"), metavar="FILE", help="or to stdout")
    add("--sgf", type=Path, metavar="PATH", help="one FILE.sgf, or a folder with a file a game")
    add("--html", type=Path, metavar="FILE", help="one page, with charts and a game viewer")
    add("--charts", type=Path, metavar="DIR", help="each chart as SVG and PDF")
    return parser


def _audit_parser() -> _Parser:
    parser = _Parser("audit", "Judge an agent in every position of tic-tac-toe.")
    add = parser.add_argument
    add("spec", metavar="SPEC")
    add("--samples", type=int, default=10, metavar="N", help="a position, if it is random (10)")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--move-timeout", type=float, metavar="SECONDS", help="default: none")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def _play_parser() -> _Parser:
    parser = _Parser("play", "Play an agent in the terminal.")
    add = parser.add_argument
    add("--agent", default="mcts:sims=1000", metavar="SPEC", help="default: mcts:sims=1000")
    add("--seed", type=int, metavar="S", help="default: a new one each time")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--first", action="store_true", help="you move first")
    add("--second", action="store_true", help="the agent moves first (the default)")
    _add_game_flags(parser)
    return parser


def _serve_parser() -> _Parser:
    parser = _Parser("serve", "Play the agents in a browser. Needs the web extra.")
    add = parser.add_argument
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="besides the built-in ones")
    add("--port", type=int, default=8000, metavar="P", help="default: 8000; 0 picks a free one")
    add("--host", default="127.0.0.1", help="default: 127.0.0.1. There is no login")
    add("--max-seconds", type=float, default=10, metavar="S", help="for a search (default: 10)")
    add("--searches", type=int, metavar="N", help="at once (default: one for each core)")
    return parser


def _export_parser() -> _Parser:
    parser = _Parser("export", "Write the tic-tac-toe MLP as one web page that works offline.")
    add = parser.add_argument
    add("net", choices=["mlp"])
    add("file", type=Path, metavar="FILE.html")
    add("--weights", metavar="FILE", help="default: the shipped ones")
    return parser


def _train_parser() -> _Parser:
    parser = _Parser("train", "Train a net. Needs the train extra.")
    nets = parser.add_subparsers(dest="net", required=True, parser_class=_Parser)
    new_file = "a new file (default: in a new folder in runs/)"

    def add_net(name: str, description: str) -> Callable[..., object]:
        command = f"train {name}"
        return nets.add_parser(
            name, help=description, command=command, description=description
        ).add_argument

    add = add_net("mlp", "The tic-tac-toe MLP, from minimax's rankings.")
    add("--seed", type=int, default=0, metavar="S", help="fixes the weights (default: 0)")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    add = add_net("tiny5", "The 521-parameter value net for 5x5 Go, from rave's games.")
    add("--seed", type=int, default=123, metavar="S", help="fixes the weights (default: 123)")
    add("--games", type=int, default=4000, metavar="N", help="default: 4000")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    add = add_net("value", "A net for mcts-value, by self-play. Defaults are tic-tac-toe's/Go's.")
    add("--game", choices=["tictactoe", "go"], help="default: tictactoe")
    add(
        "--size",
        dest="sizes",
        type=_board_size,
        nargs="+",
        metavar="N",
        help="mostly the first (9)",
    )
    add("--shares", type=int, nargs="+", metavar="N", help="of the work, one for each size")
    add("--komi", type=_komi, metavar="K", help="games vary around it (7.5)")
    add("--handicap", type=float, metavar="P", help="the share of games with handicap stones (0)")
    add("--rounds", type=int, metavar="R", help="stop after this many in all (40/100)")
    add("--games", type=int, metavar="N", help="a round (128/256)")
    add("--sims", type=int, metavar="N", help="a move (16/32)")
    add("--blocks", type=int, metavar="N", help="residual blocks (2/6)")
    add("--channels", type=int, metavar="N", help="in each block (24/48)")
    add("--warm-up", type=int, metavar="R", help="rounds that rave, or --start, plays first (0/2)")
    add(
        "--anneal",
        type=int,
        nargs=2,
        metavar="R",
        help="the rate falls from one round to the other",
    )
    add("--start", metavar="NET", help="begin from a shipped net or one trained here; it may grow")
    add("--seed", type=int, metavar="S", help="fixes the weights (0)")
    add("--jobs", type=int, metavar="J", help="threads (one for each core)")
    add("--device", metavar="NAME", help="such as cpu or cuda:1 (a GPU if torch finds one)")
    add("--ray", metavar="ADDRESS", help="self-play on a Ray cluster; local starts one")
    add("--out", type=Path, metavar="DIR", help="the run's folder (a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="go on from that run's last finished round")
    return parser


def _analyse_parser() -> _Parser:
    parser = _Parser("analyse", "Show a position of a Go record, its value and its best moves.")
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.sgf")
    add("--move", type=int, metavar="N", help="the position after N moves (default: the last)")
    add("--agent", default="rave", metavar="SPEC", help="one that searches (default: rave)")
    add("--game", type=int, default=1, metavar="K", help="in a file of several (default: 1)")
    add("--komi", type=_komi, metavar="K", help="default: the record's, or 0 if it has none")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def _gtp_parser() -> _Parser:
    parser = _Parser("gtp", "Speak the Go Text Protocol on standard input and output.")
    add = parser.add_argument
    add("spec", metavar="SPEC", help="the agent, such as rave or level3")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--ko", choices=_KO_RULES, default="positional", help="default: positional")
    return parser


def _worker_parser() -> _Parser:
    example = '{"type": "choose", "requestId": "a", "game": "go", "moves": [40], "agent": "level5"}'
    description = "Answer requests for moves: JSON lines on standard input and output."
    return _Parser("worker", description, f"example:\n  {example}")


def _number_or_path(text: str) -> int | Path:
    return int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else Path(text)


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


# Each command's parser, and the module with the function of the same name.
COMMANDS = {
    "run": (run_parser, "run"),
    "report": (_report_parser, "run"),
    "audit": (_audit_parser, "audit"),
    "play": (_play_parser, "play"),
    "serve": (_serve_parser, "serve"),
    "export": (_export_parser, "serve"),
    "analyse": (_analyse_parser, "engines"),
    "train": (_train_parser, "train"),
    "gtp": (_gtp_parser, "engines"),
    "worker": (_worker_parser, "engines"),
}
