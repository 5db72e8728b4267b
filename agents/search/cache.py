"""A net's answers by position, so that a position met again costs no call."""

from typing import Any, NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.rng import scramble
from ...envs.compiling.structs import Array, signed
from ...envs.hooks import NO_KEY, Hooks
from ..nets.views import Inputs, write_input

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
def slot_of(keys: Array, key: int) -> int:
    """-1 if the position is not to be remembered."""
    if key == NO_KEY or len(keys) == 0:
        return -1
    bits = np.uint64(np.int64(key))  # NumPy wraps its own negative integers, but not Python's
    return signed(bits % np.uint64(len(keys)))


@inlined
def key_and_input(
    rules: Hooks, position: Any, keys: Array, inputs: Inputs, row: int, history: Array, scratch: Any
) -> int:
    """The game's key, or else a hash of its planes. The input is written unless that is cached."""
    key = signed(rules.key(position) if len(keys) else NO_KEY)
    if key == NO_KEY or keys[slot_of(keys, key)] != key:
        write_input(rules, position, inputs, row, history, scratch)
    return _hash(inputs.bits) if key == NO_KEY and len(keys) and len(inputs.planes) else key


@kernel
def _hash(words: Array) -> int:
    total = np.uint64(1)
    for index in range(len(words)):
        word = np.uint64(index) << np.uint64(32) | np.uint64(words[index])
        total = np.add(total, scramble(word))
    return signed(total >> np.uint64(1))
