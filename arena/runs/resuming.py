"""What may change when a run is resumed, and refusing everything else by name."""

import reprlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from .fingerprints import Hashes
from .folder import SETTINGS_FILE, RunFolder
from .settings import Settings


def stored_settings(run: RunFolder) -> tuple[Settings, Path]:
    """The run's settings, and the folder that its agents' paths start from."""
    settings, history = run.read_settings(), run.read_history()
    # A crash can come between writing the history and the settings.
    recorded = [Settings.from_dict(entry["settings"]) for entry in history[-2:]]
    if recorded and replace(settings, anchor=None) not in [
        replace(s, anchor=None) for s in recorded
    ]:
        change = _difference(recorded[-1].to_dict(), settings.to_dict())
        raise ValueError(f"cannot resume: {SETTINGS_FILE} has been edited: {change}")
    files = [name for hashes in settings.hashes.values() for name in hashes if ":" not in name]
    if settings.game.get("is_spec"):
        files += [name for name in settings.game["name"].split(":")[:1] if name.endswith(".py")]
    began_in = Path(history[-1]["directory"]) if history else Path.cwd()
    is_here = all(Path(name).exists() for name in files)
    return settings, Path.cwd() if is_here or not began_in.is_dir() else began_in


def extended(stored: Settings, asked: dict[str, Any]) -> Settings:
    """`stored`, with more games, more agents or another anchor if `asked` has them."""
    fixed = dict(asked)
    games, anchor = fixed.pop("games_per_pair", 0), fixed.pop("anchor", stored.anchor)
    agents = fixed.pop("agents", {})
    if "game" in fixed and "sha256" not in stored.game:  # a run may be older than such hashes
        fixed["game"] = {key: fixed["game"].get(key) for key in stored.game}
    before = {name: getattr(stored, name) for name in fixed}
    before |= {f"agent {name!r}": stored.agents[name] for name in agents if name in stored.agents}
    after = fixed | {f"agent {name!r}": agents[name] for name in agents if name in stored.agents}
    if before != after:
        raise ValueError(f"cannot resume with other settings: {_difference(before, after)}")
    if 0 < games < stored.games_per_pair:
        raise ValueError(f"cannot resume with fewer games than the run's {stored.games_per_pair}")
    games = games or stored.games_per_pair
    return replace(stored, games_per_pair=games, anchor=anchor, agents=stored.agents | agents)


def check_hashes(recorded: dict[str, Hashes], found: dict[str, Hashes]) -> None:
    for label, hashes in recorded.items():
        # By content, because a path is written in full or not according to the current folder.
        present = set(found[label].values())
        for name, digest in hashes.items():
            if digest not in present:
                raise ValueError(f"cannot resume: agent {label!r} has changed: {name} differs")


def _difference(before: Any, after: Any, name: str = "") -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before, 1)), dict(enumerate(after, 1))
    if isinstance(before, dict) and isinstance(after, dict):
        key = next(key for key in before | after if before.get(key) != after.get(key))
        return _difference(before.get(key), after.get(key), f"{name} {key}".strip())
    if name == "game sha256":
        return "the game's code or options differ"
    return f"{name} was {reprlib.repr(before)}, and is now {reprlib.repr(after)}"
