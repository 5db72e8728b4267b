"""Games by name, and their descriptions in a run's settings."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from ...agents.game_specs import load_game
from ...agents.users.scope import FILE_MODULES
from ...envs import Game, OpenSpielGame, Outcome
from ...envs.catalogue import DEFAULT_GAME as DEFAULT_GAME
from ...envs.catalogue import OPEN_SPIEL, SHIPPED_GAMES, options_of, shipped_name
from ...envs.contract import admit
from ...envs.identity import identify, misfit
from .records import GameRecord

Description = dict[str, Any]


def make_game(spec: str, **flags: Any) -> Game:
    """From what `--game` takes, and the `game_flags` beside it."""
    return as_game(load_game(spec, **flags))


def as_game(game: Game | str) -> Game:
    if isinstance(game, str):
        return make_game(game)
    admit(game)
    return game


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
