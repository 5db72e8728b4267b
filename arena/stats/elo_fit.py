"""Whether one rating for each agent can explain all the pairs' scores. See docs/statistics.md."""

from typing import NamedTuple

import numpy as np

from .bradley_terry import Floats, Scores, fitted

_NEXT_TO_NOTHING = 1e-3
_PRIOR_SPREAD = 10  # how much evidence a pair needs before its own share of draws counts
_MOST_COUNTED = 64  # points of the weaker side. Beyond half as many, a deviance is chi-squared


class Fit(NamedTuple):
    p_value: float
    expected: Floats  # by pair
    surprises: Floats  # by pair: its share of the deviance
    leads: Floats  # by pair: how many standard errors its first agent's score is above a half


def elo_fit(scores: Scores, agents: int) -> Fit:
    """A test of the deviance. The pairs must all have games, and link all the agents."""
    from scipy.special import chdtrc

    sizes, means = scores.sizes, scores.means
    tosses = sizes / _dispersions(scores, fitted(scores, agents)[0])
    weighted = scores._replace(sizes=tosses)
    expected, leverages = fitted(weighted, agents)
    # Without the prior, which would leave a gap between every clean sweep and its fit.
    deviances = _deviance(tosses, means, fitted(weighted, agents, prior=_NEXT_TO_NOTHING)[0])
    # Few games, or lopsided ones, give a deviance other moments than those of chi-squared.
    mean, variance = _moments(tosses, expected) @ (1 - leverages)
    p_value = 1.0
    if variance > 0 and deviances.sum() > 1:  # clean sweeps leave next to nothing to test
        p_value = float(chdtrc(2 * mean**2 / variance, 2 * mean * deviances.sum() / variance))
    return Fit(p_value, expected, deviances, (2 * means - 1) * np.sqrt(tosses))


def _dispersions(scores: Scores, expected: Floats) -> Floats:
    """An observation's variance beside a coin's. Draws, and rounds of two games, lower it."""
    _, _, sizes, means, squares = scores
    found, most = (sizes * (sizes > 1) * (one - means**2) for one in (squares, means))
    usual = (found.sum() + 1) / (most.sum() + 1)
    likely = (found + _PRIOR_SPREAD * usual) / (most + _PRIOR_SPREAD)
    least = 1 - 0.5 / np.maximum(expected, 1 - expected)  # if the weaker side only ever draws
    return np.max([found / most.clip(_NEXT_TO_NOTHING), likely, least], 0)  # type: ignore[no-any-return]


def _deviance(tosses: Floats, means: Floats, expected: Floats) -> Floats:
    from scipy.special import rel_entr

    found: Floats = 2 * tosses * (rel_entr(means, expected) + rel_entr(1 - means, 1 - expected))
    return found


def _moments(tosses: Floats, expected: Floats) -> Floats:
    """Each pair's mean and variance, if Elo fits."""
    from scipy.stats import binom

    count, chance = tosses.round().clip(1)[:, None], np.minimum(expected, 1 - expected)[:, None]
    chance = chance.clip(1e-12)  # an upset in a sure pair would have no finite deviance
    points = np.arange(_MOST_COUNTED)
    chances = binom.pmf(points, count, chance)
    deviances = _deviance(count, np.minimum(points, count) / count, chance)
    mean, square = ((chances * deviances**power).sum(1) for power in (1, 2))
    is_many = (count * chance)[:, 0] > _MOST_COUNTED / 2
    return np.where(is_many, [[1], [2]], [mean, square - mean**2])
