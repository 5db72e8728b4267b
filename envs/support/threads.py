"""Sharing a batch's rows among threads."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

from .checks import whole_number

MAX_THREADS = 256


def split(count: int, threads: int) -> list[tuple[int, int]]:
    """The first row of each thread's part, and the row after its last."""
    parts = min(whole_number("threads", threads, 1, MAX_THREADS), count)
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def share_out(work: Callable[..., Any], parts: Sequence[Sequence[Any]], *common: Any) -> list[Any]:
    """The answers of `work(*common, *part)`. No thread works on after it returns or raises."""
    if len(parts) == 1:
        return [work(*common, *parts[0])]
    calls = [_pool(os.getpid()).submit(work, *common, *part) for part in parts[1:]]
    try:
        own = work(*common, *parts[0])
    finally:
        wait(calls)
    return [own, *(call.result() for call in calls)]


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork's child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS)
