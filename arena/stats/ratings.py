"""Elo ratings from one Bradley-Terry fit to all the pairs' scores. See docs/statistics.md."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bradley_terry import Rounds, Scores, estimate
from .intervals import Sample

ELO_PER_LOGIT = 400 / math.log(10)


class Rating(NamedTuple):
    """In Elo above the anchor.

    Attributes:
        elo: The estimate. In a run's results it is infinite where an end of the interval is.
        low: The lower end of the 95% interval, or minus infinity if no game bounds it.
        high: The upper end, or infinity.

    Examples:
        >>> Rating(900, 650, float("inf")).bounded
        'below'
    """

    elo: float
    low: float
    high: float

    @property
    def bounded(self) -> str:
        """From which side the games bound the rating: "both", "below", "above" or "neither"."""
        if math.isfinite(self.low):
            return "both" if math.isfinite(self.high) else "below"
        return "above" if math.isfinite(self.high) else "neither"


def as_reported(rating: Rating) -> Rating:
    """An open rating's estimate is its open end, since any finite one would understate the gap."""
    return rating if rating.bounded == "both" else rating._replace(elo=rating.low + rating.high)


def expected_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def fit_ratings(scores: Mapping[tuple[str, str], Sample], anchor: str) -> dict[str, Rating]:
    """From each pair's independent games, scored for its first-named agent."""
    names = list(dict.fromkeys([anchor, *(name for pair in scores for name in pair)]))
    numbers = {name: number for number, name in enumerate(names)}
    a, b = np.array([[numbers[name] for name in pair] for pair in scores], int).reshape(-1, 2).T
    rows = [(one.distinct, one.moment(1), one.moment(2)) for one in scores.values()]
    sizes, means, squares = np.array(rows, float).reshape(-1, 3).T
    return rate_field(names, anchor, Scores(a, b, sizes, means, squares))


def rate_field(
    names: Sequence[str], anchor: str, scores: Scores, rounds: Rounds | None = None
) -> dict[str, Rating]:
    """`scores` numbers the agents as `names` does. One that no games link to `anchor` is left out.

    With `rounds`, an observation is a round, whose luck the pairs may share.
    """
    start, (a, b, sizes, means, _) = names.index(anchor), scores
    played = sizes > 0
    scored = np.zeros((len(names),) * 2, bool)  # the row's agent took points from the column's
    scored[a[played & (means > 0)], b[played & (means > 0)]] = True
    scored[b[played & (means < 1)], a[played & (means < 1)]] = True
    others = np.flatnonzero(_reached(scored | scored.T, start))
    linked = np.r_[start, others[others != start]]  # the anchor becomes agent 0
    if len(linked) == 1:
        return {anchor: Rating(0.0, 0.0, 0.0)}

    numbers = np.full(len(names), -1)
    numbers[linked] = np.arange(len(linked))
    kept = played & (numbers[a] >= 0)
    scores = Scores(numbers[a[kept]], numbers[b[kept]], *(column[kept] for column in scores[2:]))
    if rounds is not None:
        own = kept[rounds.pairs]
        pairs = kept.cumsum()[rounds.pairs[own]] - 1
        rounds = Rounds(pairs, rounds.numbers[own], rounds.scores[own])
    elos = ELO_PER_LOGIT * estimate(scores, len(linked), rounds)

    # Only a chain of points taken, from the anchor to an agent, keeps it from being any higher.
    elos[~_reached(scored, start)[linked], 2] = np.inf
    elos[~_reached(scored.T, start)[linked], 1] = -np.inf
    return {names[agent]: Rating(*row) for agent, row in zip(linked, elos.tolist(), strict=True)}


def _reached(edges: NDArray[np.bool], start: int) -> NDArray[np.bool]:
    """The agents to which a path leads. SciPy's search takes as long as a small field's fit."""
    reached, newest = np.zeros(len(edges), bool), np.arange(len(edges)) == start
    while newest.any():
        reached |= newest
        newest = edges[newest].any(0) & ~reached
    return reached
