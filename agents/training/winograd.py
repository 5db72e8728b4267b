"""The 3x3 convolution and its gradient on a CPU, by Winograd's F(3x3, 3x3).

A board is cut into tiles of 3x3 points, each of which reads 5x5. After a linear transform of both
sides a tile takes 25 products for a pair of channels, and not 81. The gradient of the filters is
such a convolution too, with each tile of the outputs' gradient as the filter.

Boards are (n, rows, columns, channels), and the channels are a multiple of `LANES`.
"""

import threading
from typing import Any

import numpy as np
import torch

from ...envs.compiling.kernels import inlined, kernel, subroutine
from ...envs.compiling.structs import Array
from ..nets.int8.paths import Vnni, available_paths
from ..nets.vectors import LANES, aligned, broadcast, load, load_one, multiply_add, store

_ROWS = 6  # of a product that are summed at once: twelve of AVX2's sixteen registers
# With AVX-512, twice as many sums fit, and none then waits for its last addition.
_HAS_WIDE_REGISTERS = Vnni in map(type, available_paths())
_TILES = 4 * _ROWS  # that are transformed at once, and stay in the processor's cache

# A polynomial's values at 0, 1, -1, 2 and infinity, and the divisors of Lagrange's formula there.
_EVALUATION = np.array([[1, 0, 0], [1, 1, 1], [1, -1, 1], [1, 2, 4], [0, 0, 1]])
_DIVIDED = _EVALUATION / np.array([2, -2, -6, 6, 1])[:, None]
_FILTER_TRANSFORM = np.kron(_DIVIDED, _DIVIDED).astype(np.float32)  # (25, 9)

_local = threading.local()


def convolve(boards: Array, filters: Array, results: Array) -> None:
    """`filters` is (3, 3, inputs, outputs)."""
    inputs, outputs = filters.shape[2:]
    transformed, _, *space = _workspace(inputs, outputs)
    _transform_filters(np.ascontiguousarray(filters).reshape(9, -1), transformed.reshape(25, -1))
    _convolve(boards, transformed, results, *space)


def filter_gradient(boards: Array, gradients: Array) -> Array:
    """Shape (3, 3, inputs, outputs), from the gradient of the results."""
    inputs, outputs = boards.shape[-1], gradients.shape[-1]
    _, sums, *space = _workspace(inputs, outputs)
    sums[:] = 0
    _correlate(boards, gradients, sums, *space)
    found = torch.from_numpy(_FILTER_TRANSFORM.T) @ torch.from_numpy(sums.reshape(25, -1))
    return found.numpy().reshape(3, 3, -1, outputs)[:, :, :inputs]


def _workspace(inputs: int, outputs: int) -> list[Array]:
    """Filters, their gradients, tiles of both sides, and one half-transformed tile."""
    spaces: dict[Any, list[Array]] = vars(_local)
    if (inputs, outputs) not in spaces:
        # The spare tile keeps the 25 planes from sharing cache sets, and rows of padding in bounds.
        shapes = [(inputs, outputs), (-(-inputs // _ROWS) * _ROWS, outputs)]
        shapes += [(_TILES + 1, inputs), (_TILES + 1, outputs), (1, LANES)]
        spaces[inputs, outputs] = [aligned((25, *shape), "f") for shape in shapes]
    return spaces[inputs, outputs]


@kernel
def _transform_filters(filters: Array, transformed: Array) -> None:
    length = filters.shape[1]
    for plane in range(25):
        for at in range(0, length, LANES):
            total = broadcast(0)
            for tap in range(9):
                share = broadcast(_FILTER_TRANSFORM[plane, tap])
                total = multiply_add(share, load(filters, tap * length + at), total)
            store(transformed, plane * length + at, total)


@kernel
def _convolve(
    boards: Array, filters: Array, results: Array, tiles: Array, products: Array, halfway: Array
) -> None:
    inputs, total = boards.shape[-1], _count_tiles(boards)
    for first in range(0, total, _TILES):
        count = min(_TILES, total - first)
        for slot in range(count):
            _transform_input(boards, first + slot, tiles, slot, halfway)
        for plane in range(25):
            for row in range(0, count, _ROWS):
                left, right = tiles[plane, row], filters[plane]
                _multiply(left, inputs, 1, right, inputs, products[plane, row], False)
        for slot in range(count):
            _transform_output(products, slot, results, first + slot, halfway)


@kernel
def _correlate(
    boards: Array, gradients: Array, sums: Array, tiles: Array, others: Array, halfway: Array
) -> None:
    inputs, total = boards.shape[-1], _count_tiles(boards)
    for first in range(0, total, _TILES):
        count = min(_TILES, total - first)
        for slot in range(count):
            _transform_input(boards, first + slot, tiles, slot, halfway)
            _transform_gradient(gradients, first + slot, others, slot, halfway)
        for plane in range(25):
            for row in range(0, inputs, _ROWS):
                left, right = tiles[plane, 0, row:], others[plane]
                _multiply(left, 1, inputs, right, count, sums[plane, row], True)


@inlined
def _multiply(
    left: Array, down: int, across: int, right: Array, depth: int, target: Array, adds: bool
) -> None:
    """Six rows of a matrix product. `left` and `target` only mark where their first rows start."""
    width = right.shape[1]
    paired = width // (2 * LANES) * 2 * LANES * _HAS_WIDE_REGISTERS
    for at in range(0, paired, 2 * LANES):
        a = b = c = d = e = f = g = h = i = j = k = m = broadcast(0)
        for step in range(depth):
            pair = load(right, step * width + at), load(right, step * width + at + LANES)
            start = step * across
            a, g = _multiply_pair(load_one(left, start), pair, a, g)
            b, h = _multiply_pair(load_one(left, start + down), pair, b, h)
            c, i = _multiply_pair(load_one(left, start + 2 * down), pair, c, i)
            d, j = _multiply_pair(load_one(left, start + 3 * down), pair, d, j)
            e, k = _multiply_pair(load_one(left, start + 4 * down), pair, e, k)
            f, m = _multiply_pair(load_one(left, start + 5 * down), pair, f, m)
        _store_rows(target, at, width, (a, b, c, d, e, f), adds)
        _store_rows(target, at + LANES, width, (g, h, i, j, k, m), adds)
    for at in range(paired, width, LANES):
        a = b = c = d = e = f = broadcast(0)
        for step in range(depth):
            row, start = load(right, step * width + at), step * across
            a = multiply_add(load_one(left, start), row, a)
            b = multiply_add(load_one(left, start + down), row, b)
            c = multiply_add(load_one(left, start + 2 * down), row, c)
            d = multiply_add(load_one(left, start + 3 * down), row, d)
            e = multiply_add(load_one(left, start + 4 * down), row, e)
            f = multiply_add(load_one(left, start + 5 * down), row, f)
        _store_rows(target, at, width, (a, b, c, d, e, f), adds)


@inlined
def _multiply_pair(factor: Any, pair: Any, one: Any, other: Any) -> Any:
    return multiply_add(factor, pair[0], one), multiply_add(factor, pair[1], other)


@inlined
def _store_rows(target: Array, at: int, stride: int, vectors: Any, adds: bool) -> None:
    for index in range(len(vectors)):
        place, vector = at + index * stride, vectors[index]
        store(target, place, vector + load(target, place) if adds else vector)


@inlined
def _count_tiles(boards: Array) -> int:
    return len(boards) * ((int(boards.shape[1]) + 2) // 3) * ((int(boards.shape[2]) + 2) // 3)


@inlined
def _locate(boards: Array, tile: int) -> tuple[Array, int, int]:
    """The tile's board, and its first row and column there."""
    down, across = (boards.shape[1] + 2) // 3, (boards.shape[2] + 2) // 3
    return boards[tile // (down * across)], tile // across % down * 3, tile % across * 3


@inlined
def _read(board: Array, row: int, column: int, channel: int) -> Any:
    rows, width, channels = board.shape
    is_on_board = (0 <= row < rows) and (0 <= column < width)
    return load(board, (row * width + column) * channels + channel) if is_on_board else broadcast(0)


@inlined
def _gather(source: Array, at: int, stride: int) -> Any:
    near = load(source, at), load(source, at + stride), load(source, at + 2 * stride)
    return near[0], near[1], near[2], load(source, at + 3 * stride), load(source, at + 4 * stride)


@inlined
def _scatter(target: Array, at: int, stride: int, five: Any) -> None:
    for index in range(5):
        store(target, at + index * stride, five[index])


@subroutine
def _transform_input(boards: Array, tile: int, tiles: Array, slot: int, halfway: Array) -> None:
    (board, top, left), plane, channels = _locate(boards, tile), tiles[0].size, tiles.shape[2]
    for channel in range(0, channels, LANES):
        for row in range(5):
            y = top + row - 1
            a, b = _read(board, y, left - 1, channel), _read(board, y, left, channel)
            c, d = _read(board, y, left + 1, channel), _read(board, y, left + 2, channel)
            line = _spread_five((a, b, c, d, _read(board, y, left + 3, channel)))
            _scatter(halfway, 5 * row * LANES, LANES, line)
        for column in range(5):
            line = _spread_five(_gather(halfway, column * LANES, 5 * LANES))
            _scatter(tiles, column * plane + slot * channels + channel, 5 * plane, line)


@inlined
def _transform_gradient(boards: Array, tile: int, tiles: Array, slot: int, halfway: Array) -> None:
    (board, top, left), plane, channels = _locate(boards, tile), tiles[0].size, tiles.shape[2]
    for channel in range(0, channels, LANES):
        for row in range(3):
            a, b = (
                _read(board, top + row, left, channel),
                _read(board, top + row, left + 1, channel),
            )
            line = _evaluate(a, b, _read(board, top + row, left + 2, channel))
            _scatter(halfway, 5 * row * LANES, LANES, line)
        for column in range(5):
            a, b, c, _, _ = _gather(halfway, column * LANES, 5 * LANES)
            _scatter(
                tiles, column * plane + slot * channels + channel, 5 * plane, _evaluate(a, b, c)
            )


@inlined
def _transform_output(tiles: Array, slot: int, boards: Array, tile: int, halfway: Array) -> None:
    (board, top, left), plane, channels = _locate(boards, tile), tiles[0].size, tiles.shape[2]
    rows, width, _ = board.shape
    for channel in range(0, channels, LANES):
        for column in range(5):
            line = _collect(_gather(tiles, column * plane + slot * channels + channel, 5 * plane))
            _store_rows(halfway, column * LANES, 5 * LANES, line, False)
        for row in range(min(3, rows - top)):
            line = _collect(_gather(halfway, 5 * row * LANES, LANES))
            for column in range(3):
                if left + column < width:
                    at = ((top + row) * width + left + column) * channels + channel
                    store(board, at, line[column])


@inlined
def _spread_five(five: Any) -> Any:
    a, b, c, d, e = five
    odd, rise = d - b, d - c
    drop, fall = a - c, b - c
    return drop + drop + odd, rise - b - b, rise + fall + fall, odd, e - c - odd - odd


@inlined
def _evaluate(a: Any, b: Any, c: Any) -> Any:
    """`_EVALUATION` times three numbers."""
    even, doubled = a + c, b + c + c
    return a, even + b, even - b, a + doubled + doubled, c


@inlined
def _collect(five: Any) -> Any:
    """The transpose of `_EVALUATION` times five numbers."""
    a, b, c, d, e = five
    even, twice = b + c, d + d
    return a + even + d, b - c + twice, even + twice + twice + e
