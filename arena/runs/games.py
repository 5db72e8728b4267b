"""Games by name, and their descriptions in a run's settings."""

import dataclasses
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...agents.specs import arguments_for, parse_user_spec
from ...agents.users.loading import blamed_on, import_object, is_file_name
from ...agents.users.scope import FILE_MODULES
from ...envs import Game, Go, Outcome, TicTacToe
from ...envs.contract import admit
from ...envs.identity import identify, misfit
from .records import GameRecord

DEFAULT_GAME = "tictactoe"

Description = dict[str, Any]


def make_game(name: str, **rules: Any) -> Game:
    """The game "tictactoe" or "go", or a user's game as "file.py:Name[:key=value,...]"."""
    return as_game(load_game(name, **rules))


def load_game(name: str, **rules: Any) -> Game:
    """The same, unchecked."""
    if name == "go":
        return Go(**rules)
    if rules:
        raise ValueError("--size, --komi, --ko and --max-moves are for Go: add --game go")
    if name == "tictactoe":
        return TicTacToe()
    spec = parse_user_spec(name)
    if spec is None or spec.source is None:
        raise ValueError(
            f"unknown game {name!r}: use tictactoe, go or file.py:Name[:key=value,...]"
        )
    factory = import_object(spec.source, spec.name)
    arguments = arguments_for(factory, spec.options, {})
    with blamed_on(f"{spec.name}()"):
        game: Game = factory(**arguments)
    return game


def as_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return make_game(game)
    admit(game)
    return game


def check_files_are_here(run: object, *specs: str) -> None:
    """For the specs that a stored `run` holds."""
    for spec in filter(None, map(parse_user_spec, specs)):
        if (
            spec.source
            and is_file_name(spec.source)
            and not Path(spec.source).expanduser().exists()
        ):
            advice = "run this from the folder in which it began"
            raise ValueError(f"{run} needs {spec.source}, which is not here: {advice}")


def go_rules(options: Namespace) -> dict[str, Any]:
    """The arguments for `Go` that the command line gives."""
    names = {"size": "board_size", "komi": "komi", "ko": "ko", "max_moves": "max_moves"}
    return {
        name: value for flag, name in names.items() if (value := vars(options)[flag]) is not None
    }


def describe_game(game: Game, spec: str | None = None) -> Description:
    """Jigo's own by their options, and any other by what it does."""
    if type(game) is Go:
        return {
            "name": "go",
            **dataclasses.asdict(game),
            "max_moves": game.max_moves and int(game.max_moves),
        }
    if type(game) is TicTacToe:
        return {"name": "tictactoe"}
    name = spec or f"{type(game).__module__}:{type(game).__qualname__}"
    return {"name": name, "is_spec": spec is not None, **identify(game)._asdict()}


def has_identity(game: Game, description: Description) -> bool:
    """Whether it has the rules and the observations of a description that this Jigo made."""
    return "rules" not in description or identify(game)._asdict().items() <= description.items()


def change_of_rules(
    stored: Description, found: Description, game: Game, records: Iterable[GameRecord]
) -> str | None:
    """What shows that `game`, which `found` describes, is not the one that the records are of.

    Both descriptions are of users' games. That of an earlier release has no hash of the rules.
    """
    if stored.get("rules", found["rules"]) != found["rules"]:
        return "random games go otherwise"
    seen = set()
    for record in records:
        outcome = None if record.margin is None else Outcome(record.winner, "", record.margin)
        if (key := hash((*record.moves, outcome))) not in seen:
            seen.add(key)
            if cause := misfit(game, record.moves, outcome):
                return f"the stored game {record.id} goes otherwise: {cause}"
    return None


def is_users_game(description: Description) -> bool:
    return "is_spec" in description


def built_in_game(description: Description) -> Go | TicTacToe | None:
    rules = dict(description)
    name = rules.pop("name")
    return Go(**rules) if name == "go" else TicTacToe() if name == "tictactoe" else None


def game_title(description: Description) -> str:
    if description["name"] == "go":
        return "Go {board_size}x{board_size}, komi {komi:g}, {ko} ko".format(**description)
    if description["name"] == "tictactoe":
        return "Tic-tac-toe"
    module, _, name = description["name"].partition(":")
    return str(name if module.startswith(FILE_MODULES) else description["name"])
