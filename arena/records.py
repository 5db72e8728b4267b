"""A run's folder: its settings, and a line for each game. See docs/arena.md for the format."""

import contextlib
import dataclasses
import itertools
import json
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from ..envs import Game, Go, TicTacToe

FORMAT_VERSION = 1
SETTINGS_FILE = "settings.json"
GAMES_FILE = "games.jsonl"


@dataclass(frozen=True)
class Settings:
    """All that decides a run's games."""

    game: Game
    agents: dict[str, str]  # specs by label, in the order of entry
    games_per_pair: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "jigo": metadata.version("jigo"),
            "game": _describe_game(self.game),
            "agents": [{"name": label, "spec": spec} for label, spec in self.agents.items()],
            "games_per_pair": self.games_per_pair,
            "seed": self.seed,
        }


@dataclass(frozen=True)
class Forfeit:
    player: int
    cause: str
    traceback: str | None = None


@dataclass(frozen=True)
class GameRecord:
    id: str
    players: tuple[str, str]
    round: int
    seed: int
    moves: list[int]
    winner: int | None
    reason: str
    margin: float | None  # None after a forfeit
    forfeit: Forfeit | None = None


class RunWriter:
    """Starts a run in `out`, or in a new folder under runs/, and appends games to it."""

    def __init__(self, out: Path | None, settings: Settings) -> None:
        text = json.dumps(settings.to_dict(), indent=2) + "\n"
        try:
            self.folder = out or new_run_folder()
            self.folder.mkdir(parents=True, exist_ok=True)
            # Exclusive, because another run may have taken the folder since it was checked.
            with (self.folder / SETTINGS_FILE).open("x", encoding="utf-8") as file:
                file.write(text)
            self._games = (self.folder / GAMES_FILE).open("x", encoding="utf-8", newline="\n")
        except OSError as error:
            raise ValueError(f"cannot start a run ({error}): name a new, writable folder") from None

    def append(self, record: GameRecord) -> None:
        self._games.write(json.dumps(record, default=vars) + "\n")
        self._games.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):  # `append` has raised any failure to write
            self._games.close()


def check_folder_is_free(folder: Path) -> None:
    if (folder / SETTINGS_FILE).exists() or (folder / GAMES_FILE).exists():
        raise ValueError(f"{folder} already holds a run: name a new or empty folder")
    for part in (folder, *folder.parents):
        if part.exists() and not part.is_dir():
            raise ValueError(f"{part} is a file: name a new or empty folder for the run")


def new_run_folder(prefix: str = "") -> Path:
    stem = prefix + time.strftime("%Y-%m-%d-%H%M%S")
    Path("runs").mkdir(exist_ok=True)
    attempts = itertools.count(2)
    folder = Path("runs", stem)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = Path("runs", f"{stem}-{next(attempts)}")
        else:
            return folder


def _describe_game(game: Game) -> dict[str, Any]:
    if type(game) is Go:
        return {"name": "go", **dataclasses.asdict(game)}
    if type(game) is TicTacToe:
        return {"name": "tictactoe"}
    return {"name": f"{type(game).__module__}:{type(game).__qualname__}"}
