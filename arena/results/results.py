"""A run's numbers, counted from its game records."""

import functools
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs.support.checks import one_of
from ..runs.folder import RunFolder
from ..runs.records import GameRecord, Times
from ..runs.settings import Settings
from ..stats.ratings import Rating, as_reported, rate_field
from . import population, run_warnings
from .frames import as_frame
from .pair_counts import PairCounts
from .tables import as_html
from .tallies import Pair, Standing
from .terminal import as_text

_OPEN_END = 1e9  # Elo; JSON has no infinity, and its readers expect a number
_MOST_CAUSES = 100  # for each agent; an error's text may differ in every game


class Results:
    """A run's numbers. Every field of the JSON is an attribute, and printing it gives the tables.

    Attributes:
        folder: Where the run is stored.

    Examples:
        >>> results = run_tournament(agents=["random", "mlp"], games=4, seed=7, progress=False)
        >>> results.seed, results.finished, len(results.to_pandas("games"))
        (7, True, 4)
    """

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.folder, self._settings, self._games = folder, settings, 0
        self._counts = PairCounts(settings)
        self._standings = {name: Standing(name=name) for name in settings.agents}
        self._times: Times = {}
        self._pairs: list[Pair] | None = None  # this and the next two last until a game is added
        self._ratings: dict[str, Rating] | None = None
        self._fit: tuple[dict[str, Any] | None] | None = None

    def __getattr__(self, name: str) -> Any:
        """The fields of settings.json, such as `seed` and `games_per_pair`."""
        if not name.startswith("_") and name in (fields := self._settings.to_dict()):
            return fields[name]
        raise AttributeError(f"'Results' object has no attribute {name!r}", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *self._settings.to_dict()}]

    @property
    def pairs(self) -> list[Pair]:
        """In the order of entry."""
        if self._pairs is None:
            self._pairs = [self._counts.pair(number) for number in range(len(self._counts))]
        return list(self._pairs)

    @property
    def standings(self) -> list[Standing]:
        """The best score first."""
        ratings = self.ratings
        standings = [_rated(one, ratings.get(name)) for name, one in self._standings.items()]
        return sorted(standings, key=lambda standing: -standing.score)

    @property
    def ratings(self) -> dict[str, Rating]:
        """Each agent's `elo` above the anchor, with its 95% interval from `low` to `high`.

        If the games leave an end of the interval open, `elo` is that infinite end, or NaN for both.
        """
        if self._ratings is None:
            found = rate_field(list(self._standings), self.anchor, *self._counts.observations())
            self._ratings = {name: as_reported(one) for name, one in found.items()}
        return dict(self._ratings)

    @property
    def anchor(self) -> str:
        """The agent whose rating is 0."""
        return self._settings.anchor or next(iter(self._settings.agents))

    @property
    def verdict(self) -> str | None:
        """The hypothesis that the SPRT accepts, "H0" or "H1", if there is one and it knows."""
        sprt = self._settings.sprt
        return sprt.verdict(self._counts.pair(0)._scores()) if sprt else None

    @property
    def sprt(self) -> dict[str, Any] | None:
        """The test's settings, with its log-likelihood ratio `llr`, `bounds` and `verdict`."""
        if (sprt := self._settings.sprt) is None:
            return None
        ratio = sprt.log_likelihood_ratio(self._counts.pair(0)._scores())
        return vars(sprt) | {"llr": ratio, "bounds": list(sprt.bounds), "verdict": self.verdict}

    @property
    def finished(self) -> bool:
        return self._games >= self._settings.total_games or self.verdict is not None

    @property
    def seconds_per_move(self) -> dict[str, float]:
        """Each agent's mean, by the wall clock."""
        return {name: seconds / moves for name, (moves, seconds) in self._times.items() if moves}

    @property
    def warnings(self) -> list[str]:
        return [
            *run_warnings.about_gauntlet(self._settings, self._counts, self.anchor),
            *run_warnings.about_ratings(self.ratings, self.anchor),
            *run_warnings.about_repeats(self._counts),
            *run_warnings.about_fit(self.elo_fit),
        ]

    @property
    def elo_fit(self) -> dict[str, Any] | None:
        """Whether one rating for each agent `fits` the scores, and the test's `p_value`.

        If not, it has any `cycle`, the `worst_pair` and the `nash` ranking. It is None unless each
        pair of 3 to 200 agents has played.
        """
        if self._fit is None:
            self._fit = (population.describe_fit(self._counts, list(self._standings)),)
        return self._fit[0]

    def payoffs(self) -> NDArray[np.float64]:
        """Each row's score against each column, in percent and in the order of `agents`.

        The diagonal is 50, and a pair that has not played is NaN.
        """
        return population.payoffs(self._counts, len(self._standings))

    def nash(self) -> dict[str, float]:
        """Each agent's weight in the maximum-entropy equilibrium of the `payoffs`.

        Raises:
            ValueError: If some pair has not played, as in a gauntlet.
        """
        return population.nash_weights(self.payoffs(), list(self._standings))

    def add(self, record: GameRecord) -> None:
        self._counts.add(record)
        for seat, name in enumerate(record.players):
            standing = self._standings[name]
            if record.winner is None:
                standing.draws += 1
            elif record.winner == seat:
                standing.wins += 1
            else:
                standing.losses += 1
        if (forfeit := record.forfeit) is not None:
            blamed = self._standings[record.players[bool(forfeit.player)]]
            causes = blamed.forfeit_causes
            has_room = forfeit.cause in causes or len(causes) < _MOST_CAUSES
            blamed.forfeits += 1
            causes[forfeit.cause if has_room else "other causes"] += 1
        self._games += 1
        self._pairs = self._ratings = self._fit = None

    def add_times(self, times: Times) -> None:
        for name, (moves, seconds) in times.items():
            moves_before, seconds_before = self._times.get(name, (0, 0))
            self._times[name] = moves_before + moves, seconds_before + seconds

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return summarise(self) | {"pairs": [pair.to_dict() for pair in self.pairs]}

    def to_pandas(self, table: str = "standings") -> Any:
        """A `DataFrame` of one `table`: "standings", "pairs" or "games". It needs pandas."""
        one_of("table", table, ("standings", "pairs", "games"))
        if table == "pairs":
            return as_frame(pair.to_dict() for pair in self.pairs)
        if table == "standings":
            ends = {name: [rating.low, rating.high] for name, rating in self.ratings.items()}
            return as_frame(
                one.to_dict() | {"forfeit_causes": {}, "elo_interval": ends.get(one.name)}
                for one in self.standings
            )
        records = map(asdict, RunFolder(self.folder).read_games(self._settings))
        return as_frame(
            dict(zip(("first", "second"), one.pop("players"), strict=True)) | one for one in records
        )

    def __repr__(self) -> str:
        return as_text(summarise(self))

    def _repr_html_(self) -> str:
        return as_html(summarise(self))


def count_results(run: RunFolder, settings: Settings, seen: set[str] | None = None) -> Results:
    """It adds the id of each game to `seen`."""
    results = Results(settings, run.path)
    for record in run.read_games(settings, seen):
        results.add(record)
    for times in run.times.read():
        results.add_times(times)
    return results


def summarise(results: Results) -> dict[str, Any]:
    """As `to_dict`, but each pair's fields are made when read, so a large run fits in memory."""
    return {
        **results._settings.to_dict(),
        "sprt": results.sprt,
        "anchor": results.anchor,
        "folder": str(results.folder),
        "finished": results.finished,
        "pairs": _PairFields(results._counts),
        "standings": [standing.to_dict() for standing in results.standings],
        "seconds_per_move": results.seconds_per_move,
        "elo_fit": results.elo_fit,
        "warnings": results.warnings,
    }


class _PairFields:
    def __init__(self, counts: PairCounts) -> None:
        self._counts = counts

    def __len__(self) -> int:
        return len(self._counts)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        counts = self._counts
        # In a large field each pair has few games, so most pairs have the same counts as another.
        fields = functools.lru_cache(4096)(lambda row: counts.pair_from(row, "", "").to_dict())
        for number in range(len(counts)):
            a, b = counts.names(number)
            yield fields(counts.row(number)) | {"a": a, "b": b}


def _rated(standing: Standing, rating: Rating | None) -> Standing:
    standing = replace(standing, forfeit_causes=standing.forfeit_causes.copy())
    if rating is not None:
        standing.elo = rating.elo if rating.bounded == "both" else None
        standing.elo_bounded = rating.bounded
        standing.elo_interval = [max(rating.low, -_OPEN_END), min(rating.high, _OPEN_END)]
    return standing
