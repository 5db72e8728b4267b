"""A convolution's weights as bytes, without examples to calibrate on.

It is all done in integers, so that every processor finds the same bytes.
"""

import numpy as np

from ....envs.compiling.structs import Array
from .convolution import QUADS

LARGEST_ACTIVATION = 127
LARGEST_WEIGHT = 127
# The weights that share a 16-bit sum add up to no more than this, in either sign.
LARGEST_LOAD = np.iinfo(np.int16).max // LARGEST_ACTIVATION

_ONE = 2**20  # in fixed point
_FINE = 2**10  # a step is a whole number of these parts of the fixed point's last place


def round_filters(filters: Array) -> tuple[Array, Array]:
    """From (outputs, 3, 3, inputs) floats to int8 of that shape, and each output's step."""
    peaks = np.maximum(abs(filters).max((1, 2, 3)), 1e-30)
    exact = np.rint(filters / peaks[:, None, None, None] * _ONE).astype(np.int64)
    steps = _FINE * np.maximum(_loads(exact) // LARGEST_LOAD, _ONE // (LARGEST_WEIGHT - 1))
    rounded, unsettled = np.empty_like(exact), np.arange(len(exact))
    while len(unsettled):  # rounding up can take a load just past the limit
        fixed = exact[unsettled] * (_FINE * _ONE) // steps[unsettled, None, None, None]
        rounded[unsettled] = _round_keeping_sums(fixed)
        unsettled = unsettled[_loads(rounded[unsettled]) > LARGEST_LOAD]
        steps[unsettled] += steps[unsettled] // 64
    return rounded.astype(np.int8), steps * peaks / (_FINE * _ONE)


def _loads(filters: Array) -> Array:
    """A 16-bit sum takes a row of three taps, and one pair from each quad of a group."""
    lanes = filters.reshape(len(filters), 3, 3, -1, QUADS, 2, 2)
    sums = [(sign * lanes).clip(0).sum((2, 4, 6)) for sign in (1, -1)]
    loads: Array = np.max(sums, (0, 2, 3, 4))
    return loads


def _round_keeping_sums(fixed: Array) -> Array:
    """Activations are positive and alike at nearby points, so errors that do not cancel add up."""
    by_input = fixed.reshape(len(fixed), 9, -1).swapaxes(1, 2)
    input_sums = by_input.sum(2)
    input_shares = _apportion(input_sums, (input_sums.sum(1) + _ONE // 2) // _ONE)
    return _apportion(by_input, input_shares).swapaxes(1, 2).reshape(fixed.shape)


def _apportion(fixed: Array, totals: Array) -> Array:
    """Whole numbers that add up to `totals` along the last axis, by the largest remainder."""
    floors, remainders = np.divmod(fixed, _ONE)
    ranks = (-remainders).argsort(kind="stable").argsort()
    shares: Array = floors + (ranks < (totals - floors.sum(-1))[..., None])
    return shares
