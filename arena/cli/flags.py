"""The parser, and the flags that several commands share."""

import argparse
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from ...envs.go.rule_sets import RuleSet

KO_RULES = ["positional", "situational", "simple"]
RULES = ["chinese", "japanese", "korean", "aga", "new_zealand"]
GAMES_HELP = (
    "tictactoe, go, connect-four, hex, othello, openspiel:NAME or your own "
    "file.py:Name. Options follow a colon, as in connect-four:rows=5,columns=6"
)


class Parser(argparse.ArgumentParser):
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


def add_game_flags(parser: Parser, default: str = "tictactoe") -> None:
    add = parser.add_argument_group("the game").add_argument
    add("--game", metavar="GAME", help=f"{GAMES_HELP} (default: {default})")
    add(
        "--size",
        type=board_size,
        metavar="N",
        help="of the board, in Go (9), Hex (7) or Othello (8)",
    )
    add("--komi", type=komi, metavar="K", help="in Go (default: 7.5)")
    add("--ko", choices=KO_RULES, help="in Go (default: positional)")
    add("--max-moves", type=int, metavar="M", help="score Go after M moves (default: 4*N*N)")


def add_count_flags(parser: Parser, default_rules: str | None = "chinese") -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    if default_rules:
        add("--rules", choices=RULES, help=f"by which Go is counted (default: {default_rules})")
    add(
        "--all-alive",
        action="store_true",
        help="count Go as the arena does: no stone is dead, and handicap gives White nothing",
    )


def chosen_count(options: argparse.Namespace, default: str | None = None) -> "RuleSet":
    from ...envs.go.rule_sets import RULE_SETS

    return RULE_SETS["tromp_taylor" if options.all_alive else options.rules or default or "chinese"]


def board_size(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"use a whole number such as 9, not {text!r}") from None


def komi(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"use a number such as 7.5, not {text!r}") from None
