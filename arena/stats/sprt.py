"""A generalised sequential probability ratio test, on the scores of rounds of two games."""

import math
from dataclasses import dataclass

from ...envs.support.checks import finite_number
from .intervals import Sample
from .ratings import expected_score

_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
_UNSEEN = 1e-3  # a count for scores that have not come up, so that they stay possible
_MAX_ELO = 1000


@dataclass(frozen=True)
class Sprt:
    """H0: the first agent is `elo0` above the second. H1: it is `elo1` above."""

    elo0: float
    elo1: float
    alpha: float = 0.05  # the chance of accepting H1 if H0 holds
    beta: float = 0.05

    def __post_init__(self) -> None:
        low, high = finite_number("elo0", self.elo0), finite_number("elo1", self.elo1)
        if not -_MAX_ELO <= low < high <= _MAX_ELO:
            raise ValueError(f"an SPRT needs elo0 below elo1, both within {_MAX_ELO} of 0")
        if not all(0 < finite_number("an error rate", p) < 0.5 for p in (self.alpha, self.beta)):
            raise ValueError("an SPRT needs alpha and beta between 0 and 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, rounds: Sample) -> float:
        weight = rounds.distinct / max(rounds.counts.total(), 1)
        counts = [weight * rounds.counts[score] + _UNSEEN for score in _SCORES]
        null, alternative = (_fit(counts, expected_score(elo)) for elo in (self.elo0, self.elo1))
        return alternative - null

    def verdict(self, rounds: Sample) -> str | None:
        ratio, (lower, upper) = self.log_likelihood_ratio(rounds), self.bounds
        return "H1" if ratio >= upper else "H0" if ratio <= lower else None


def _fit(counts: list[float], mean: float) -> float:
    """The log-likelihood, up to a constant, of the likeliest distribution that has this mean."""
    from scipy.optimize import brentq

    terms = [(count, score - mean) for count, score in zip(counts, _SCORES, strict=True)]
    inside = 1 - 1e-13
    tilt = brentq(
        lambda tilt: sum(count * gap / (1 + tilt * gap) for count, gap in terms),
        -inside / (1 - mean),
        inside / mean,
    )
    return -sum(count * math.log1p(tilt * gap) for count, gap in terms)
