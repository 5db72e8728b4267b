"""Go as a person expects it: handicap, passing once it is settled, and a count without the dead.

The terminal and the browser share this. Tournaments count every stone as alive, and use none of it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...envs.go import GoState
from ...envs.go.handicap import fixed_handicap
from ...envs.go.state import replay_steps, steps_of, territory
from ...envs.support.checks import whole_number
from .. import judge_life
from .life import handicap_of, stones_of


@dataclass(frozen=True)
class Count:
    dead: tuple[int, ...]
    area: list[int]  # by action: 1 for Black, -1 for White, 0 for neither
    black: int
    white: int
    compensation: int  # White's, for the handicap
    score: float  # Black's lead


def place_handicap(state: GoState, stones: int) -> None:
    """On the usual points, after which White moves first. 0 is an even game."""
    size = state.game.board_size
    if whole_number("the handicap", stones, 0):
        points = fixed_handicap(size, stones)
        if points is None:
            most = max((n for n in range(2, 10) if fixed_handicap(size, n)), default=0)
            allowed = f"2 to {most} stones" if most else "none"
            raise ValueError(f"the handicap is {stones}, and a {size}x{size} board takes {allowed}")
        state.set_up(points, to_play=1)


def with_compensation(state: GoState) -> GoState:
    """A copy with White's compensation in its komi, so that an agent plays for the true count."""
    stones = handicap_of(state)
    if not stones:
        return state.copy()
    return replay_steps(replace(state.game, komi=state.game.komi + stones), steps_of(state))


def count(state: GoState, dead: Iterable[int] | None = None, all_alive: bool = False) -> Count:
    """Without `dead`, or else the stones judged dead. `all_alive` is the arena's way."""
    if all_alive:
        area = territory(state).ravel().tolist()
        return Count((), area, area.count(1), area.count(-1), 0, state.score())
    life = judge_life(state, dead)
    area = life.area.ravel().tolist()
    return Count(life.dead, area, area.count(1), area.count(-1), life.compensation, life.score)


def toggled(state: GoState, dead: Iterable[int], action: int) -> set[int]:
    """`dead`, with the chain at `action` changed from alive to dead, or back."""
    stones, marked = stones_of(state), set(dead)
    for own in (stones.black, stones.white):
        if action in own:
            chain = stones.flood(action, own)
            return marked - chain if action in marked else marked | chain
    raise ValueError("there is no stone on that point")
