"""Sharing out a run's games among referees, here or on other machines."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from ..runs.schedule import Fixture
from .referee import Played
from .referee_process import RefereeLost

MAX_ATTEMPTS = 4  # at one game
_LARGEST_BATCH = 2048
_WAKE_SECONDS = 0.5  # a Ctrl-C that comes just as a wait begins is heard only when it ends


class AnyReferee(Protocol):
    def submit(self, batch: list[Fixture]) -> Future[Played]:
        """The result may be `RefereeLost`, and then the next call starts another."""


def play_all(referees: Sequence[AnyReferee], fixtures: Iterable[Fixture]) -> Iterator[Played]:
    """The games, in the order in which they end. Quick games travel in batches."""
    fresh, waiting = iter(fixtures), collections.deque[Fixture]()
    # A referee first answers an empty batch: on a cluster it may never find room to start.
    busy = {referee.submit([]): (referee, list[Fixture]()) for referee in referees}
    idle, finished, batch_size = list[AnyReferee](), list[Played](), 1
    losses = collections.Counter[str]()  # by the game that the referee was to play first
    while True:
        errors = [played.error for played in finished if played.error]
        waiting += itertools.islice(fresh, max(batch_size * len(idle) + 1 - len(waiting), 0))
        while idle and waiting and not errors:
            referee = idle.pop()
            batch = [waiting.popleft() for _ in range(min(batch_size, len(waiting)))]
            busy[referee.submit(batch)] = referee, batch
        yield from finished  # only now, so that the referees play while these are saved
        if errors:
            raise errors[0]
        if not waiting and not any(batch for _, batch in busy.values()):
            return
        finished = []
        for future in wait(busy, _WAKE_SECONDS, FIRST_COMPLETED).done:
            referee, batch = busy.pop(future)
            try:
                finished.append(future.result())
            except RefereeLost as error:
                key = batch[0].id if batch else f"start {id(referee)}"
                when = f"in a game of {' v '.join(batch[0].players)}" if batch else "at its start"
                losses[key] += 1
                if losses[key] == MAX_ATTEMPTS:
                    raise RefereeLost(f"{error}, {MAX_ATTEMPTS} times {when}") from None
                done, busy[referee.submit([])] = 0, (referee, [])
            else:
                done = len(finished[-1].records)
                idle.append(referee)
            if batch:
                waiting.extendleft(reversed(batch[done:]))
                batch_size = min(2 * done if done == len(batch) else max(done, 1), _LARGEST_BATCH)
