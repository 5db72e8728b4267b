"""Games by name, and their descriptions in a run's settings."""

import difflib
import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...agents.specs import arguments_for, parse_options, parse_user_spec
from ...agents.users.loading import blamed_on, import_object, is_file_name
from ...agents.users.scope import FILE_MODULES
from ...envs import Game, OpenSpielGame, Outcome
from ...envs.catalogue import DEFAULT_GAME as DEFAULT_GAME
from ...envs.catalogue import OPEN_SPIEL, SHIPPED_GAMES, options_of, shipped_name
from ...envs.contract import admit
from ...envs.identity import identify, misfit
from .records import GameRecord

# Without an option after it, a colon may follow a module of the user's that has such a name.
_SHIPPED_SPEC = re.compile(rf"({'|'.join(SHIPPED_GAMES)})(?::(\s*[\w-]+\s*:?=.*))?", re.DOTALL)

Description = dict[str, Any]


def make_game(spec: str, **flags: Any) -> Game:
    """From what `--game` takes, and the `game_flags` beside it."""
    return as_game(load_game(spec, **flags))


def load_game(spec: str, **flags: Any) -> Game:
    """The same, unchecked."""
    if shipped := _SHIPPED_SPEC.fullmatch(spec):
        kind, options = SHIPPED_GAMES[shipped[1]].kind, parse_options(spec, shipped[2] or "")
        flags = options_for(shipped[1], flags)
        if twice := flags.keys() & options:
            raise ValueError(f"give {spec} its {min(twice)} only once")
        if unknown := options.keys() - (known := SHIPPED_GAMES[shipped[1]].options):
            advice = f"it has {', '.join(known) or 'none'}"
            raise ValueError(f"{shipped[1]} has no option {min(unknown)!r}: {advice}")
        return kind(**arguments_for(kind, options, flags))  # type: ignore[no-any-return]
    if flags:
        raise ValueError(
            f"{spec} takes no --{min(flags).replace('_', '-')}: put options in its name"
        )
    if spec.startswith(OPEN_SPIEL):
        return OpenSpielGame(spec.removeprefix(OPEN_SPIEL))
    if (own := parse_user_spec(spec)) is None or own.source is None:
        guess = "".join(
            f" (did you mean {one}?)" for one in difflib.get_close_matches(spec, SHIPPED_GAMES, 1)
        )
        choices = f"{', '.join(SHIPPED_GAMES)}, {OPEN_SPIEL}NAME or file.py:Name[:key=value,...]"
        raise ValueError(f"unknown game {spec!r}{guess}: use {choices}")
    factory = import_object(own.source, own.name)
    arguments = arguments_for(factory, own.options, {})
    with blamed_on(f"{own.name}()"):
        game: Game = factory(**arguments)
    return game


def options_for(name: str, flags: dict[str, Any]) -> dict[str, Any]:
    """`game_flags`, as the options of a shipped game."""

    def option(game: str, flag: str) -> str | None:
        wanted = SHIPPED_GAMES[game].size if flag == "size" else flag
        return wanted if wanted in SHIPPED_GAMES[game].options else None

    for flag in flags:
        if not option(name, flag):
            takers = " or ".join(game for game in SHIPPED_GAMES if option(game, flag))
            known = SHIPPED_GAMES[name].options
            own = f", or write {name}:{'=...,'.join(known)}=..." * bool(known)
            raise ValueError(
                f"{name} takes no --{flag.replace('_', '-')}: add --game {takers}{own}"
            )
    return {str(option(name, flag)): value for flag, value in flags.items()}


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


def game_flags(options: Namespace) -> dict[str, Any]:
    """Those that the command line gives beside `--game`."""
    given = {flag: vars(options)[flag] for flag in ("size", "komi", "ko", "max_moves")}
    return {flag: value for flag, value in given.items() if value is not None}


def describe_game(game: Game, spec: str | None = None) -> Description:
    """Jigo's own by their options, and any other by what it does."""
    if name := shipped_name(game):
        return {"name": name, **options_of(game)}
    if type(game) is OpenSpielGame:
        spec = OPEN_SPIEL + game.name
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


def built_in_game(description: Description) -> Game | None:
    options = dict(description)
    shipped = SHIPPED_GAMES.get(options.pop("name"))
    return shipped.kind(**options) if shipped else None


def game_title(description: Description) -> str:
    if description["name"] in SHIPPED_GAMES:
        return SHIPPED_GAMES[description["name"]].title.format(**description)
    module, _, name = description["name"].partition(":")
    return str(name if module.startswith(FILE_MODULES) else description["name"])
