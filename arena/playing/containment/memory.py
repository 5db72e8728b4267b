"""The memory that an agent holds, in its own process and in those that it has started."""

import contextlib
import os
import time

import psutil

_SURVEY_SHARE = 0.02  # of the time, as finding the children means reading every process's entry


class MemoryCap:
    """`group` is the id of the process's group, whose leader is not the agent's."""

    def __init__(self, pid: int, group: int | None, mebibytes: int) -> None:
        self._pid, self._group, self._limit = pid, group, mebibytes * 2**20
        self._next_survey = 0.0

    def is_exceeded(self) -> bool:
        own = _resident_bytes(self._pid)
        if own > self._limit or time.monotonic() < self._next_survey:
            return own > self._limit
        started, children = time.thread_time(), self._children()
        # Resident sizes are quick to read, but count again the pages that a fork shares.
        is_over = (
            own + sum(map(_resident_bytes, children)) > self._limit
            and sum(map(_proportional_bytes, {self._pid, *children})) > self._limit
        )
        self._next_survey = time.monotonic() + (time.thread_time() - started) / _SURVEY_SHARE
        return is_over

    def kill_children(self) -> None:
        """Killing the group would miss those that have left it."""
        for pid in self._children():
            with contextlib.suppress(psutil.Error):
                psutil.Process(pid).kill()

    def _children(self) -> set[int]:
        """Descendants may have left the group, and members may have lost their parent."""
        found: set[int] = set()
        with contextlib.suppress(psutil.Error):
            found.update(child.pid for child in psutil.Process(self._pid).children(recursive=True))
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == self._group and pid not in (self._pid, self._group):
                    found.add(pid)
        return found


def _resident_bytes(pid: int) -> int:
    with contextlib.suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def _proportional_bytes(pid: int) -> int:
    """A shared page is divided among the processes that share it. Only Linux reports that."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        return int(process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss)
    return 0
