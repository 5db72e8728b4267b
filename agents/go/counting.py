"""What the terminal and the browser share: placing a handicap, and marking the dead."""

from collections.abc import Iterable

from ...envs.go import GoState
from ...envs.go.handicap import fixed_handicap
from ...envs.support.checks import whole_number
from .life import stones_of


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


def toggled(state: GoState, dead: Iterable[int], action: int) -> set[int]:
    """`dead`, with the chain at `action` changed from alive to dead, or back."""
    stones, marked = stones_of(state), set(dead)
    for own in (stones.black, stones.white):
        if action in own:
            chain = stones.flood(action, own)
            return marked - chain if action in marked else marked | chain
    raise ValueError("there is no stone on that point")
