"""A run's numbers, counted from its game records."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .records import GameRecord
from .settings import Settings
from .stats.intervals import Sample, wilson_interval
from .stats.ratings import Rating, fit_ratings

Times = dict[str, tuple[int, float]]  # moves and seconds, by label

FEW_DISTINCT = 0.5  # a share of the games
_MOST_CAUSES = 100  # for each agent; an error's text may differ in every game
_POINTS = {"wins": 1.0, "draws": 0.5, "losses": 0.0}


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

    @property
    def score(self) -> float:
        """The percentage of the points, a draw being worth half a win."""
        return 100 * (self.wins + self.draws / 2) / max(self.games, 1)

    def _count(self, winner: int | None, seat: int) -> None:
        if winner is None:
            self.draws += 1
        elif winner == seat:
            self.wins += 1
        else:
            self.losses += 1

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
            "interval": {key: list(self._interval(key)) for key in counts},
        }

    def _interval(self, result: str) -> tuple[float, float]:
        return wilson_interval(self._counts()[result] * self.distinct / self.games, self.distinct)


@dataclass(kw_only=True)
class Pair(Series):
    """From `a`'s side: all the pair's games, and those in which `a` moved `first` or `second`."""

    a: str
    b: str
    first: Series = field(default_factory=Series)
    second: Series = field(default_factory=Series)
    _by_rounds: bool = field(default=False, repr=False)  # a round is one observation, not two
    _rounds: Counter[tuple[float, float]] = field(default_factory=Counter, repr=False)
    _half_rounds: dict[int, tuple[float, int]] = field(default_factory=dict, repr=False)
    _seen_games: set[int] = field(default_factory=set, repr=False)
    _seen_rounds: set[int] = field(default_factory=set, repr=False)

    def to_dict(self) -> dict[str, Any]:
        score = {"score": self.score, "score_interval": list(self._scores().interval())}
        seats = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return {"a": self.a, "b": self.b, **super().to_dict(), **score, **seats}

    def _scores(self) -> Sample:
        if self._by_rounds:
            return self._over_rounds({points: points for points in _POINTS.values()})
        counts = Counter({_POINTS[key]: count for key, count in self._counts().items()})
        return Sample(counts, self.distinct)

    def _interval(self, result: str) -> tuple[float, float]:
        if self._by_rounds:
            return self._over_rounds({_POINTS[result]: 1}).interval()
        return super()._interval(result)

    def _over_rounds(self, worth: dict[float, float]) -> Sample:
        sample = Sample(distinct=len(self._seen_rounds))
        for (one, other), count in self._rounds.items():
            sample.counts[(worth.get(one, 0) + worth.get(other, 0)) / 2] += count
        return sample

    def _add(self, record: GameRecord, seat: int) -> None:
        key = hash((seat, *record.moves))  # 64 bits, and the same in every process
        is_new = key not in self._seen_games
        self._seen_games.add(key)
        for series in (self, self.second if seat else self.first):
            series._count(record.winner, seat)
            series.forfeits += record.forfeit is not None
            series.distinct += is_new
        if self._by_rounds:
            points = 0.5 if record.winner is None else float(record.winner == seat)
            if (other := self._half_rounds.pop(record.round, None)) is None:
                self._half_rounds[record.round] = points, key
            else:
                self._rounds[min(points, other[0]), max(points, other[0])] += 1
                self._seen_rounds.add(key + other[1])


@dataclass(kw_only=True)
class Standing(Tally):
    """All of one agent's games. `forfeits` counts only its own."""

    name: str
    forfeit_causes: Counter[str] = field(default_factory=Counter)

    def to_dict(self) -> dict[str, Any]:
        causes = sorted(self.forfeit_causes.items(), key=lambda item: (-item[1], item[0]))
        return {
            "name": self.name,
            "games": self.games,
            **self._counts(),
            "score": self.score,
            "forfeits": self.forfeits,
            "forfeit_causes": dict(causes),
        }

    def _forfeit(self, cause: str) -> None:
        has_room = cause in self.forfeit_causes or len(self.forfeit_causes) < _MOST_CAUSES
        self.forfeits += 1
        self.forfeit_causes[cause if has_room else "other causes"] += 1


class Results:
    """`pairs` in the order of entry, and `standings`, best first. Printing it gives the tables."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.folder, self._settings, self._games = folder, settings, 0
        by_rounds = bool(settings.openings or settings.sprt)
        self._pairs = {(a, b): Pair(a=a, b=b, _by_rounds=by_rounds) for a, b in settings.pairs}
        self._standings = {name: Standing(name=name) for name in settings.agents}
        self._times: Times = {}

    @property
    def pairs(self) -> list[Pair]:
        return list(self._pairs.values())

    @property
    def standings(self) -> list[Standing]:
        return sorted(self._standings.values(), key=lambda standing: -standing.score)

    @property
    def ratings(self) -> dict[str, Rating]:
        """Each agent's `elo` above the anchor, with its 95% interval from `low` to `high`."""
        scores = {names: pair._scores() for names, pair in self._pairs.items()}
        return fit_ratings(scores, self._anchor)

    @property
    def verdict(self) -> str | None:
        """The hypothesis that the SPRT accepts, "H0" or "H1", if there is one and it knows."""
        sprt = self._settings.sprt
        return sprt.verdict(self.pairs[0]._scores()) if sprt else None

    @property
    def _anchor(self) -> str:
        return self._settings.anchor or next(iter(self._settings.agents))

    def add(self, record: GameRecord) -> None:
        first, second = record.players
        if pair := self._pairs.get(record.players):
            pair._add(record, 0)
        else:
            self._pairs[second, first]._add(record, 1)
        self._standings[first]._count(record.winner, 0)
        self._standings[second]._count(record.winner, 1)
        if record.forfeit is not None:
            blamed = second if record.forfeit.player else first
            self._standings[blamed]._forfeit(record.forfeit.cause)
        self._games += 1

    def add_times(self, times: Times) -> None:
        for name, (moves, seconds) in times.items():
            moves_before, seconds_before = self._times.get(name, (0, 0))
            self._times[name] = moves_before + moves, seconds_before + seconds

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        settings, ratings = self._settings.to_dict(), self.ratings
        if sprt := self._settings.sprt:
            ratio = sprt.log_likelihood_ratio(self.pairs[0]._scores())
            settings["sprt"] |= {"llr": ratio, "bounds": list(sprt.bounds), "verdict": self.verdict}
        standings = [standing.to_dict() for standing in self.standings]
        for standing in standings:
            rating = ratings.get(standing["name"])
            standing["elo"] = rating and rating.elo
            standing["elo_interval"] = rating and [rating.low, rating.high]
        return {
            **settings,
            "anchor": self._anchor,
            "folder": str(self.folder),
            "finished": self._games >= self._settings.total_games or self.verdict is not None,
            "pairs": [pair.to_dict() for pair in self.pairs],
            "standings": standings,
            "seconds_per_move": {
                name: seconds / moves for name, (moves, seconds) in self._times.items() if moves
            },
            "warnings": [
                f"{pair.a} v {pair.b}: only {pair.distinct:,} of {pair.games:,} games are distinct"
                for pair in self.pairs
                if 0 < pair.distinct <= FEW_DISTINCT * pair.games
            ],
        }

    def __repr__(self) -> str:
        from .reports.terminal import as_text

        return as_text(self.to_dict())

    def _repr_html_(self) -> str:
        from .reports.tables import as_html

        return as_html(self.to_dict())
