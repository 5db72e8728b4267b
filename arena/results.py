"""A run's numbers, counted from its game records."""

import hashlib
import itertools
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .records import GameRecord, Settings

CONFIDENCE = 0.95


def wilson_interval(count: int, games: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a share, in percent."""
    from scipy.stats import binomtest  # slow to import, so not before the games are played

    low, high = binomtest(count, games).proportion_ci(CONFIDENCE, "wilson")
    return 100 * float(low), 100 * float(high)


@dataclass
class Tally:
    """One agent's wins, draws and losses in some set of games."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def _add(self, record: GameRecord, seat: int) -> None:
        self.wins += record.winner == seat
        self.draws += record.winner is None
        self.losses += record.winner == 1 - seat

    def _counts(self) -> dict[str, int]:
        return {"wins": self.wins, "draws": self.draws, "losses": self.losses}


@dataclass
class Series(Tally):
    """Games between two agents. `forfeits` counts those of both."""

    distinct: int = 0  # games that differ in their seating or their moves

    def to_dict(self) -> dict[str, Any]:
        games, counts = self.games, self._counts() if self.games else {}
        return {
            "games": games,
            **self._counts(),
            "forfeits": self.forfeits,
            "distinct": self.distinct,
            "percent": {key: 100 * count / games for key, count in counts.items()},
            "interval": {key: list(wilson_interval(count, games)) for key, count in counts.items()},
        }

    def _add(self, record: GameRecord, seat: int) -> None:
        super()._add(record, seat)
        self.forfeits += record.forfeit is not None


@dataclass(kw_only=True)
class Pair(Series):
    """From `a`'s side: all the pair's games, and those in which `a` moved `first` or `second`."""

    a: str
    b: str
    first: Series = field(default_factory=Series)
    second: Series = field(default_factory=Series)
    _seen: set[bytes] = field(default_factory=set, repr=False)

    def to_dict(self) -> dict[str, Any]:
        seats = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return {"a": self.a, "b": self.b, **super().to_dict(), **seats}

    def _add(self, record: GameRecord, seat: int) -> None:
        super()._add(record, seat)
        by_seat = (self.first, self.second)[seat]
        by_seat._add(record, seat)
        key = hashlib.blake2b(repr((seat, record.moves)).encode(), digest_size=8).digest()
        if key not in self._seen:
            self._seen.add(key)
            self.distinct += 1
            by_seat.distinct += 1


@dataclass(kw_only=True)
class Standing(Tally):
    """All of one agent's games. `forfeits` counts only its own."""

    name: str
    forfeit_causes: Counter[str] = field(default_factory=Counter)

    @property
    def score(self) -> float:
        """The percentage of the points, a draw being worth half a win."""
        return 100 * (self.wins + self.draws / 2) / max(self.games, 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "games": self.games,
            **self._counts(),
            "score": self.score,
            "forfeits": self.forfeits,
            "forfeit_causes": dict(self._causes()),
        }

    def _causes(self) -> list[tuple[str, int]]:
        return sorted(self.forfeit_causes.items(), key=lambda item: (-item[1], item[0]))

    def _add(self, record: GameRecord, seat: int) -> None:
        super()._add(record, seat)
        if record.forfeit is not None and record.forfeit.player == seat:
            self.forfeits += 1
            self.forfeit_causes[record.forfeit.cause] += 1


class Results:
    """`pairs` in the order of entry, and `standings`, best first. Printing it gives the tables."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.folder = folder
        self._settings = settings
        self._pairs = {
            (a, b): Pair(a=a, b=b) for a, b in itertools.combinations(settings.agents, 2)
        }
        self._standings = {name: Standing(name=name) for name in settings.agents}

    @property
    def pairs(self) -> list[Pair]:
        return list(self._pairs.values())

    @property
    def standings(self) -> list[Standing]:
        return sorted(self._standings.values(), key=lambda standing: -standing.score)

    def add(self, record: GameRecord) -> None:
        first, second = record.players
        if (first, second) in self._pairs:
            self._pairs[first, second]._add(record, 0)
        else:
            self._pairs[second, first]._add(record, 1)
        for seat, name in enumerate(record.players):
            self._standings[name]._add(record, seat)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            **self._settings.to_dict(),
            "folder": str(self.folder),
            "pairs": [pair.to_dict() for pair in self.pairs],
            "standings": [standing.to_dict() for standing in self.standings],
        }

    def __repr__(self) -> str:
        from .tables import as_text

        return as_text(self.to_dict())
