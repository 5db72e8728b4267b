"""Sharing out a run's games among workers, here or on other machines."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from ..runs.schedule import Fixture
from .pool_worker import Played, Ready, Retrace
from .referee import Job
from .worker_process import GRACE_SECONDS, WorkerLost, WorkerProcess

MAX_ATTEMPTS = 4  # at one game
_LARGEST_BATCH = 2048
_WAKE_SECONDS = 0.5  # a Ctrl-C that comes just as a wait begins is heard only when it ends


class Slot(Protocol):
    """A worker that is replaced when it is lost."""

    def submit(self, batch: list[Fixture]) -> Future[Played]:
        """The result may be `WorkerLost`."""


class LocalSlot:
    def __init__(self, job: Job, directory: Path) -> None:
        self._start = functools.partial(WorkerProcess, job, directory)
        self._worker, self._is_lost = self._start(), False
        self._thread = ThreadPoolExecutor(1)

    def prepare(self, on_compile: Callable[[], None] = lambda: None) -> Future[Ready]:
        return self._thread.submit(self._worker.prepare, on_compile)

    def submit(self, batch: list[Fixture]) -> Future[Played]:
        if self._is_lost:
            self._worker, self._is_lost = self._start(), False
        return self._thread.submit(self._play, batch)

    def retrace(self, request: Retrace) -> Future[str | None]:
        return self._thread.submit(self._worker.retrace, request)

    def dismiss(self) -> None:
        self._worker.dismiss()

    def end(self, gently: bool) -> None:
        self._worker.end(GRACE_SECONDS if gently else 0)
        self._thread.shutdown()

    def _play(self, batch: list[Fixture]) -> Played:
        try:
            return self._worker.play(batch)
        except WorkerLost:
            self._is_lost = True
            raise


def play_all(slots: Sequence[Slot], fixtures: Iterable[Fixture]) -> Iterator[Played]:
    """The games, in the order in which they end. Quick games travel in batches."""
    fresh, waiting = iter(fixtures), collections.deque[Fixture]()
    # A worker first answers an empty batch: on a cluster it may never find room to start.
    busy = {slot.submit([]): (slot, list[Fixture]()) for slot in slots}
    idle, finished, batch_size = list[Slot](), list[Played](), 1
    losses = collections.Counter[str]()  # by the game that the worker was to play first
    while True:
        waiting += itertools.islice(fresh, max(batch_size * len(idle) + 1 - len(waiting), 0))
        while idle and waiting:
            slot, batch = (
                idle.pop(),
                [waiting.popleft() for _ in range(min(batch_size, len(waiting)))],
            )
            busy[slot.submit(batch)] = slot, batch
        yield from finished  # only now, so that the workers play while these are saved
        if not waiting and not any(batch for _, batch in busy.values()):
            return
        finished = []
        for future in wait(busy, _WAKE_SECONDS, FIRST_COMPLETED).done:
            slot, batch = busy.pop(future)
            try:
                finished.append(future.result())
            except WorkerLost as error:
                key = batch[0].id if batch else f"start {id(slot)}"
                losses[key] += 1
                if losses[key] == MAX_ATTEMPTS:
                    when = (
                        f"in a game of {' v '.join(batch[0].players)}" if batch else "at its start"
                    )
                    raise WorkerLost(f"{error}, {MAX_ATTEMPTS} times {when}") from None
                done, busy[slot.submit([])] = 0, (slot, [])
            else:
                done = len(finished[-1].records)
                idle.append(slot)
            if batch:
                waiting.extendleft(reversed(batch[done:]))
                batch_size = min(2 * done if done == len(batch) else max(done, 1), _LARGEST_BATCH)
