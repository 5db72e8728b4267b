"""A run's agents as a population: the matrix of scores, its equilibrium, and whether Elo fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..stats.bradley_terry import Floats, Scores
from ..stats.elo_fit import elo_fit
from ..stats.intervals import Z
from ..stats.nash import max_entropy_nash, strongest_cycle
from .pair_counts import PairCounts

MOST_TESTED = 200  # agents
FALSE_ALARMS = 0.05


def payoffs(counts: PairCounts, agents: int) -> Floats:
    matrix, (scores, _) = np.full((agents, agents), np.nan), counts.observations()
    percent = counts.percentages()
    matrix[scores.a, scores.b], matrix[scores.b, scores.a] = percent, 100 - percent
    np.fill_diagonal(matrix, 50)
    return matrix


def nash_weights(matrix: Floats, names: Sequence[str]) -> dict[str, float]:
    for a, b in np.argwhere(np.isnan(matrix))[:1]:
        raise ValueError(f"an equilibrium needs every pair, and {names[a]} has not met {names[b]}")
    return dict(zip(names, max_entropy_nash((matrix - matrix.T) / 100).tolist(), strict=True))


def describe_fit(counts: PairCounts, names: Sequence[str]) -> dict[str, Any] | None:
    """None where there is no test: for two agents, too many, or pairs that have no result."""
    if not 2 < len(names) <= MOST_TESTED:
        return None
    scores: Scores = counts.observations()[0]
    if np.count_nonzero(scores.sizes) < len(names) * (len(names) - 1) // 2:
        return None
    fit = elo_fit(scores, len(names))
    if fit.p_value >= FALSE_ALARMS:
        return {"p_value": round(fit.p_value, 6), "fits": True}
    leads, worst = np.zeros((len(names),) * 2), int(fit.surprises.argmax())
    leads[scores.a, scores.b], leads[scores.b, scores.a] = fit.leads, -fit.leads
    matrix = payoffs(counts, len(names))
    weights = nash_weights(matrix, names)
    against = (matrix @ list(weights.values())).round(2).tolist()
    ranking: list[dict[str, Any]] = [  # agents that tie stay in the order of their mean scores
        {"name": names[at], "weight": round(weights[names[at]], 4), "score": against[at]}
        for at in np.argsort(-matrix.mean(1), kind="stable").tolist()
    ]
    return {
        "p_value": round(fit.p_value, 6),
        "fits": False,
        "cycle": [names[agent] for agent in strongest_cycle(leads, Z)],
        "worst_pair": dict(zip("ab", counts.names(worst), strict=True))
        | {
            "score": 100 * scores.means.item(worst),
            "expected": round(100 * fit.expected.item(worst), 2),
        },
        "nash": sorted(ranking, key=lambda one: (-one["score"], -one["weight"])),
    }
