"""Worker processes, each playing one game at a time.

They are plain child processes that exchange pickles over pipes. `multiprocessing` would either run
the caller's script again in each of them, or fork a process that has threads.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, Self, cast

import cloudpickle

from .pool_worker import COMPILING, READY, REFUSED
from .records import GameRecord, Settings
from .schedule import Fixture

# A worker imports from wherever the caller does.
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from jigo.arena.pool_worker import main; main()"
)
# Defaults that keep games repeatable, and keep each worker to one core.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_EXITED = "exited"
_GRACE_SECONDS = 2

_Inbox = queue.SimpleQueue[tuple["_Worker", str, Any]]


class WorkerLost(RuntimeError):
    """A worker's process ended: an agent called `os._exit`, crashed or was killed."""


class Pool:
    def __init__(self) -> None:
        self._inbox: _Inbox = queue.SimpleQueue()
        self._workers: list[_Worker] = []

    def start(self, settings: Settings, jobs: int, on_compile: Callable[[], None]) -> None:
        """Returns once every worker has built the agents. A `ValueError` refuses an agent."""
        # cloudpickle, so that a game defined in a script or a notebook can travel.
        packed = cloudpickle.dumps(settings)
        for _ in range(jobs):
            self._workers.append(_Worker(self._inbox))
        # The first goes alone, so that the others find the kernels compiled.
        for group in (self._workers[:1], self._workers[1:]):
            for worker in group:
                worker.send(packed)
            starting = len(group)
            while starting:
                worker, kind, content = self._receive()
                if kind == REFUSED:
                    raise ValueError(content)
                if kind == COMPILING and worker is self._workers[0]:
                    on_compile()
                starting -= kind == READY

    def play(self, fixtures: Iterable[Fixture]) -> Iterator[GameRecord]:
        """The games, in the order in which they end."""
        waiting = iter(fixtures)
        for worker in self._workers:
            worker.assign(next(waiting, None))
        while any(worker.fixture for worker in self._workers):
            worker, _, record = self._receive()
            worker.assign(next(waiting, None))
            yield record

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.end(_GRACE_SECONDS if error_type is None else 0)

    def _receive(self) -> tuple["_Worker", str, Any]:
        worker, kind, content = self._inbox.get()
        if kind == _EXITED:
            code = worker.end(_GRACE_SECONDS)
            how = f"signal {-code}" if code < 0 else f"exit code {code}"
            game = worker.fixture and " v ".join(worker.fixture.players)
            when = f"in a game of {game}" if game else "outside any game"
            raise WorkerLost(f"a worker process ended ({how}) {when}")
        return worker, kind, content


class _Worker:
    def __init__(self, inbox: _Inbox) -> None:
        self.fixture: Fixture | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ},
            start_new_session=True,  # Ctrl-C is for the caller, which then ends its workers
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._forward_replies, args=(inbox,), daemon=True).start()

    def assign(self, fixture: Fixture | None) -> None:
        self.fixture = fixture
        if fixture is not None:
            self.send(pickle.dumps(fixture))

    def send(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # `_forward_replies` reports a dead worker
            self._requests.write(message)
            self._requests.flush()

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def end(self, grace_seconds: float) -> int:
        try:
            return self._process.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _forward_replies(self, inbox: _Inbox) -> None:
        try:
            with cast(IO[bytes], self._process.stdout) as replies:
                while True:
                    kind, content = pickle.load(replies)
                    inbox.put((self, kind, content))
        except Exception:  # the pipe closed, perhaps in the middle of a message
            inbox.put((self, _EXITED, None))
