"""The rows of a run's results. Each has an attribute for every field of its JSON."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..stats.intervals import Sample, wilson_interval

POINTS = {"wins": 1.0, "draws": 0.5, "losses": 0.0}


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

    def _fields(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


@dataclass
class Series(Tally):
    """Games between two agents. `forfeits` counts those of both."""

    distinct: int = 0  # games that differ in their seating or their moves
    stochastic: bool = False  # the pair has played two different games from one start

    @property
    def percent(self) -> dict[str, float]:
        """The shares of "wins", "draws" and "losses". Empty before the first game."""
        return {key: 100 * getattr(self, key) / self.games for key in POINTS if self.games}

    @property
    def interval(self) -> dict[str, list[float]]:
        """The 95% interval of each share, in percent."""
        return {key: list(self._interval(key)) for key in POINTS if self.games}

    def to_dict(self) -> dict[str, Any]:
        return self._fields(
            "games", *POINTS, "forfeits", "distinct", "stochastic", "percent", "interval"
        )

    @property
    def _sample_size(self) -> int:
        return self.games if self.stochastic else self.distinct

    def _interval(self, result: str) -> tuple[float, float]:
        size = self._sample_size
        return wilson_interval(getattr(self, result) * size / self.games, size)


@dataclass(kw_only=True)
class Pair(Series):
    """The games between two agents, from the first one's side.

    Attributes:
        a: That agent's name.
        b: The other's.
        wins: A number of games, as are `draws`, `losses`, `forfeits` and `games`.
        distinct: The number of games that differ in their seating or their moves.
        first: The same counts, for the games in which `a` moved first.
        second: Those for the others.

    Examples:
        >>> pair = evaluate(TicTacToe(), "minimax", "minimax", games=20, openings=0)
        >>> pair.draws, pair.first.games, pair.score
        (20, 10, 50.0)
    """

    a: str
    b: str
    first: Series = field(default_factory=Series)
    second: Series = field(default_factory=Series)
    # By the points of their two games, if a round is one observation and not two.
    _rounds: dict[tuple[float, float], int] | None = field(default=None, repr=False)
    _distinct_rounds: int = field(default=0, repr=False)

    @property
    def score_interval(self) -> list[float]:
        """The 95% interval of `score`, in percent."""
        return list(self._scores().interval())

    def to_dict(self) -> dict[str, Any]:
        return {
            **self._fields("a", "b"),
            **super().to_dict(),
            **self._fields("score", "score_interval"),
            "first": self.first.to_dict(),
            "second": self.second.to_dict(),
        }

    def _scores(self) -> Sample:
        if self._rounds is not None:
            return self._over_rounds(self._rounds, {points: points for points in POINTS.values()})
        counts = Counter({points: getattr(self, key) for key, points in POINTS.items()})
        return Sample(counts, self._sample_size)

    def _interval(self, result: str) -> tuple[float, float]:
        if self._rounds is not None:
            return self._over_rounds(self._rounds, {POINTS[result]: 1}).interval()
        return super()._interval(result)

    def _over_rounds(
        self, rounds: dict[tuple[float, float], int], worth: dict[float, float]
    ) -> Sample:
        counts = Counter[float]()
        for (one, other), count in rounds.items():
            counts[(worth.get(one, 0) + worth.get(other, 0)) / 2] += count
        return Sample(counts, counts.total() if self.stochastic else self._distinct_rounds)


@dataclass(kw_only=True)
class Standing(Tally):
    """All of one agent's games. Its rating is None if no games link it to the anchor.

    Attributes:
        name: The agent's.
        wins: A number of games, as are `draws`, `losses` and `games`.
        forfeits: The number that it forfeited itself.
        forfeit_causes: Those, by cause.
        elo: Above the anchor, or None unless games bound it from both sides.
        elo_interval: The 95% interval. An end that no game bounds is at ±1e9.
        elo_bounded: From which side games bound it: "both", "below", "above" or "neither".

    Examples:
        >>> results = run_tournament(agents=["random", "minimax"], games=4, progress=False)
        >>> [standing.games for standing in results.standings]
        [4, 4]
    """

    name: str
    forfeit_causes: Counter[str] = field(default_factory=Counter)
    elo: float | None = None
    elo_interval: list[float] | None = None
    elo_bounded: str | None = None

    def to_dict(self) -> dict[str, Any]:
        causes = sorted(self.forfeit_causes.items(), key=lambda item: (-item[1], item[0]))
        return {
            **self._fields("name", "games", *POINTS, "score", "forfeits"),
            "forfeit_causes": dict(causes),
            **self._fields("elo", "elo_interval", "elo_bounded"),
        }
