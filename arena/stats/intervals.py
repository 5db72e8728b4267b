"""95% intervals for a share of the games and for a mean score."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: float, games: float) -> tuple[float, float]:
    """In percent. SciPy's takes only whole counts."""
    if not games:
        return 0.0, 100.0
    centre = (count + Z**2 / 2) / (games + Z**2)
    reach = Z * math.sqrt(max(count * (games - count), 0) / games + Z**2 / 4) / (games + Z**2)
    return _in_percent(centre - reach, centre + reach, count / games)


@dataclass
class Sample:
    """Independent results in [0, 1], of which only `distinct` count as evidence.

    That is all of them, unless they come from agents that can only repeat themselves.
    """

    counts: Counter[float] = field(default_factory=Counter)
    distinct: int = 0

    def moment(self, power: int) -> float:
        total = sum(count * result**power for result, count in self.counts.items())
        return total / max(self.counts.total(), 1)

    def interval(self) -> tuple[float, float]:
        """In percent: Agresti and Coull's interval, extended to results between 0 and 1."""
        if not self.distinct:
            return 0.0, 100.0
        # Without imaginary results at 0 and at 1, those that all agree would claim to be certain.
        size = self.distinct + Z**2
        mean, square = ((Z**2 / 2 + self.distinct * self.moment(power)) / size for power in (1, 2))
        reach = Z * ((square - mean**2) / size) ** 0.5
        return _in_percent(mean - reach, mean + reach, self.moment(1))


def _in_percent(low: float, high: float, estimate: float) -> tuple[float, float]:
    return 100 * min(max(low, 0), estimate), 100 * max(min(high, 1), estimate)
