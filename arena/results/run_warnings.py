"""What a reader should know before quoting a run's numbers."""

from collections.abc import Iterator
from typing import Any

from ..runs.settings import Settings
from ..stats.ratings import Rating
from .pair_counts import PairCounts

FEW_DISTINCT = 0.5  # a share of the games
_NAMES_SHOWN, _RANKS_SHOWN = 5, 10
_OPEN_RATINGS = {
    "below": "only from below",
    "above": "only from above",
    "neither": "from neither side",
}


def about_ratings(ratings: dict[str, Rating], anchor: str) -> Iterator[str]:
    for side, finding in _OPEN_RATINGS.items():
        if names := [name for name, rating in ratings.items() if rating.bounded == side]:
            listed = ", ".join(names[:_NAMES_SHOWN])
            if others := names[_NAMES_SHOWN:]:
                listed += f" and {len(others):,} more"
            yield (
                f"The games bound the Elo of {listed} {finding}, because clean sweeps lie between "
                f"{'them' if names[1:] else 'it'} and the anchor, {anchor}. "
                "Play more games, add agents of a strength in between, or choose another --anchor"
            )


def about_gauntlet(settings: Settings, counts: PairCounts, anchor: str) -> Iterator[str]:
    first, *others = settings.agents
    if not settings.gauntlet or anchor == first or len(others) == 1:
        return
    if (pair := counts.pair(others.index(anchor))).games:
        yield (
            f"In this gauntlet every rating rests on the one match of {first} against {anchor}, "
            f"in which it scored {pair.score:.1f}%; its other games do not move its rating. "
            "To compare agents, put each on a scale with `python -m arena rate`"
        )


def about_repeats(counts: PairCounts) -> Iterator[str]:
    if pairs := counts.repetitive(FEW_DISTINCT):
        some = f"{pairs:,} of {len(counts):,} pairs" if len(counts) > 1 else "this pair"
        yield f"In {some}, half the games or more are repeats: try --openings"


def about_fit(fit: dict[str, Any] | None) -> Iterator[str]:
    if fit is None or fit["fits"]:
        return
    sign = "{a} scored {score:.0f}% against {b}, where the ratings foretell {expected:.0f}%"
    sign = sign.format(**fit["worst_pair"])
    if cycle := fit["cycle"]:
        sign = (
            f"there is a cycle, as {cycle[0]} beats {', which beats '.join([*cycle[1:], cycle[0]])}"
        )
    chance = f"p = {fit['p_value']:.3f}" if fit["p_value"] >= 0.001 else "p < 0.001"
    ranks = [
        f"{one['name']} {one['score']:.0f}%"
        + f" (weight {one['weight']:.2f})" * (one["weight"] > 0)
        for one in fit["nash"][:_RANKS_SHOWN]
    ]
    yield (
        f"One Elo rating for each agent does not fit these results ({chance}): {sign}. "
        f"The Nash ranking, by score against the equilibrium, is {', '.join(ranks)}"
        + " and so on"
        * (len(fit["nash"]) > _RANKS_SHOWN)
    )
