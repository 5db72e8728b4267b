"""What may change when a run is resumed, and refusing everything else by name."""

import contextlib
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.spec_rewriting import paths_in, with_paths
from ...agents.specs import parse_user_spec
from ...agents.users.loading import is_file_name
from .fingerprints import Hashes, files_in
from .folder import SETTINGS_FILE, RunFolder
from .games import is_users_game
from .settings import Settings


def stored_settings(run: RunFolder) -> tuple[Settings, Path]:
    """The run's settings, and the folder that its agents' paths start from."""
    settings, history = run.read_settings(), run.read_history()
    unanchored = replace(settings, anchor=None)
    # A crash can come between writing the history and the settings.
    recorded = [Settings.from_dict(entry["settings"]) for entry in history[-2:]]
    if recorded and all(replace(one, anchor=None) != unanchored for one in recorded):
        change = _difference(recorded[-1].to_dict(), settings.to_dict())
        raise ValueError(f"cannot resume: {SETTINGS_FILE} has been edited: {change}")
    files = [name for hashes in settings.hashes.values() for name in files_in(hashes)]
    files += game_file(settings)
    return settings, home_of(run, lambda folder: all((folder / name).exists() for name in files))


def game_file(settings: Settings) -> list[str]:
    spec = parse_user_spec(settings.game["name"]) if settings.game.get("is_spec") else None
    return [spec.source] if spec and spec.source and is_file_name(spec.source) else []


def home_of(run: RunFolder, has_its_files: Callable[[Path], bool]) -> Path:
    """The current folder, that in which the run began, or one that has moved with the run."""
    began_in = [Path(entry["directory"]) for entry in run.read_history()[-1:]]
    folders = [Path.cwd(), *began_in, *run.path.resolve().parents]
    return next((one for one in folders if one.is_dir() and has_its_files(one)), Path.cwd())


def check_paths_mean_the_same(specs: Iterable[Any], directory: Path) -> None:
    """For the specs that a resumed run is given, whose paths are read from `directory`."""
    for path in (path for spec in specs if isinstance(spec, str) for path in paths_in(spec)):
        with contextlib.suppress(OSError):
            if Path(path).exists() and Path(path).resolve() != (directory / path).resolve():
                advice = "resume it from there, or give the whole path"
                raise ValueError(
                    f"this run's paths begin from {directory}, and {path} is not there: {advice}"
                )


def extended(stored: Settings, asked: dict[str, Any]) -> Settings:
    """`stored`, with more games, more agents or another anchor if `asked` has them.

    A user's game and an agent's files may have moved. Whether they have changed is checked later.
    """
    fixed = dict(asked)
    games, anchor = fixed.pop("games_per_pair", 0), fixed.pop("anchor", stored.anchor)
    agents, game = fixed.pop("agents", {}), fixed["game"]
    if is_users_game(game) and is_users_game(stored.game):
        del fixed["game"]
    before, full_specs = {name: getattr(stored, name) for name in fixed}, dict(stored.full_specs)
    for name in agents.keys() & stored.agents.keys():
        old, new = stored.agents[name], agents[name]
        if old == new:
            continue
        if old is None or new is None or not _has_moved(old, new, stored.hashes.get(name, {})):
            before[f"agent {name!r}"], fixed[f"agent {name!r}"] = old, new
        elif name in full_specs:
            full_specs[name] = _moved_along(full_specs[name], old, new)
    if before != fixed:
        raise ValueError(f"cannot resume with other settings: {_difference(before, fixed)}")
    if 0 < games < stored.games_per_pair:
        raise ValueError(f"cannot resume with fewer games than the run's {stored.games_per_pair}")
    changes = {"game": game, "agents": stored.agents | agents, "full_specs": full_specs}
    return replace(stored, games_per_pair=games or stored.games_per_pair, anchor=anchor, **changes)


def _has_moved(old: str, new: str, hashes: Hashes) -> bool:
    """Whether the specs differ only in where the agent's files are. "1/2" is no such path."""
    own = {part for file in files_in(hashes) for part in Path(file).parts}

    def placeless(text: str) -> str:
        return f"<{Path(text).name}>" if Path(text).name in own else text

    return with_paths(old, placeless) == with_paths(new, placeless)


def _moved_along(full_spec: str, old: str, new: str) -> str:
    if full_spec == old:  # a user's has no defaults filled in
        return new
    moves = dict(zip(paths_in(old), paths_in(new), strict=True))
    return with_paths(full_spec, lambda path: moves.get(path, path))


def _difference(before: Any, after: Any, name: str = "") -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before, 1)), dict(enumerate(after, 1))
    if isinstance(before, dict) and isinstance(after, dict):
        key = next(key for key in before | after if before.get(key) != after.get(key))
        return _difference(before.get(key), after.get(key), f"{name} {key}".strip())
    return f"{name} was {reprlib.repr(before)}, and is now {reprlib.repr(after)}"
