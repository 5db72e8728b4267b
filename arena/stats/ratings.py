"""Elo ratings from one Bradley-Terry fit to all the pairs' scores."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .intervals import Sample, Z

ELO_PER_LOGIT = 400 / math.log(10)
_PADDING = 0.5  # of a win and of a loss for each pair, which keeps a perfect score finite


class Rating(NamedTuple):
    elo: float
    low: float
    high: float


def expected_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def fit_ratings(scores: Mapping[tuple[str, str], Sample], anchor: str) -> dict[str, Rating]:
    """`scores` are the first-named agent's. Agents that no games link to `anchor` get no rating."""
    from scipy import optimize, special

    played = {pair: sample for pair, sample in scores.items() if sample.distinct}
    linked = [anchor]
    for name in linked:
        linked += sorted({one for pair in played if name in pair for one in pair} - {*linked})
    played = {pair: sample for pair, sample in played.items() if pair[0] in linked}
    ratings = {anchor: Rating(0.0, 0.0, 0.0)}
    if not played:
        return ratings
    design = np.array(
        [[(name == a) - (name == b) for name in linked[1:]] for a, b in played], float
    )
    means, variances = np.transpose([sample.padded(_PADDING) for sample in played.values()])
    weights = np.array([sample.distinct + 2 * _PADDING for sample in played.values()])

    def loss(logits: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        gaps = design @ logits
        slope = design.T @ (weights * (special.expit(gaps) - means))
        return weights @ (np.logaddexp(0, gaps) - means * gaps), slope

    def curvature(logits: NDArray[np.float64]) -> NDArray[np.float64]:
        gaps = design @ logits
        spreads = weights * special.expit(gaps) * special.expit(-gaps)
        matrix: NDArray[np.float64] = design.T @ (spreads[:, None] * design)
        return matrix

    start = np.zeros(len(linked) - 1)
    logits = optimize.minimize(loss, start, jac=True, hess=curvature, method="trust-exact").x
    # The sandwich estimate takes each pair's variance as found, so draws and paired openings
    # narrow the interval as far as they really do.
    influence = np.linalg.solve(curvature(logits), design.T * weights)
    reaches = Z * np.sqrt(influence**2 @ variances)
    for name, logit, reach in zip(linked[1:], logits.tolist(), reaches.tolist(), strict=True):
        ratings[name] = Rating(*(ELO_PER_LOGIT * (logit + step) for step in (0, -reach, reach)))
    return ratings
