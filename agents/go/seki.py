"""Seki: chains that live because neither side can fill the liberties that they share."""

from .regions import Points, Stones, enclosed_area


def stones_in_seki(living: Stones) -> Points:
    """`living` is a board whose dead stones have been taken off."""
    area = enclosed_area(living)
    filled, neutral = _fill_neutral_points(living, area.of(0))
    shared = [
        point
        for point in neutral
        if all(len(filled.adding([point], colour).liberties(point)) < 2 for colour in (1, -1))
    ]
    # A group is all the chains that its eyes link.
    groups = (group for colour in (1, -1) for group in area.chains(colour))
    in_seki = frozenset().union(*(group for group in groups if group & living.around(shared)))
    return in_seki - living.of(0)


def _fill_neutral_points(stones: Stones, neutral: Points) -> tuple[Stones, Points]:
    """Fill those that put no chain in atari. Returns the board, and the points that are left."""
    for point in sorted(neutral):
        for colour in (1, -1):
            trial = stones.adding([point], colour)
            enemies = trial.around([point]) & trial.of(-colour)
            if all(len(trial.liberties(stone)) >= 2 for stone in (point, *enemies)):
                stones = trial
                break
    return stones, neutral & stones.of(0)
