"""Games by name, and their descriptions in a run's settings."""

import dataclasses
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import cloudpickle

from ...agents.specs import arguments_for, parse_user_spec
from ...agents.user_code import FILE_MODULES, blamed_on, import_object, is_file_name
from ...envs import Game, Go, TicTacToe, check_game
from ...envs.game import check_is_a_game
from .object_hashes import object_hash

DEFAULT_GAME = "tictactoe"

Description = dict[str, Any]


def make_game(name: str, **rules: Any) -> Game:
    """The game "tictactoe" or "go", or a user's game as "file.py:Name[:key=value,...]"."""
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
    if is_file_name(spec.source):  # workers could not import it by its name
        cloudpickle.register_pickle_by_value(sys.modules[factory.__module__])
    check_game(game, games=3)
    return game


def as_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return make_game(game)
    check_is_a_game(game)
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


def describe_game(
    game: Game, spec: str | None = None, stored: Description | None = None
) -> Description:
    """A run that is resumed goes on with the kind of hash that it has `stored`."""
    if type(game) is Go:
        return {
            "name": "go",
            **dataclasses.asdict(game),
            "max_moves": game.max_moves and int(game.max_moves),
        }
    if type(game) is TicTacToe:
        return {"name": "tictactoe"}
    name = spec or f"{type(game).__module__}:{type(game).__qualname__}"
    described = {"name": name, "is_spec": spec is not None}
    if stored is not None and "hashed" not in stored:
        return described | {"sha256": object_hash(game, as_format_1=True)}
    # A plain game's rules are in the class of its states, which `new_state` may not name.
    return described | {"sha256": object_hash([game, type(game.new_state())]), "hashed": "source"}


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
