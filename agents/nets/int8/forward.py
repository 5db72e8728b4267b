"""The residual net as one kernel, a position at a time.

The trunk stays in float32. Before each convolution its input becomes bytes, on a scale that this
position's own largest activation sets. The stem and the heads are cheap, and count the komi, so
they stay in float32 too. A layer of activations is (groups, points, LANES).
"""

from typing import Any, NamedTuple

import numpy as np

from ....envs.compiling.kernels import inlined, kernel, subroutine
from ....envs.compiling.structs import Array, unsigned
from ..vectors import LANES, aligned, broadcast, lane, load, load_one, maximum, store
from .convolution import convolve, tiles_of
from .paths import Path
from .rounding import LARGEST_ACTIVATION
from .weights import (
    HEAD_CHANNELS,
    HEAD_WIDTH,
    HIDDEN,
    LEAD,
    LOGIT,
    OWNERSHIP,
    PASS,
    REFERENCE_SIZE,
    VALUE,
    Weights,
)

SMALLEST_PEAK = np.float32(1e-6)  # a layer may be all zero


class Workspace(NamedTuple):
    tiles: Array
    margined: Array  # ((size + 2) ** 2, channels): the stem's sums, with a ring around the board
    cells: Array  # (points,): where in `margined` a plane's inputs other than zero lie
    levels: Array  # (points,): those inputs
    plane_sums: Array
    trunk: Array
    inner: Array
    rounded: Array  # uint8
    sums: Array  # (points, LANES) int32
    means: Array  # what a dense layer is given
    dense: Array  # (2, width): what dense layers give


class Outputs(NamedTuple):
    values: Array  # (n,)
    leads: Array  # (n,)
    logits: Array  # (n, points), or (n, points + 1) in a game with a pass
    ownership: Array  # (n, points)


def new_workspace(weights: Weights, size: int) -> Workspace:
    channels = len(weights.stem_biases)
    layer = channels // LANES, size * size, LANES
    return Workspace(
        tiles_of(size),
        aligned(((size + 2) ** 2, channels), "f"),
        np.empty(size * size, np.intp),
        np.empty(size * size, "f"),
        np.empty(len(weights.stem), "f"),
        aligned(layer, "f"),
        aligned(layer, "f"),
        aligned(layer, np.uint8),
        aligned(layer[1:], np.int32),
        aligned((max(channels, len(weights.hidden)),), "f"),
        aligned((2, max(channels, HIDDEN)), "f"),
    )


@kernel
def forward(
    path: Path, weights: Weights, space: Workspace, planes: Array, outputs: Outputs
) -> None:
    """`planes` is (n, planes, size, size) float32."""
    for position in range(len(planes)):
        peak = _stem(weights, space, planes[position])
        for layer in range(len(weights.filters)):
            is_second = layer % 2 == 1  # of its block
            source, target = (space.inner, space.trunk) if is_second else (space.trunk, space.inner)
            _round(source, peak, space.rounded)
            biases = weights.biases[layer]
            if not is_second and weights.pooling[layer // 2] >= 0:
                _pool(source, space.means)
                _dense(space.means, weights.overviews[weights.pooling[layer // 2]], space.dense[0])
                biases = space.dense[0]
            step, peak = peak / np.float32(LARGEST_ACTIVATION), SMALLEST_PEAK
            for group in range(len(target)):
                # Numba would generate this large code again for each helper in between.
                convolve(
                    path, space.tiles, space.rounded, weights.filters[layer, group], space.sums
                )
                steps = load(weights.steps[layer], group * LANES) * broadcast(step)
                bias = load(biases, group * LANES)
                peak = max(peak, _activate(space.sums, steps, bias, target[group], is_second))
        _heads(weights, space, planes.shape[-1], outputs, position)


@inlined
def _stem(weights: Weights, space: Workspace, planes: Array) -> np.float32:
    """Most inputs are zero, so each of the others is spread to its neighbours. Returns the peak."""
    margined, size = space.margined, planes.shape[-1]
    stride, channels = size + 2, margined.shape[1]
    for cell in range(len(margined)):
        for channel in range(0, channels, LANES):
            store(margined, cell * channels + channel, load(weights.stem_biases, channel))
    for plane in range(len(planes)):
        count = _list_inputs(planes[plane], space)
        space.plane_sums[plane] = 0
        for index in range(count):
            space.plane_sums[plane] += space.levels[index]
        for channel in range(0, channels, LANES):
            for row in range(3):
                first = (9 * plane + 3 * row) * channels + channel
                left, middle = load(weights.stem, first), load(weights.stem, first + channels)
                right = load(weights.stem, first + 2 * channels)
                for index in range(unsigned(count)):
                    at = space.cells[index] + channel - row * stride * channels
                    level = load_one(space.levels, index)
                    for weight in (left, middle, right):
                        store(margined, at, load(margined, at) + level * weight)
                        at -= channels
    peaks = zero = broadcast(0)
    at = 0
    for channel in range(0, channels, LANES):
        for row in range(1, size + 1):
            for cell in range(row * stride + 1, row * stride + 1 + size):
                active = maximum(load(margined, cell * channels + channel), zero)
                store(space.trunk, at, active)
                peaks, at = maximum(active, peaks), at + LANES
    return _highest(peaks)


@inlined
def _list_inputs(plane: Array, space: Workspace) -> int:
    """Without a branch, as nobody can foresee which of them are zero."""
    size, count = len(plane), 0
    for row in range(size):
        for column in range(size):
            level, at = plane[unsigned(row), unsigned(column)], unsigned(count)
            space.cells[at] = ((row + 2) * (size + 2) + column + 2) * space.margined.shape[1]
            space.levels[at] = level
            count += level != 0
    return count


@inlined
def _round(layer: Array, peak: np.float32, rounded: Array) -> None:
    gain, half = broadcast(np.float32(LARGEST_ACTIVATION) / peak), broadcast(0.5)
    for at in range(0, layer.size, LANES):
        store(rounded, at, load(layer, at) * gain + half)


@inlined
def _activate(sums: Array, steps: Any, biases: Any, results: Array, adds: bool) -> np.float32:
    """The ReLU of a group's sums, with `results` added first if `adds`. Returns the peak."""
    peaks = zero = broadcast(0)
    for at in range(0, results.size, LANES):
        total = load(sums, at) * steps + biases
        active = maximum(total + load(results, at) if adds else total, zero)
        store(results, at, active)
        peaks = maximum(active, peaks)
    return _highest(peaks)


@inlined
def _heads(weights: Weights, space: Workspace, size: int, outputs: Outputs, position: int) -> None:
    trunk, head, summary = space.trunk, weights.head, space.means
    points = trunk.shape[1]
    low_sums = high_sums = zero = broadcast(0)
    area = np.float32(0)
    for first in range(0, points, 2):  # two at a time, as one point's sums wait for each other
        second = min(first + 1, points - 1)
        low = next_low = load(head, head.size - HEAD_WIDTH)
        high = next_high = load(head, head.size - LANES)
        for group in range(len(trunk)):
            for index in range(LANES):
                at = (group * LANES + index) * HEAD_WIDTH
                lows, highs = load(head, at), load(head, at + LANES)
                level = load_one(trunk, (group * points + first) * LANES + index)
                low, high = low + level * lows, high + level * highs
                level = load_one(trunk, (group * points + second) * LANES + index)
                next_low, next_high = next_low + level * lows, next_high + level * highs
        for point in range(first, second + 1):
            low_sums, high_sums = low_sums + maximum(low, zero), high_sums + maximum(high, zero)
            outputs.logits[position, point] = lane(high, LOGIT - LANES)
            outputs.ownership[position, point] = lane(high, OWNERSHIP - LANES)
            low, high = next_low, next_high
    for point in range(points):
        outputs.ownership[position, point] = tanh(outputs.ownership[position, point])
        area += outputs.ownership[position, point]

    store(summary, 0, low_sums)
    store(summary, LANES, high_sums)
    for index in range(HEAD_CHANNELS):
        summary[index] /= points
        summary[HEAD_CHANNELS + index] = summary[index] * (size / REFERENCE_SIZE - 1)
    summary[2 * HEAD_CHANNELS] = area / size
    for plane in range(len(space.plane_sums)):
        summary[2 * HEAD_CHANNELS + 1 + plane] = space.plane_sums[plane] / points
    hidden, scalars = space.dense[0], space.dense[1]
    _dense(summary, weights.hidden, hidden)
    for at in range(0, HIDDEN, LANES):
        store(hidden, at, maximum(load(hidden, at), zero))
    _dense(hidden, weights.scalars, scalars)
    outputs.values[position], outputs.leads[position] = tanh(scalars[VALUE]), tanh(scalars[LEAD])
    if outputs.logits.shape[1] > points:
        outputs.logits[position, points] = scalars[PASS]


@inlined
def _pool(layer: Array, means: Array) -> None:
    groups, points, _ = layer.shape
    for group in range(groups):
        total = broadcast(0)
        for point in range(points):
            total = total + load(layer, (group * points + point) * LANES)
        store(means, group * LANES, total * broadcast(1 / points))


@subroutine
def _dense(inputs: Array, matrix: Array, results: Array) -> None:
    count, width = len(matrix) - 1, matrix.shape[1]
    for at in range(0, width, LANES):
        total = load(matrix, count * width + at)
        for index in range(count):
            total = total + broadcast(inputs[index]) * load(matrix, index * width + at)
        store(results, at, total)


@inlined
def _highest(peaks: Any) -> np.float32:
    highest = SMALLEST_PEAK
    for index in range(LANES):
        highest = max(highest, lane(peaks, index))
    return highest


@inlined
def tanh(number: float) -> float:
    """Lambert's continued fraction, good to 1e-4. The system's tanh differs between machines."""
    x = min(max(np.float64(number), -4.97), 4.97)
    square = x * x
    above = 135135 + square * (17325 + square * (378 + square))
    return x * above / (135135 + square * (62370 + square * (3150 + square * 28)))
