"""Where the games are played while the learner works: on other threads, or in other processes."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_local = threading.local()


class _Stopped(Exception):
    """The run was interrupted, so this work is not wanted."""


class Workers:
    """Of the `jobs`, one is the calling thread, which takes what is left once it is free."""

    def __init__(self, jobs: int = 1, remote: Executor | None = None) -> None:
        self.remote_seconds = 0.0  # of CPU time
        self._remote, self._stop = remote, threading.Event()
        self._pool = None
        if jobs > 1:
            self._pool = ThreadPoolExecutor(jobs - 1, "", setattr, (_local, "stop", self._stop))

    def start(
        self, tasks: Sequence[Callable[[], Result]], may_leave: bool = False
    ) -> Iterator[Result]:
        """They begin at once, and their results come in order. `may_leave` is for `remote`."""
        if self._remote is not None and may_leave:
            return self._from_afar([self._remote.submit(_timed, task) for task in tasks])
        futures = [self._pool.submit(task) if self._pool else Future[Result]() for task in tasks]
        return _gather(tasks, futures)

    def close(self) -> None:
        self._stop.set()
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def _from_afar(self, futures: list[Future[Any]]) -> Iterator[Any]:
        for future in futures:
            result, seconds = future.result()
            self.remote_seconds += seconds
            yield result


def check_is_wanted() -> None:
    """A long task calls this often, so that Ctrl-C need not wait for it."""
    if hasattr(_local, "stop") and _local.stop.is_set():
        raise _Stopped


def _gather(tasks: Sequence[Callable[[], Any]], futures: list[Future[Any]]) -> Iterator[Any]:
    taken = {}
    for index, future in enumerate(futures):
        if future.cancel():
            taken[index] = tasks[index]()
        elif future.done():
            future.result()  # an error stops the round at once
    for index, future in enumerate(futures):
        yield taken[index] if index in taken else future.result()


def _timed(task: Callable[[], Result]) -> tuple[Result, float]:
    started = time.thread_time()
    return task(), time.thread_time() - started
