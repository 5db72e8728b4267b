"""The positions of an audit, and their solutions. Neither depends on the agent."""

import collections
import contextlib
import os
import random
from collections.abc import Callable, Iterable
from typing import Any

from ...agents import Solution
from ...agents.matches import check_length
from ...agents.solver.solution import Watch, solve_with
from ...agents.solver.solver import Solver, identity_of
from ...envs import Game, State
from ...envs.game import legal_actions, replay
from ...envs.support.checks import whole_number
from ..runs.openings import choose_openings
from ..runs.schedule import derive_seed

MOST_POSITIONS = 100_000
_RECENT, _MOST_FAILURES = 10, 8


def is_listed(source: Any) -> bool:
    return isinstance(source, Iterable | os.PathLike)


def choose_positions(game: Game, source: Any, seed: int) -> list[State]:
    """From a number to draw, a file, or lists of moves."""
    if is_listed(source):
        lines: Any = choose_openings(game, source, what="position")
    else:
        count = whole_number("the number of positions", source, 1, MOST_POSITIONS)
        lines = (_drawn(game, derive_seed(seed, "position", number)) for number in range(count))
    return [replay(game, moves) for moves in lines]


def solutions_of(
    solver: Solver, states: list[State], effort: int, tries_all: bool, advance: Callable[[], None]
) -> list[Solution | None]:
    """None for one that is too hard. Unless it `tries_all`, so are those before a run of such."""
    found: dict[object, Solution | None] = {}
    failures = collections.deque[bool](maxlen=_RECENT)
    for state in sorted(states, key=lambda one: -len(one.moves)):
        is_worth_trying = tries_all or sum(failures) < _MOST_FAILURES
        if (identity := identity_of(state)) not in found and is_worth_trying:
            found[identity] = None
            with contextlib.suppress(TimeoutError, MemoryError):
                found[identity] = solve_with(solver, state, Watch(most_work=solver.work + effort))
            failures.append(found[identity] is None)
        advance()
    return [found.get(identity_of(state)) for state in states]


def _drawn(game: Game, seed: int) -> list[int]:
    """A random game, up to any of its moves. Each position has its own, so they are independent."""
    draws, state, moves = random.Random(seed), game.new_state(), list[int]()
    while state.outcome is None:
        check_length(game, moves)
        legal = legal_actions(state)
        moves.append(legal[int(draws.random() * len(legal))])  # `choice` may change with Python
        state.play(moves[-1])
    return moves[: int(draws.random() * len(moves))]
