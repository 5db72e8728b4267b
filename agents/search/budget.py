"""What a search may spend, and the loop that holds it to that."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ...envs.support.checks import finite_number, whole_number
from .tree import MAX_SIMULATIONS

# advance(wanted, allowed) runs about `wanted` simulations and at most `allowed`, and says how many.
# None at all means that there is nothing left to learn.
Advance = Callable[[int, int], int]

# Python regains control this often, to look at the clock and to hear Ctrl-C.
_CHUNK_SECONDS = 0.002
_CHUNK_GROWTH = 8
# A clock that is not ours says nothing about speed, and fixed chunks make its runs repeatable.
_CHUNK_WITH_OTHER_CLOCK = 16


@dataclass(frozen=True)
class Budget:
    """A search stops at the first of these limits that it meets.

    Attributes:
        simulations: A count, which keeps the search repeatable.
        seconds: By `clock`.
        should_stop: A function, called on the searching thread every few milliseconds.
        clock: A function that gives seconds, in place of the wall clock.

    Raises:
        ValueError: If there is no limit.

    Examples:
        >>> budget = Budget(simulations=50, seconds=60)
        >>> make_agent("mcts").analyse(TicTacToe().new_state(), budget).simulations
        50
    """

    simulations: int | None = None
    seconds: float | None = None
    should_stop: Callable[[], bool] | None = None
    clock: Callable[[], float] | None = None

    def __post_init__(self) -> None:
        if self.simulations is None and self.seconds is None and self.should_stop is None:
            raise ValueError("a budget needs simulations, seconds or should_stop")
        if self.simulations is not None:
            whole_number("simulations", self.simulations, 0, MAX_SIMULATIONS)
        if self.seconds is not None:
            finite_number("seconds", self.seconds, low=0)
        for name, function in (("should_stop", self.should_stop), ("clock", self.clock)):
            if function is not None and not callable(function):
                raise ValueError(f"{name} must be a function, not {function!r}")


class Allowance:
    """A budget whose clock has started."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._clock = budget.clock or time.perf_counter
        self._deadline = math.inf if budget.seconds is None else self._clock() + budget.seconds

    def spend(self, searches: Sequence[Advance]) -> int:
        """Run the searches, each on a thread, until a limit is met. Returns the simulations."""
        limit = self._budget.simulations
        share = MAX_SIMULATIONS // len(searches) if limit is None else int(limit)
        if len(searches) == 1:
            return self._run(searches[0], share, self._is_spent)
        if self._is_spent():
            return 0
        finished = threading.Event()
        with ThreadPoolExecutor(len(searches) - 1) as pool:
            try:
                helpers = [
                    pool.submit(self._run, search, share, finished.is_set)
                    for search in searches[1:]
                ]
                done = self._run(searches[0], share, self._is_spent)
            finally:
                finished.set()
        return done + sum(helper.result() for helper in helpers)

    def _is_spent(self) -> bool:
        should_stop = self._budget.should_stop
        if should_stop is not None and should_stop():
            return True
        return self._deadline < math.inf and self._clock() >= self._deadline

    def _run(self, advance: Advance, limit: int, is_spent: Callable[[], bool]) -> int:
        adapts = self._budget.clock is None
        done, chunk = 0, 1 if adapts else _CHUNK_WITH_OTHER_CLOCK
        in_time = limit  # how many more fit before the deadline: a net's batch can be too long
        while done < limit and not is_spent():
            started = time.perf_counter()
            allowed = min(limit - done, in_time)
            count = advance(min(chunk, allowed), allowed)
            if count == 0:
                break
            done += count
            if adapts:
                now = time.perf_counter()
                rate = count / max(now - started, 1e-6)
                chunk = min(max(1, int(rate * _CHUNK_SECONDS)), _CHUNK_GROWTH * count)
                in_time = int(min(max(1, rate * (self._deadline - now)), limit))
        return done
