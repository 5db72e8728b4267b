"""A net's answers by position, so that a position met again costs no call."""

from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined
from ...envs.compiling.structs import Array, signed
from ...envs.hooks import NO_KEY

VALUE, LEAD, LOGITS = range(3)  # the columns of an answer; the logits are the right way up


class Cache(NamedTuple):
    """A key has one slot, and takes it from whichever key was there."""

    keys: Array  # (slots,) int64. An empty slot has NO_KEY
    answers: Array  # (slots, LOGITS + actions) float32


def new_cache(slots: int, actions: int) -> Cache:
    return Cache(np.zeros(slots, np.int64), np.empty((slots, LOGITS + actions), np.float32))


def slots_within(size: int, actions: int) -> int:
    """`size` is in bytes."""
    return size // (8 + 4 * (LOGITS + actions))


@inlined
def slot_of(cache: Cache, key: int) -> int:
    """-1 if the position is not to be remembered."""
    if key == NO_KEY or len(cache.keys) == 0:
        return -1
    bits = np.uint64(np.int64(key))  # NumPy wraps its own negative integers, but not Python's
    return signed(bits % np.uint64(len(cache.keys)))
