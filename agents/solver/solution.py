"""`solve`: the exact value of a position, and the moves that keep it."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...envs import State
from ...envs.binding import symmetries_of
from ...envs.game import legal_actions, replay, reward
from ...envs.state import follows_its_rules
from ...envs.support.checks import finite_number, true_or_false
from .solver import DEFAULT_MEMORY, Solver, identity_of

_FIRST_REPORT, _REPORT_EVERY = 5, 30  # seconds


@dataclass(frozen=True)
class Solution:
    """What `solve` found.

    Attributes:
        value: With best play, for the side to move: 1, 0 or -1.
        actions: Every move that keeps that value, in order.

    Examples:
        >>> solve(Hex(size=2).new_state())
        Solution(value=1, actions=[1, 2])
    """

    value: int
    actions: list[int]


def solve(
    state: State,
    *,
    seconds: float | None = None,
    memory: float = DEFAULT_MEMORY,
    progress: bool = True,
) -> Solution:
    """Search a position of any game to the end.

    Args:
        state: It is left as it was. A finished game has its result, and no actions.
        seconds: The longest that it may search, after compiling. By default, there is no limit.
        memory: The most that it may take, in MB.
        progress: Whether a search that outlasts five seconds reports to stderr.

    Raises:
        TimeoutError: If `seconds` are too few.
        MemoryError: If `memory` is too little.
        ValueError: If play can go on for ever.

    Examples:
        >>> state = TicTacToe().new_state()
        >>> state.play(0)
        >>> solve(state)
        Solution(value=0, actions=[4])
    """
    watch = Watch(seconds, true_or_false("progress", progress))
    solver = Solver(state, finite_number("memory", memory, low=0.01))
    return solve_with(solver, state, watch)


class Watch:
    """It ends a search that takes too long, and reports on one. The first call starts its clock."""

    def __init__(
        self, seconds: float | None = None, reports: bool = False, most_work: float = math.inf
    ) -> None:
        self._most_work = most_work  # a limit that is the same on every machine
        self._seconds = math.inf if seconds is None else finite_number("seconds", seconds, low=0)
        self._next_report = _FIRST_REPORT if reports else math.inf
        self._started: float | None = None
        self.task = ""

    def __call__(self, work: int) -> None:
        if work >= self._most_work:
            raise TimeoutError("it is too hard to solve")
        self._started = self._started or time.monotonic()
        if (spent := time.monotonic() - self._started) >= self._seconds:
            raise TimeoutError(f"it is not solved in {self._seconds:g} seconds{self.task}")
        if spent >= self._next_report:
            self._next_report = spent + min(spent, _REPORT_EVERY)
            print(f"Solving: {work:,} moves in {spent:.0f} seconds{self.task}", file=sys.stderr)


def solve_with(solver: Solver, state: State, watch: Watch) -> Solution:
    if state.outcome is not None:
        return Solution(int(reward(state.outcome, state.to_play)), [])
    legal = legal_actions(state)
    for value in (1, 0):
        if actions := list(moves_that_reach(solver, state, legal, value, watch)):
            return Solution(value, actions)
    return Solution(-1, legal)


def moves_that_reach(
    solver: Solver, state: State, actions: list[int], value: int, watch: Watch
) -> Iterator[int]:
    """Those of the `actions` that get the mover `value` or more."""
    known, images = dict[int, bool](), list(_symmetries_that_keep(state))
    for number, action in enumerate(actions, 1):
        watch.task = f", trying move {number} of {len(actions)} for a {'win' if value else 'draw'}"
        if action not in known:
            known[action] = solver.reaches(state, action, value, watch)
            known |= {image[action]: known[action] for image in images}
        if known[action]:
            yield action


def move_values(solver: Solver, state: State, watch: Watch) -> dict[int, int]:
    """What each legal move gets the mover."""
    values = dict.fromkeys(actions := legal_actions(state), -1)
    for value in (0, 1):
        actions = list(moves_that_reach(solver, state, actions, value, watch))
        values |= dict.fromkeys(actions, value)
    return values


def _symmetries_that_keep(state: State) -> Iterable[list[int]]:
    """Where each takes the actions. Further on, few positions meet their own images."""
    if not follows_its_rules(state) or (state._prepared.has_history and state.moves):
        return
    for symmetry in symmetries_of(state.game):
        image = [int(action) for action in symmetry.actions]
        turned = replay(state.game, [image[action] for action in state.moves])
        if identity_of(turned) == identity_of(state):
            yield image
