"""Every pair's counts in one array, because 1,000 agents make half a million pairs."""

from array import array
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from ..runs.records import GameRecord
from ..runs.settings import Settings
from ..stats.bradley_terry import Rounds, Scores
from .tallies import POINTS, Pair, Series

Row = tuple[int, ...]

# A row has a block for each of a's seats, in the order of `Series`'s fields, and then the rest.
_WINS, _DRAWS, _LOSSES, _FORFEITS, _DISTINCT, _SEAT_WIDTH = range(6)
_STOCHASTIC, _DISTINCT_ROUNDS, _ROUNDS = range(2 * _SEAT_WIDTH, 2 * _SEAT_WIDTH + 3)
_POINTS = tuple(POINTS.values())
_ROUND_POINTS = tuple(combinations_with_replacement(_POINTS, 2))
_WIDTH = _ROUNDS + len(_ROUND_POINTS)


class PairCounts:
    """The pairs are numbered in the order of `settings.pairs`."""

    def __init__(self, settings: Settings) -> None:
        self._names, self._openings = list(settings.agents), settings.openings
        self._by_rounds = bool(settings.openings or settings.sprt)
        self._numbers: dict[str, dict[str, int]] = {name: {} for name in self._names}
        agents, self._agents = {name: at for at, name in enumerate(self._names)}, array("i")
        for number, (a, b) in enumerate(settings.pairs):
            self._numbers[a][b] = number
            self._agents.extend((agents[a], agents[b]))
        self._cells = array("i", [0]) * (_WIDTH * len(self))
        # These hold hashes, which have 64 bits and are the same in every process.
        self._seen_games, self._seen_starts, self._seen_rounds = set[int](), set[int](), set[int]()
        self._half_rounds: dict[int, tuple[float, int]] = {}
        self._round_log = array("d")  # three numbers a round, as in `Rounds`

    def __len__(self) -> int:
        return len(self._agents) // 2

    def add(self, record: GameRecord) -> None:
        first, second = record.players
        seat = int(second not in self._numbers[first])  # a's
        number = self._numbers[second][first] if seat else self._numbers[first][second]
        cells, row = self._cells, number * _WIDTH
        block = row + seat * _SEAT_WIDTH
        result = _DRAWS if record.winner is None else _WINS if record.winner == seat else _LOSSES
        cells[block + result] += 1
        cells[block + _FORFEITS] += record.forfeit is not None
        game = hash((block, *record.moves))
        if game not in self._seen_games:
            self._seen_games.add(game)
            cells[block + _DISTINCT] += 1
            # A busy machine can cut a game short, which shows no randomness in the agents.
            if not cells[row + _STOCHASTIC] and record.reason != "timeout":
                start = hash((block, *self._opening(record)))
                cells[row + _STOCHASTIC] = start in self._seen_starts
                self._seen_starts.add(start)
        if self._by_rounds:
            self._add_to_round(number, record.round, _POINTS[result], game)

    def names(self, number: int) -> tuple[str, str]:
        return self._names[self._agents[2 * number]], self._names[self._agents[2 * number + 1]]

    def row(self, number: int) -> Row:
        return tuple(self._cells[number * _WIDTH : (number + 1) * _WIDTH])

    def pair(self, number: int) -> Pair:
        return self.pair_from(self.row(number), *self.names(number))

    def pair_from(self, row: Row, a: str, b: str) -> Pair:
        def series(counts: Sequence[int]) -> Series:
            wins, draws, losses, forfeits, distinct = counts
            return Series(wins, draws, losses, forfeits, distinct, bool(row[_STOCHASTIC]))

        rounds = dict(zip(_ROUND_POINTS, row[_ROUNDS:], strict=True)) if self._by_rounds else None
        first, second = row[:_SEAT_WIDTH], row[_SEAT_WIDTH : 2 * _SEAT_WIDTH]
        return Pair(
            **vars(series([one + other for one, other in zip(first, second, strict=True)])),
            a=a,
            b=b,
            first=series(first),
            second=series(second),
            _rounds=rounds,
            _distinct_rounds=row[_DISTINCT_ROUNDS],
        )

    def repetitive(self, share: float) -> int:
        """The number of pairs with at most this share of their games distinct."""
        totals = self._totals()
        games, distinct = totals[:, :_FORFEITS].sum(1), totals[:, _DISTINCT]
        return int(((games > 0) & (distinct <= share * games)).sum())

    def percentages(self) -> NDArray[np.float64]:
        """Each pair's score, or NaN before its first game."""
        results = self._totals()[:, :_FORFEITS]
        games = np.where(results.any(1), results.sum(1), np.nan)
        return 100 * (results @ np.array(_POINTS)) / games  # type: ignore[no-any-return]

    def observations(self) -> tuple[Scores, Rounds | None]:
        """What the ratings are fitted to."""
        table, rounds = self._table(), None
        if self._by_rounds:
            counts, distinct = table[:, _ROUNDS:], table[:, _DISTINCT_ROUNDS]
            points = np.mean(_ROUND_POINTS, 1)
            pairs, numbers, scores = np.array(self._round_log).reshape(-1, 3).T
            rounds = Rounds(pairs.astype(int), np.unique_inverse(numbers)[1], scores)
        else:
            totals, points = self._totals(), np.array(_POINTS)
            counts, distinct = totals[:, :_FORFEITS], totals[:, _DISTINCT]
        seen = counts.sum(1)
        sizes = np.where(table[:, _STOCHASTIC], seen, distinct).astype(float)
        means, squares = (counts @ points**power / seen.clip(1) for power in (1, 2))
        a, b = np.array(self._agents, int).reshape(-1, 2).T
        return Scores(a, b, sizes, means, squares), rounds

    def _opening(self, record: GameRecord) -> list[int]:
        openings = self._openings or 0
        if isinstance(openings, int):
            return record.moves[:openings]
        return record.moves[: len(openings[record.round % len(openings)])]

    def _add_to_round(self, number: int, round_: int, points: float, game: int) -> None:
        key, row = round_ * len(self) + number, number * _WIDTH
        if key not in self._half_rounds:
            self._half_rounds[key] = points, game
            return
        other_points, other_game = self._half_rounds.pop(key)
        kind = _ROUND_POINTS.index((max(points, other_points), min(points, other_points)))
        self._cells[row + _ROUNDS + kind] += 1
        self._cells[row + _DISTINCT_ROUNDS] += game + other_game not in self._seen_rounds
        self._seen_rounds.add(game + other_game)
        # `hash` leaves a real round's number alone, and makes any other fit in a float.
        self._round_log.extend((number, hash(round_), (points + other_points) / 2))

    def _table(self) -> NDArray[np.intc]:
        return np.frombuffer(self._cells, np.intc).reshape(-1, _WIDTH)

    def _totals(self) -> NDArray[np.intc]:
        table = self._table()
        return table[:, :_SEAT_WIDTH] + table[:, _SEAT_WIDTH : 2 * _SEAT_WIDTH]
