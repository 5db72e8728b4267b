"""Game records, and the files of JSON lines that hold them. See docs/runs.md for the format."""

import contextlib
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from ...agents.matches import Ending
from .schedule import Fixture

MAX_LINE_BYTES = 16 * 2**20

_JOINED = re.compile(rb'\}\s*\{"\w')  # no one JSON object holds this
_DAMAGE = ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError

Item = TypeVar("Item")
Times = dict[str, tuple[int, float]]  # moves and seconds, by label


@dataclass(frozen=True)
class Forfeit:
    player: int
    cause: str
    traceback: str | None = None


@dataclass
class GameRecord:
    id: str
    players: tuple[str, str]
    round: int
    seed: int
    moves: list[int]
    winner: int | None
    reason: str
    margin: float | None  # None unless the game ended on the board
    forfeit: Forfeit | None = None

    @classmethod
    def of(cls, fixture: Fixture, ending: Ending) -> Self:
        state, winner, reason, margin, fault = ending
        forfeit = Forfeit(int(winner == 0), fault.cause, fault.traceback) if fault else None
        return cls(*fixture, [*map(int, state.moves)], winner, reason, margin, forfeit)

    def to_line(self) -> str:
        fields = vars(self) | {"forfeit": vars(self.forfeit)} if self.forfeit else vars(self)
        return json.dumps(fields) + "\n"


def parse_record(fields: Any) -> GameRecord:
    first, second = fields["players"]
    if (forfeit := fields.get("forfeit")) is not None:
        forfeit = Forfeit(forfeit["player"], str(forfeit["cause"]), forfeit.get("traceback"))
    record = GameRecord(
        str(fields["id"]),
        (str(first), str(second)),
        int(fields["round"]),
        int(fields["seed"]),
        fields["moves"],
        fields["winner"],
        str(fields["reason"]),
        None if fields.get("margin") is None else float(fields["margin"]),
        forfeit,
    )
    if record.winner not in (0, 1, None) or {*map(type, record.moves)} - {int}:
        raise ValueError("its winner must be 0, 1 or null, and its moves whole numbers")
    return record


class Lines(Generic[Item]):
    """A file of JSON lines that is only ever added to. A crash can tear its last line.

    Other damage is left out with a warning, or raises `ValueError` if every line `is_needed`.
    """

    def __init__(self, path: Path, parse: Callable[[Any], Item], is_needed: bool = False) -> None:
        self._path, self._parse, self._is_needed = path, parse, is_needed
        self._whole_bytes, self._lacks_newline = 0, False

    def read(self) -> Iterator[Item]:
        self._whole_bytes, self._lacks_newline, damaged = 0, False, []
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield self._parse(json.loads(line))
                except _DAMAGE as error:
                    if self._is_needed and (cause := _damage(error, number, line, lines)):
                        raise ValueError(f"{self._path}, line {number}, {cause}") from None
                    if self._is_needed or not (line.endswith(b"\n") or file.peek(1)):
                        break  # torn by a crash, or still being written
                    damaged.append(number)
                self._whole_bytes += len(line)
                self._lacks_newline = not line.endswith(b"\n")
        if damaged:
            more = f" and {len(damaged) - 1:,} more" if damaged[1:] else ""
            warnings.warn(
                f"{self._path}: left out the damaged line {damaged[0]}{more}", stacklevel=2
            )

    @contextlib.contextmanager
    def appending(self) -> Iterator[Callable[[str], None]]:
        """After `read`. Gives a function that adds lines, all of them or none."""
        with self._path.open("ab", buffering=0) as file:
            file.truncate(self._whole_bytes)

            def append(text: str) -> None:
                content = rest = b"\n" * self._lacks_newline + text.encode()
                try:
                    while rest:
                        rest = rest[file.write(rest) :]
                except OSError as error:
                    with contextlib.suppress(OSError):
                        file.truncate(self._whole_bytes)
                    raise OSError(error.errno, error.strerror, os.fspath(self._path)) from None
                self._whole_bytes, self._lacks_newline = self._whole_bytes + len(content), False

            yield append


def _damage(error: Exception, number: int, line: bytes, rest: Iterator[bytes]) -> str | None:
    """What is wrong with a line of games. None if it is only torn."""
    if not isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError):
        return f"is damaged: {f'it has no {error}' if isinstance(error, KeyError) else error}"
    if number == 1 and not line.startswith((b"{", b"\0")):
        return "is not JSON lines in UTF-8"
    if _JOINED.search(line):  # resuming would cut off all of them
        return "holds several records: each must end with a line feed"
    if line.endswith(b"\n") and b"\0" not in line:  # a crash leaves no such one
        return "is not JSON: mend it, or delete it to play that game again"
    return "is not JSON of at most 16 MB" if any(map(bytes.strip, rest)) else None
