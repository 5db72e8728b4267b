"""Games by what `--game` takes."""

import difflib
import re
from pathlib import Path
from typing import Any

from ..envs import Game, OpenSpielGame
from ..envs.catalogue import OPEN_SPIEL, SHIPPED_GAMES
from .specs import arguments_for, parse_options, parse_user_spec
from .users.loading import blamed_on, import_object, is_file_name

# Without an option after it, a colon may follow a module of the user's that has such a name.
_SHIPPED_SPEC = re.compile(rf"({'|'.join(SHIPPED_GAMES)})(?::(\s*[\w-]+\s*:?=.*))?", re.DOTALL)


def is_shipped_spec(spec: str) -> bool:
    return _SHIPPED_SPEC.fullmatch(spec) is not None


def load_game(spec: str, **flags: Any) -> Game:
    """Unchecked. `flags` are those that a command takes beside `--game`."""
    if shipped := _SHIPPED_SPEC.fullmatch(spec):
        kind, options = SHIPPED_GAMES[shipped[1]].kind, parse_options(spec, shipped[2] or "")
        flags = options_for(shipped[1], flags)
        if twice := flags.keys() & options:
            raise ValueError(f"give {spec} its {min(twice)} only once")
        if unknown := options.keys() - (known := SHIPPED_GAMES[shipped[1]].options):
            advice = f"it has {', '.join(known) or 'none'}"
            raise ValueError(f"{shipped[1]} has no option {min(unknown)!r}: {advice}")
        # Not by its signature, whose default "auto" would keep a number as text.
        return kind(**arguments_for(lambda **_: None, options, flags))  # type: ignore[no-any-return]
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
    """The flags, as the options of a shipped game."""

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
