"""Random numbers inside kernels: SplitMix64, with its state in an array of one integer.

Handing a NumPy `Generator` to a kernel takes longer than a whole tic-tac-toe playout.
"""

import math
from typing import Any

import numpy as np

from .kernels import inlined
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
    """For a hook that is given `rng`: an integer from 0 to `limit` - 1, which is under 2**32.

    Examples:
        >>> int(random_below(np.zeros(1, np.uint64), 6))
        5
    """
    return signed(((_mix(rng) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inlined
def random_fraction(rng: Array) -> float:
    """Strictly between 0 and 1."""
    return (signed(_mix(rng) >> np.uint64(32)) + 0.5) / 2**32


@inlined
def _mix(rng: Array) -> Any:
    rng[0] = bits = np.add(rng[0], _STEP)
    return scramble(bits)


@inlined
def scramble(bits: Any) -> Any:
    """It calls NumPy's functions, since as plain Python the operators warn of overflow."""
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MULTIPLIER)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MULTIPLIER)
    return bits ^ (bits >> np.uint64(31))


@inlined
def random_gamma(rng: Array, shape: float) -> float:
    """Marsaglia and Tsang's method for `shape` + 1, and a power of a fraction to come down."""
    centre = shape + 2 / 3
    while True:
        radius = math.sqrt(-2 * math.log(random_fraction(rng)))
        normal = radius * math.cos(2 * math.pi * random_fraction(rng))
        cube = (1 + normal / math.sqrt(9 * centre)) ** 3
        height = math.log(random_fraction(rng))
        if cube > 0 and height < normal**2 / 2 + centre * (1 - cube + math.log(cube)):
            return float(centre * cube * random_fraction(rng) ** (1 / shape))


@inlined
def chance(rng: Array, percent: int) -> bool:
    return random_below(rng, 100) < percent


@inlined
def shuffle(rng: Array, items: Array, start: int, stop: int) -> None:
    """For a hook that is given `rng`: put `items` from `start` to before `stop` in random order.

    Examples:
        >>> moves = np.arange(5)
        >>> shuffle(np.zeros(1, np.uint64), moves, 0, 3)
        >>> moves[3:].tolist()
        [3, 4]
    """
    for last in range(stop - 1, start, -1):
        other = start + random_below(rng, last - start + 1)
        items[last], items[other] = items[other], items[last]
