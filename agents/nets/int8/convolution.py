"""The 3x3 convolution in integers, as generated LLVM code.

A tile is a stretch of one row, whose sums stay in registers. Each activation is loaded once for
the three points that it reaches, and nothing is multiplied for points off the board.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ....envs.compiling.structs import Array
from ..vectors import LANES, repeat
from .paths import QUAD, Path

QUADS = LANES // QUAD  # in a group of channels
_TAP_BYTES = LANES * QUAD  # the weights from one quad to one group, at one of the nine taps
_ROW_BYTES = QUADS * 3 * _TAP_BYTES  # from one group to another, at a row of taps
_WIDEST_TILE = 10  # with three weights and an activation, that fills AVX2's sixteen registers


class _Shape(NamedTuple):
    width: int
    has_left: bool  # the row goes on to that side
    has_right: bool


def _shapes_of_a_row(width: int) -> list[_Shape]:
    if width <= _WIDEST_TILE:
        return [_Shape(width, False, False)]
    inner = [_Shape(_WIDEST_TILE, True, True)] * ((width - 1) // _WIDEST_TILE - 1)
    rest = width - _WIDEST_TILE * len(inner)
    return [_Shape(rest - rest // 2, False, True), *inner, _Shape(rest // 2, True, False)]


_SHAPES = sorted({one for n in range(1, 3 * _WIDEST_TILE) for one in _shapes_of_a_row(n)})


def tiles_of(rows: int, width: int) -> Array:
    """For each tile: its shape, its first point, the width, and the range of its rows of taps."""
    tiles, point = [], 0
    for row in range(rows):
        for shape in _shapes_of_a_row(width):
            tiles.append((_SHAPES.index(shape), point, width, row == 0, 3 - (row == rows - 1)))
            point += shape.width
    return np.array(tiles, np.intp)


def _convolve(_: Any, path: Any, tiles: Any, activations: Any, weights: Any, sums: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, *arrays = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[1:], arguments[1:], strict=True)
        )
        count, length = cgutils.unpack_tuple(builder, table.shape)
        with cgutils.for_range(builder, count) as loop:
            entry = builder.gep(table.data, [builder.mul(loop.index, length)])
            which, *place = (builder.load(builder.gep(entry, [count.type(n)])) for n in range(5))
            done = builder.append_basic_block()
            switch = builder.switch(which, done)
            for number, shape in enumerate(_SHAPES):
                builder.position_at_end(case := builder.append_basic_block())
                switch.add_case(number, case)
                _emit_tile(builder, path.instance_class, shape, *arrays, *place)
                builder.branch(done)
            builder.position_at_end(done)
        return context.get_dummy_value()

    return types.void(path, tiles, activations, weights, sums), generate


# convolve(path, tiles, activations, weights, sums), in kernels: one group of output channels.
# `activations` is (groups, points, LANES) uint8, and `sums` is (points, LANES) int32. `weights` is
# (3 rows, groups, QUADS, 3 columns, LANES, QUAD) int8.
convolve = intrinsic(_convolve)


def _emit_tile(
    builder: Any,
    path: type[Path],
    tile: _Shape,
    activations: Any,
    weights: Any,
    sums: Any,
    point: Any,
    width: Any,
    first: Any,
    stop: Any,
) -> None:
    """For the tile that starts at `point`, over the rows of taps from `first` to before `stop`."""
    number, add, times = point.type, builder.add, builder.mul
    groups, points, _ = cgutils.unpack_tuple(builder, activations.shape)
    zero = ir.VectorType(ir.IntType(32), path.lanes)(None)
    totals = [cgutils.alloca_once(builder, zero.type) for _ in range(tile.width * path.chains)]

    def address(array: Any, index: Any, stride: int) -> Any:
        data = builder.bitcast(array.data, cgutils.voidptr_t)
        return builder.gep(data, [times(index, number(stride))])

    with cgutils.for_range_slice(builder, number(0), number(LANES), number(path.lanes)) as (
        lane,
        _,
    ):
        for total in totals:
            builder.store(zero, total)
        with (
            cgutils.for_range_slice(builder, first, stop, number(1)) as (row, _),
            cgutils.for_range_slice(builder, number(0), groups, number(1)) as (group, _),
        ):
            source = add(point, times(builder.sub(row, number(1)), width))
            inputs = address(activations, add(times(group, points), source), LANES)
            taps = address(weights, add(times(row, groups), group), _ROW_BYTES)
            taps = builder.gep(taps, [times(lane, number(QUAD))])
            _emit_products(builder, path, tile, inputs, taps, totals)
        target = address(sums, add(times(point, number(LANES)), lane), 4)
        for column in range(tile.width):
            total = functools.reduce(add, map(builder.load, totals[column :: tile.width]))
            builder.store(total, _at(builder, target, column * LANES * 4, zero.type), align=1)


def _emit_products(
    builder: Any, path: type[Path], tile: _Shape, inputs: Any, taps: Any, totals: list[Any]
) -> None:
    """Add what one group of input channels gives through one row of taps."""
    vector = ir.VectorType(ir.IntType(8), QUAD * path.lanes)
    partials = [path.begin(builder.load(total)) for total in totals]
    for quad in range(QUADS):
        weights = [
            builder.load(_at(builder, taps, (3 * quad + tap) * _TAP_BYTES, vector), align=1)
            for tap in range(3)
        ]
        for source in range(-tile.has_left, tile.width + tile.has_right):
            place = _at(builder, inputs, source * LANES + quad * QUAD, ir.IntType(32))
            four = builder.bitcast(repeat(builder, builder.load(place), path.lanes), vector)
            for tap, weight in enumerate(weights):
                if 0 <= (column := source + 1 - tap) < tile.width:
                    at = quad % path.chains * tile.width + column
                    partials[at] = path.multiply_add(builder, partials[at], four, weight)
    for total, partial in zip(totals, partials, strict=True):
        builder.store(path.finish(builder, builder.load(total), partial), total)


def _at(builder: Any, start: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(start, [cgutils.intp_t(offset)]), kind.as_pointer())
