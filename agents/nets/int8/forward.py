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
    margined: Array  # (points, channels): the stem's sums, with a ring around the board
    cells: Array  # (points,): where in `margined` a plane's inputs other than zero lie
    levels: Array  # (points,): those inputs
    plane_sums: Array
    trunk: Array
    inner: Array
    rounded: Array  # uint8
    sums: Array  # (points, LANES) int32
    means: Array  # what a dense layer is given
    dense: Array  # (2, width): what dense layers give
    scores: Array  # of each role at each point, then of each pass, and a zero


class Outputs(NamedTuple):
    values: Array  # (n,)
    leads: Array  # (n,)
    logits: Array  # (n, actions)
    ownership: Array  # (n, points)


def new_workspace(weights: Weights, rows: int, columns: int) -> Workspace:
    channels, points = len(weights.stem_biases), rows * columns
    layer = channels // LANES, points, LANES
    widest = max(one.shape[1] for one in (weights.scalars, weights.other_roles, weights.policy))
    return Workspace(
        tiles_of(rows, columns),
        aligned(((rows + 2) * (columns + 2), channels), "f"),
        np.empty(points, np.intp),
        np.empty(points, "f"),
        np.empty(len(weights.stem), "f"),
        aligned(layer, "f"),
        aligned(layer, "f"),
        aligned(layer, np.uint8),
        aligned(layer[1:], np.int32),
        aligned((max(channels, len(weights.hidden)),), "f"),
        aligned((2, max(channels, HIDDEN, widest)), "f"),
        np.zeros(weights.roles * points + weights.passes + 1, "f"),
    )


@kernel
def forward(
    path: Path, weights: Weights, space: Workspace, planes: Array, outputs: Outputs
) -> None:
    """`planes` is (n, planes, rows, columns) float32."""
    for position in range(len(planes)):
        peak = _stem(weights, space, planes[position])
        for layer in range(len(weights.filters)):
            is_second = layer % 2 == 1  # of its block
            source, target = (space.inner, space.trunk) if is_second else (space.trunk, space.inner)
            _round(source, peak, space.rounded)
            biases = weights.biases[layer]
            if weights.pooling[layer] >= 0:
                _pool(source, space.means)
                _dense(space.means, weights.overviews[weights.pooling[layer]], space.dense[0])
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
        _heads(weights, space, (planes.shape[2] + planes.shape[3]) / 2, outputs, position)
        _policy(weights, space, outputs.logits[position])


@inlined
def _stem(weights: Weights, space: Workspace, planes: Array) -> np.float32:
    """Most inputs are zero, so each of the others is spread to its neighbours. Returns the peak."""
    margined, (_, rows, columns) = space.margined, planes.shape
    stride, channels = columns + 2, margined.shape[1]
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
        for row in range(rows):
            for column in range(columns):
                total = load(margined, ((row + 1) * stride + column + 1) * channels + channel)
                if len(weights.embedding):
                    place = (row * columns + column) * channels + channel
                    total = total + load(weights.embedding, place)
                active = maximum(total, zero)
                store(space.trunk, at, active)
                peaks, at = maximum(active, peaks), at + LANES
    return _highest(peaks)


@inlined
def _list_inputs(plane: Array, space: Workspace) -> int:
    """Without a branch, as nobody can foresee which of them are zero."""
    (rows, columns), count = plane.shape, 0
    for row in range(rows):
        for column in range(columns):
            level, at = plane[unsigned(row), unsigned(column)], unsigned(count)
            space.cells[at] = ((row + 2) * (columns + 2) + column + 2) * space.margined.shape[1]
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
def _heads(
    weights: Weights, space: Workspace, size: float, outputs: Outputs, position: int
) -> None:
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
            space.scores[point] = lane(high, LOGIT - LANES)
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
    summary[2 * HEAD_CHANNELS] = area / (points / size)
    for plane in range(len(space.plane_sums)):
        summary[2 * HEAD_CHANNELS + 1 + plane] = space.plane_sums[plane] / points
    hidden, scalars = space.dense[0], space.dense[1]
    _dense(summary, weights.hidden, hidden)
    for at in range(0, HIDDEN, LANES):
        store(hidden, at, maximum(load(hidden, at), zero))
    _dense(hidden, weights.scalars, scalars)
    outputs.values[position], outputs.leads[position] = tanh(scalars[VALUE]), tanh(scalars[LEAD])
    for index in range(weights.passes):
        space.scores[weights.roles * points + index] = scalars[PASS + index]


@inlined
def _policy(weights: Weights, space: Workspace, logits: Array) -> None:
    trunk, scores, found = space.trunk, space.scores, space.dense[0]
    groups, points, _ = trunk.shape
    for point in range(points if weights.roles > 1 else 0):
        for group in range(groups):
            store(space.means, group * LANES, load(trunk, (group * points + point) * LANES))
        _dense(space.means, weights.other_roles, found)
        for role in range(1, weights.roles):
            scores[role * points + point] = found[role - 1]
    if weights.dense_actions:
        _dense(scores, weights.policy, found)
        scores = found
    for action in range(len(logits)):
        logits[action] = 0 if len(weights.terms) else scores[action]
        for term in range(weights.terms.shape[1]):
            logits[action] += scores[unsigned(weights.terms[action, term])]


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
