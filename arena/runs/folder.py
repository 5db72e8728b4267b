"""A run's folder: its settings, their history, its games and its thinking times."""

import contextlib
import itertools
import json
import platform
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from ...envs.support.checks import finite_number, whole_number
from ...envs.support.files import read_utf8, write_whole
from .records import GameRecord, Lines, Times, parse_record
from .settings import Settings

SETTINGS_FILE = "settings.json"
HISTORY_FILE = "history.jsonl"
GAMES_FILE = "games.jsonl"
TIMES_FILE = "times.jsonl"
OWN_FILES = (SETTINGS_FILE, HISTORY_FILE, GAMES_FILE, TIMES_FILE)
_MAX_SETTINGS_BYTES = 64 * 2**20
_PACKAGES = ("jigo", "numpy", "numba", "onnxruntime", "torch", "stable-baselines3", "open-spiel")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.games = Lines(path / GAMES_FILE, parse_record, is_needed=True)
        self.times = Lines(path / TIMES_FILE, _parse_times)
        self._history = Lines(path / HISTORY_FILE, _parse_entry)

    def read_settings(self) -> Settings:
        path = self.path / SETTINGS_FILE
        if not path.exists():
            raise ValueError(f"{self.path} holds no run: there is no {SETTINGS_FILE} in it")
        text = read_utf8(path, _MAX_SETTINGS_BYTES)
        try:
            return Settings.from_dict(json.loads(text))
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"cannot read {path}: {cause}") from None

    def read_history(self) -> list[dict[str, Any]]:
        return list(self._history.read())

    def write_settings(self, settings: Settings, directory: Path) -> None:
        """`directory` is where the agents' paths start from."""
        fields = settings.to_dict()
        entry = {"versions": _versions(), "directory": str(directory), "settings": fields}
        last: dict[str, Any] = next(reversed(self.read_history()), {})
        if any(last.get(key) != value for key, value in entry.items()):
            with self._history.appending() as append:
                append(json.dumps({"time": time.strftime("%Y-%m-%dT%H:%M:%S%z"), **entry}) + "\n")
        write_whole(self.path / SETTINGS_FILE, (json.dumps(fields, indent=2) + "\n").encode())

    def read_games(self, settings: Settings, seen: set[str] | None = None) -> Iterator[GameRecord]:
        """Each game once, adding its id to `seen`."""
        seen = set() if seen is None else seen
        seatings = {seating for a, b in settings.pairs for seating in ((a, b), (b, a))}
        for record in self.games.read():
            if record.players not in seatings:
                players = " v ".join(record.players)
                raise ValueError(f"{self.path} has a game of {players}, but its settings do not")
            if record.id not in seen:
                seen.add(record.id)
                yield record


def check_folder_is_free(folder: Path) -> None:
    if (folder / SETTINGS_FILE).exists() or (folder / GAMES_FILE).exists():
        raise ValueError(
            f"{folder} already holds a run: name a new or empty folder, or --resume it"
        )
    for part in (folder, *folder.parents):
        if part.exists() and not part.is_dir():
            raise ValueError(f"{part} is a file: name a new or empty folder for the run")


def new_run_folder(prefix: str = "") -> Path:
    stem = prefix + time.strftime("%Y-%m-%d-%H%M%S")
    Path("runs").mkdir(exist_ok=True)
    folder, attempts = Path("runs", stem), itertools.count(2)
    while True:
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = Path("runs", f"{stem}-{next(attempts)}")


def _parse_times(fields: Any) -> Times:
    return {
        name: (whole_number("moves", moves, 0, 2**63), finite_number("seconds", seconds, 0))
        for name, (moves, seconds) in fields.items()
    }


def _parse_entry(fields: Any) -> dict[str, Any]:
    Settings.from_dict(fields["settings"])
    return dict(fields, directory=str(fields["directory"]))


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "platform": platform.platform()}
    for name in _PACKAGES:
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    return versions
