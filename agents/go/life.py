"""Life and death at the end of a game, and the count that a person expects."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs.checks import true_or_false, whole_number
from ...envs.go import GoState
from ...envs.go.notation import move_name
from ...envs.go.state import Move, steps_of
from ..nets.loading import load_net
from .dead_stones import find_dead
from .regions import Points, Stones, intended_area
from .seki import stones_in_seki


@dataclass(frozen=True, eq=False)
class Life:
    dead: tuple[int, ...]  # actions, in order
    seki: tuple[int, ...]  # the stones that live in seki
    area: NDArray[np.int8]  # (size, size): 1 for Black, -1 for White, 0 for neutral
    compensation: int  # White's points for Black's handicap stones
    score: float  # Black's lead, after the komi and the compensation


def judge_life(
    state: GoState,
    dead: Iterable[int] | None = None,
    handicap_compensation: bool = True,
    *,
    net: Any = "go",
) -> Life:
    """Find the dead stones, or take `dead` as given, and count the board by area without them.

    With `handicap_compensation`, White gets a point for each handicap stone, as in Chinese rules.
    `net` is whatever `load_net` takes. The same stones and net always get the same judgement.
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
