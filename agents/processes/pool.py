"""Calling functions in other processes of this machine."""

import contextlib
import os
import pickle
import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from ..users.loading import locate
from ..users.sending import Parcel
from .children import has_posix
from .piped import PipedProcess, ProcessEnded, take_standard_streams


class ProcessPool(ThreadPoolExecutor):
    """Each thread waits for one process, which starts when it is first needed."""

    def __init__(self, processes: int) -> None:
        super().__init__(processes)
        self._all, self._idle = list[PipedProcess](), queue.LifoQueue[PipedProcess]()
        self._lock, self._is_shut = threading.Lock(), False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return super().submit(self._call, Parcel((function, arguments)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Calls that are under way are lost."""
        with self._lock:
            self._is_shut = True
        for process in self._all:
            process.kill()
        super().shutdown(wait, cancel_futures=True)

    def _call(self, parcel: Parcel) -> Any:
        with self._lock:
            if self._is_shut:
                raise CancelledError
            if self._idle.empty():
                self._all.append(PipedProcess(serve))
                self._idle.put(self._all[-1])
            process = self._idle.get()
        try:
            return process.ask(parcel)
        except ProcessEnded as how:
            raise RuntimeError(f"a worker's process ended ({how}): try fewer jobs") from None
        finally:
            self._idle.put(process)


def serve() -> None:
    requests, replies = take_standard_streams()
    if has_posix():
        os.nice(10)  # the caller's own work cannot be shared out, so it comes first
    with contextlib.suppress(BrokenPipeError):
        while requests.peek(1):  # type: ignore[attr-defined]
            try:
                function, arguments = pickle.load(requests)
                reply: object = Parcel(function(*arguments))
            except Exception as error:
                reply = ValueError(str(error) if type(error) is ValueError else locate(error))
            pickle.dump(reply, replies)
            replies.flush()
