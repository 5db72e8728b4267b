"""Random numbers inside kernels: SplitMix64, with its state in an array of one integer.

Handing a NumPy `Generator` to a kernel takes longer than a whole tic-tac-toe playout.
"""

from typing import Any

import numpy as np

from .kernels import inlined, kernel
from .structs import Array, signed

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


def new_rng(seed: int | None) -> Array:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


def next_seed(rng: Array) -> int:
    """From Python: a seed for another generator, different at every call."""
    rng += _STEP
    return int(rng[0])


@inlined
def random_below(rng: Array, limit: int) -> int:
    """An integer from 0 to `limit` - 1."""
    return scale(_mix(rng) >> np.uint64(32), limit)


@inlined
def random_fraction(rng: Array) -> float:
    """Strictly between 0 and 1."""
    return (signed(_mix(rng) >> np.uint64(32)) + 0.5) / 2**32


@inlined
def scale(fraction: Any, limit: int) -> int:
    """From 32 random bits to an integer below `limit`."""
    return signed((np.uint64(fraction) * np.uint64(limit)) >> np.uint64(32))


@kernel
def fill_with_bits(rng: Array, words: Array) -> None:
    start = rng[0]  # no word depends on the last, so this loop vectorises
    for index in range(len(words)):
        words[index] = _scramble(start + np.uint64(index + 1) * _STEP)
    rng[0] = start + np.uint64(len(words)) * _STEP


@inlined
def _mix(rng: Array) -> Any:
    rng[0] += _STEP
    return _scramble(rng[0])


@inlined
def _scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    return (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER


@inlined
def chance(rng: Array, percent: int) -> bool:
    return random_below(rng, 100) < percent


@inlined
def shuffle(rng: Array, items: Array, start: int, stop: int) -> None:
    for last in range(stop - 1, start, -1):
        other = start + random_below(rng, last - start + 1)
        items[last], items[other] = items[other], items[last]
