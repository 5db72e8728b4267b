"""Life and death at the end of a game, and the count that a person expects."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs.go import GoState
from ...envs.go.notation import move_name
from ...envs.go.state import Move, steps_of
from ...envs.support.checks import true_or_false, whole_number
from ..nets.loading import load_net
from .dead_stones import find_dead
from .regions import Points, Stones, intended_area
from .seki import stones_in_seki


@dataclass(frozen=True, eq=False)
class Life:
    """What `judge_life` found.

    Attributes:
        dead: The points of the dead stones, as actions, in order.
        seki: Those of the stones that live in seki.
        area: Shape (size, size), int8: 1 for Black, -1 for White, 0 for neutral.
        compensation: White's points for Black's handicap stones.
        score: Black's lead in points, after the komi and the compensation.

    Examples:
        >>> state = Go(5, komi=0.5).new_state()
        >>> state.set_up(black=[6, 18], to_play=1)
        >>> life = judge_life(state, dead=[])
        >>> life.compensation, life.score
        (2, 22.5)
    """

    dead: tuple[int, ...]
    seki: tuple[int, ...]
    area: NDArray[np.int8]
    compensation: int
    score: float


def judge_life(
    state: GoState,
    dead: Iterable[int] | None = None,
    handicap_compensation: bool = True,
    *,
    net: Any = "go",
) -> Life:
    """Find the dead stones of a finished game of Go, and count the board by area without them.

    The same stones and net always get the same judgement.

    Args:
        state: The last position. Neutral points may be unfilled.
        dead: Points to take as the dead stones, in place of a judgement.
        handicap_compensation: Whether White gets a point for each handicap stone.
        net: One of Jigo's Go nets, as `load_net` takes it.

    Raises:
        ValueError: If the game is not Go, or a point in `dead` is empty.

    Examples:
        >>> state = Go(5, komi=0.5).new_state()
        >>> state.set_up(black=[2, 7, 10, 11, 12, 13, 14, 17, 22], white=[0])
        >>> judge_life(state).dead, judge_life(state).score
        ((0,), 24.5)
    """
    stones = stones_of(state)
    compensates = true_or_false("handicap_compensation", handicap_compensation)
    if dead is None:
        dead = find_dead(stones, load_net(net, "auto")).dead
    removed = _checked_stones(stones, dead)
    living = stones.without(removed)
    area = intended_area(living).to_array()
    compensation = handicap_of(state) if compensates else 0
    score = int(area.sum()) - state.game.komi - compensation
    seki = stones_in_seki(living)
    return Life(tuple(sorted(removed)), tuple(sorted(seki)), area, compensation, score)


def stones_of(state: GoState) -> Stones:
    if not isinstance(state, GoState):
        raise ValueError(f"only Go has dead stones, not {type(state).__name__}")
    return Stones.from_array(state.board)


def handicap_of(state: GoState) -> int:
    """Black's stones before White's first turn, whether set up or played. One is no handicap."""
    black: set[int] = set()
    for step in steps_of(state):
        if isinstance(step, Move):
            if step.player == 1:
                break
            black |= {step.action} - {state.game.board_size**2}
        elif step.white:
            return 0  # a problem, or a game taken up in the middle
        else:
            black = black - set(step.empty) | set(step.black)
    return len(black) if len(black) > 1 else 0


def _checked_stones(stones: Stones, actions: Iterable[int]) -> Points:
    last = stones.size**2 - 1
    points = frozenset(whole_number("a dead stone", action, 0, last) for action in actions)
    if empty := points & stones.of(0):
        raise ValueError(f"{move_name(min(empty), stones.size)} cannot be dead: it holds no stone")
    return points
