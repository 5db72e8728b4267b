"""Seki: chains that live because neither side can fill the liberties that they share."""

from .benson import safe_stones
from .capture_search import SURE_EYES
from .orientations import StandIn
from .regions import Points, Stones, enclosed_area, intended_area

_MOST_SHARED = 6  # neutral points side by side. A wider space has yet to be played


def stones_in_seki(living: Stones) -> Points:
    """`living` is a board whose dead stones have been taken off."""
    stand_in = StandIn(living)
    return stand_in.original_points(_in_seki(stand_in.stones))


def _in_seki(living: Stones) -> Points:
    area = enclosed_area(living)
    narrow = [region for region in area.chains(0) if len(region) <= _MOST_SHARED]
    filled, neutral = _fill_neutral_points(living, area.of(0))
    intended = intended_area(living)
    black, white = (_weak_groups(living, intended, colour) for colour in (1, -1))
    touched = (living.around(frozenset().union(*groups)) for groups in (black, white))
    shared = [
        point
        for point in neutral.intersection(frozenset().union(*narrow), *touched)
        if all(len(filled.adding([point], colour).liberties(point)) < 2 for colour in (1, -1))
    ]
    in_seki = (group for group in black + white if group & living.around(shared))
    return frozenset().union(*in_seki) - living.of(0)


def _weak_groups(living: Stones, area: Stones, colour: int) -> list[Points]:
    """Those without two eyes. A group is the chains that its eyes link, with those eyes."""
    eyes = living.split(area.of(colour) & living.of(0))
    wide = [eye for eye in eyes if len(eye) >= SURE_EYES]
    safe = safe_stones(living, living.of(colour), eyes, wide)
    return [group for group in area.chains(colour) if not group & safe]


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
