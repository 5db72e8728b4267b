"""The transposition table: bounds on the results of positions that have been searched.

A hash only finds an entry. The entry holds the position's whole identity, which must be equal.
"""

import numpy as np

from ...envs.compiling.kernels import inlined_kernel
from ...envs.compiling.structs import Array

WAYS = 4  # entries that a position may take
_FIRST_ENTRIES = 2**13
# A tag is a hash, but for its last bits: the logarithm of the work, then each bound plus 1.
_HASH_SHIFT, _WORK_SHIFT = 10, 4
_WORD = 2**63 - 1


class Table:
    """It doubles as it fills, so that a quick search pays for no more than it uses."""

    def __init__(self, words: int, most_bytes: float) -> None:
        self.most_entries = 1 << max(int(most_bytes / 8 / (1 + words)).bit_length() - 1, 2)
        self.tags = np.zeros(min(_FIRST_ENTRIES, self.most_entries), np.int64)
        self.identities = np.zeros((len(self.tags), words), np.int64)

    def make_room(self, entries: int) -> None:
        while (size := len(self.tags)) < min(entries, self.most_entries):
            for array in (self.tags, self.identities):
                array.resize((2 * size, *array.shape[1:]), refcheck=False)
                array[size:] = array[:size]
            is_upper = (self.tags[:size] & size << _HASH_SHIFT).astype(np.bool_)
            self.tags[:size] *= ~is_upper
            self.tags[size:] *= is_upper


@inlined_kernel
def hash_of(identity: Array) -> int:
    mixed = 0
    for index in range(len(identity)):
        mixed = (mixed + identity[index]) * 0x2545F4914F6CDD1D & _WORD
        mixed ^= mixed >> 31
    return (mixed * 0x2545F4914F6CDD1D & _WORD) >> 24


@inlined_kernel
def look_up(tags: Array, identities: Array, identity: Array, hashed: int) -> tuple[int, int]:
    """The least and the most that the first player gets."""
    slot = _find(tags, identities, identity, hashed)
    return (-1, 1) if slot < 0 else ((tags[slot] >> 2 & 3) - 1, (tags[slot] & 3) - 1)


@inlined_kernel
def store(
    tags: Array, identities: Array, identity: Array, hashed: int, low: int, high: int, work: int
) -> None:
    """It takes the place of the entry that was the least work."""
    slot = _find(tags, identities, identity, hashed)
    if slot >= 0:
        low, high = max(low, (tags[slot] >> 2 & 3) - 1), min(high, (tags[slot] & 3) - 1)
    else:
        first = slot = hashed & len(tags) - WAYS
        for other in range(first + 1, first + WAYS):
            if tags[other] & 2**_HASH_SHIFT - 1 < tags[slot] & 2**_HASH_SHIFT - 1:
                slot = other
        for index in range(len(identity)):
            identities[slot, index] = identity[index]
    rank = 1
    while work >> rank:
        rank += 1
    tags[slot] = hashed << _HASH_SHIFT | rank << _WORK_SHIFT | low + 1 << 2 | high + 1


@inlined_kernel
def _find(tags: Array, identities: Array, identity: Array, hashed: int) -> int:
    first = hashed & len(tags) - WAYS
    for slot in range(first, first + WAYS):
        if tags[slot] and tags[slot] >> _HASH_SHIFT == hashed:
            difference = 0
            for index in range(len(identity)):
                difference |= identities[slot, index] ^ identity[index]
            if not difference:
                return slot
    return -1
