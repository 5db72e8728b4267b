"""`compare`: whether one method is better than another, over training seeds."""

import math
import statistics
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

from ...envs.support.checks import finite_number
from ..results.frames import as_frame
from ..results.tables import count_of
from .curve import Curve
from .rating import ScaleRating

FEWEST_SEEDS = 3


@dataclass(frozen=True)
class Difference:
    """One method against another.

    Attributes:
        a: The first one's name.
        b: The second's.
        difference: The mean Elo of `a` less that of `b`.
        low: The lower end of its 95% interval. With under three seeds it is minus infinity.
        high: The upper end, or infinity.
        better: A name, if the interval excludes 0, and else None.
        verdict: The same as a sentence.

    Examples:
        >>> compare({"mine": [900], "baseline": [700]}).differences[0].verdict
        'Too few seeds to compare mine with baseline: each needs 3 or more'
    """

    a: str
    b: str
    difference: float
    low: float
    high: float
    better: str | None
    verdict: str


@dataclass(frozen=True)
class Comparison:
    """What `compare` gives. With two methods it also has the fields of its one `Difference`.

    Attributes:
        elos: By method, and then by seed.
        differences: One for each pair of methods.

    Examples:
        >>> compare({"mine": [910, 880, 940], "baseline": [700, 760, 730]}).difference
        180.0
    """

    elos: dict[str, tuple[float, ...]]
    differences: tuple[Difference, ...]

    def __getattr__(self, name: str) -> Any:
        if name in Difference.__dataclass_fields__ and len(self.differences) == 1:
            return getattr(self.differences[0], name)
        raise AttributeError(f"this comparison has no {name!r}: see its differences")

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each pair of methods."""
        return as_frame(map(asdict, self.differences))

    def __repr__(self) -> str:
        means = [
            f"{name}: {statistics.fmean(elos):.0f} Elo, the mean of {count_of(len(elos), 'seed')}"
            for name, elos in self.elos.items()
        ]
        return "\n".join([*means, *(one.verdict for one in self.differences)])


def compare(methods: Mapping[str, Iterable[Any]]) -> Comparison:
    """Say whether one method is better than another, with an interval over training seeds.

    The intervals are Welch's. With more than two methods they hold together, by Bonferroni's rule.

    Args:
        methods: By name, a rating, a curve or a number of Elo for each training seed.

    Raises:
        ValueError: If the ratings are on different scales, or one is off the end of its scale.

    Examples:
        >>> compare({"mine": [910, 880, 940], "baseline": [700, 760, 730]}).better
        'mine'
    """
    if not isinstance(methods, Mapping) or len(methods) < 2:
        raise ValueError("compare takes a dictionary of two methods or more: ratings by name")
    seeds = {name: _ratings_of(name, ratings) for name, ratings in methods.items()}
    scales = {one.scale for some in seeds.values() for one in some if isinstance(one, ScaleRating)}
    if len(scales) > 1:
        raise ValueError(f"ratings on different scales do not compare: {', '.join(sorted(scales))}")
    elos = {
        name: tuple(finite_number(f"a rating of {name}", getattr(one, "elo", one)) for one in some)
        for name, some in seeds.items()
    }
    pairs = list(combinations(elos, 2))
    return Comparison(elos, tuple(_difference(a, b, elos, 0.05 / len(pairs)) for a, b in pairs))


def _ratings_of(name: str, given: Any) -> list[Any]:
    given = given.values() if isinstance(given, Mapping) else given
    if not isinstance(given, Iterable) or not (seeds := list(given)):
        raise ValueError(f"{name} needs a list of ratings, one for each training seed")
    ratings = [one.final if isinstance(one, Curve) else one for one in seeds]
    for rating in ratings:
        if getattr(rating, "bounded", "both") != "both":
            raise ValueError(f"a seed of {name} is off the end of its scale: {rating}")
    return ratings


def _difference(a: str, b: str, elos: dict[str, tuple[float, ...]], alpha: float) -> Difference:
    from scipy.stats import ttest_ind

    gap = statistics.fmean(elos[a]) - statistics.fmean(elos[b])
    if min(len(elos[a]), len(elos[b])) < FEWEST_SEEDS:
        verdict = f"Too few seeds to compare {a} with {b}: each needs {FEWEST_SEEDS} or more"
        return Difference(a, b, gap, -math.inf, math.inf, None, verdict)
    if len(set(elos[a])) == len(set(elos[b])) == 1:
        raise ValueError(f"the seeds of {a} and of {b} all have one rating, so they are not seeds")
    with warnings.catch_warnings(action="ignore"):  # of a baseline whose ratings are all equal
        low, high = ttest_ind(elos[a], elos[b], equal_var=False).confidence_interval(1 - alpha)
    reach = float(high - low) / 2
    leader, other = (a, b) if gap >= 0 else (b, a)
    lead = f"{abs(gap):.0f} Elo ({abs(gap) - reach:z.0f} to {abs(gap) + reach:.0f})"
    better = leader if abs(gap) > reach else None
    verdict = f"{leader} is better than {other}, by {lead}"
    if better is None:
        verdict = (
            f"No difference larger than about {math.ceil(abs(gap) + reach)} Elo exists between "
            f"{a} and {b}, and the seeds do not tell which is better: {leader} leads by {lead}"
        )
    return Difference(a, b, gap, gap - reach, gap + reach, better, verdict)
