"""Life and death at the end of a game, and the count that a person expects."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...envs.go import Go, GoState
from ...envs.go.notation import move_name
from ...envs.go.rule_sets import RuleSet, chosen_rules
from ...envs.go.state import captures_of
from ...envs.support.checks import true_or_false, whole_number
from ..nets.loading import load_net
from .dead_stones import find_dead
from .regions import Points, Stones, enclosed_area, intended_area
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
        points: Black's and White's before those: their area, or their territory and prisoners.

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
    points: tuple[int, int]


def judge_life(
    state: GoState,
    dead: Iterable[int] | None = None,
    handicap_compensation: bool = True,
    *,
    net: Any = "go",
    rules: str | RuleSet = "chinese",
) -> Life:
    """Find the dead stones of a finished game of Go, and count the board without them.

    The same stones and net get the same judgement, also when turned or with the colours swapped.

    Args:
        state: The last position. Neutral points may be unfilled.
        dead: Points to take as the dead stones, in place of a judgement.
        handicap_compensation: Whether White gets the points that the rules give for a handicap.
        net: One of Jigo's Go nets, as `load_net` takes it.
        rules: "japanese" and "korean" count territory and prisoners. "chinese", "aga" and
            "new_zealand" count area, and so does "tromp_taylor", for which no stone is dead.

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
    rule_set = chosen_rules(rules)
    if dead is None:
        dead = () if rule_set.all_alive else find_dead(stones, load_net(net, "auto")).dead
    removed = _checked_stones(stones, dead)
    living = stones.without(removed)
    area = enclosed_area(living) if rule_set.all_alive else intended_area(living)
    seki = frozenset() if rule_set.all_alive else stones_in_seki(living)
    black, white = len(area.black), len(area.white)
    if rule_set.counts_territory:
        area = _territory(living, area, seki)
        black, white = (
            captured + len(area.of(colour) - living.of(colour)) + len(removed & stones.of(-colour))
            for colour, captured in zip((1, -1), captures_of(state), strict=True)
        )
    compensation = rule_set.compensation(state) if compensates else 0
    score = black - white - state.game.komi - compensation
    statuses = tuple(sorted(removed)), tuple(sorted(seki))
    return Life(*statuses, area.to_array(), compensation, score, (black, white))


def compile_judgement() -> None:
    """Judge a board that needs every part, so that no one has to wait for one later."""
    state = Go(3).new_state()
    state.set_up(black=[1, 3, 4], white=[8])
    judge_life(state)


def stones_of(state: GoState) -> Stones:
    if not isinstance(state, GoState):
        raise ValueError(f"only Go has dead stones, not {type(state).__name__}")
    return Stones.from_array(state.board)


def _territory(living: Stones, area: Stones, seki: Points) -> Stones:
    """`area` without the eyes of groups in seki, or a point at which a chain in atari connects."""
    liberties = (living.liberties(min(one)) for side in (1, -1) for one in living.chains(side))
    forced = (last for last in liberties if len(last) == 1)
    groups = (group for colour in (1, -1) for group in area.chains(colour) if group & seki)
    return area.without(frozenset().union(*groups, *forced) & living.of(0))


def _checked_stones(stones: Stones, actions: Iterable[int]) -> Points:
    last = stones.size**2 - 1
    points = frozenset(whole_number("a dead stone", action, 0, last) for action in actions)
    if empty := points & stones.of(0):
        raise ValueError(f"{move_name(min(empty), stones.size)} cannot be dead: it holds no stone")
    return points
