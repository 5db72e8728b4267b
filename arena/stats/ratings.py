"""Elo ratings from one Bradley-Terry fit to all the pairs' scores. See docs/statistics.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bradley_terry import Rounds, Scores, estimate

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
    linked = _reached(scored | scored.T, start)  # the anchor becomes agent 0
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
    elos[~np.isin(linked, _reached(scored, start)), 2] = np.inf
    elos[~np.isin(linked, _reached(scored.T, start)), 1] = -np.inf
    return {names[agent]: Rating(*row) for agent, row in zip(linked, elos.tolist(), strict=True)}


def _reached(edges: NDArray[np.bool], start: int) -> list[int]:
    """`start`, and then in order the agents to which a path leads from it."""
    from scipy.sparse import csgraph, csr_array

    found = csgraph.breadth_first_order(csr_array(edges), start, return_predecessors=False)
    return [start, *sorted(found[1:])]
