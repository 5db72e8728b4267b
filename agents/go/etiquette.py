"""When to pass against a person, who expects dead stones to come off without being captured."""

from typing import Any

from ...envs.go import GoState
from .life import find_dead, judge_life, stones_of
from .regions import Points, Stones, enclosed_area

_SECURE = 0.2  # the least expected ownership of a point that is counted


def should_pass(state: GoState, *, net: Any = "go") -> bool:
    """Whether the game is settled for the side to move, once the dead stones are taken off."""
    stones = stones_of(state)
    if not (stones.black and stones.white) and len(state.moves) < stones.size:
        return False
    dead, owners = find_dead(stones, net)
    living = stones.without(dead)
    area = enclosed_area(living)
    signs = area.to_array().ravel()
    if ((owners.mean(0) * signs)[signs != 0] < _SECURE).any():
        return False
    neutral, colour = area.of(0), 1 - 2 * state.to_play
    is_answer = state.moves[-1:] == [stones.size**2]
    if is_answer and abs(judge_life(state, dead).score) > 2 * len(neutral):
        return True
    return not _can_gain(living, neutral, colour, state)


def _can_gain(living: Stones, neutral: Points, colour: int, state: GoState) -> bool:
    mask = state.legal_mask()
    for point in neutral:
        trial = living.adding([point], colour)
        if (
            mask[point]
            and len(trial.around(trial.flood(point, trial.of(colour))) & trial.of(0)) > 1
        ):
            return True
    return False
