"""Sixteen float32 numbers as one value in a kernel, with `+`, `-` and `*`.

LLVM splits them over whatever registers the processor has. Only `multiply_add` may be fused and
nothing is reordered, so without it every processor rounds alike. An offset counts the items of a
dense array, and is not checked.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from ...envs.compiling.structs import Array

LANES = 16

_CACHE_LINE = 64  # bytes
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_VECTOR = _VectorType()
register_model(_VectorType)(_VectorModel)


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def repeat(builder: Any, item: Any, count: int) -> Any:
    """For code generators: an LLVM vector of `count` copies."""
    empty = ir.Constant(ir.VectorType(item.type, count), ir.Undefined)
    first = builder.insert_element(empty, item, _INTEGERS.element(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INTEGERS.element, count)(None))


def _address(context: Any, builder: Any, kind: Any, arguments: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        stored = _INTEGERS if array.dtype == types.int32 else _FLOATS
        items = builder.load(_address(context, builder, array, arguments, stored), align=1)
        return builder.sitofp(items, _FLOATS) if stored is _INTEGERS else items

    return _VECTOR(array, types.intp), generate


def _load_one(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        number = builder.load(_address(context, builder, array, arguments, _FLOATS.element))
        return repeat(builder, number, LANES)

    return _VECTOR(array, types.intp), generate


def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        items = arguments[2]
        if array.dtype == types.uint8:
            items = builder.trunc(builder.fptosi(items, _INTEGERS), _BYTES)
        builder.store(items, _address(context, builder, array, arguments, items.type), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, _VECTOR), generate


def _broadcast(_: Any, number: Any) -> Any:
    def generate(__: Any, builder: Any, ___: Any, arguments: Any) -> Any:
        return repeat(builder, arguments[0], LANES)

    return _VECTOR(types.float32), generate


def _lane(_: Any, vector: Any, index: Any) -> Any:
    def generate(__: Any, builder: Any, ___: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float32(_VECTOR, types.intp), generate


def _maximum(_: Any, one: Any, other: Any) -> Any:
    def generate(__: Any, builder: Any, ___: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _VECTOR(_VECTOR, _VECTOR), generate


def _where_positive(_: Any, test: Any, vector: Any) -> Any:
    def generate(__: Any, builder: Any, ___: Any, arguments: Any) -> Any:
        zero = _FLOATS(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[1], zero)

    return _VECTOR(_VECTOR, _VECTOR), generate


def _multiply_add(_: Any, one: Any, other: Any, total: Any) -> Any:
    def generate(__: Any, builder: Any, ___: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), generate


def _define(operation: Any, emit: Any) -> None:
    type_callable(operation)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(operation, _VECTOR, _VECTOR)(lambda _, builder, __, pair: emit(builder, *pair))


load = intrinsic(_load)  # load(array, offset), from float32 or int32
load_one = intrinsic(_load_one)  # load_one(array, offset): that float32 in every lane
store = intrinsic(_store)  # store(array, offset, vector), to float32, or rounded down to uint8
broadcast = intrinsic(_broadcast)  # broadcast(number)
lane = intrinsic(_lane)  # lane(vector, index)
maximum = intrinsic(_maximum)  # maximum(one, other), lane by lane
where_positive = intrinsic(_where_positive)  # where_positive(test, vector), and elsewhere 0
multiply_add = intrinsic(_multiply_add)  # multiply_add(one, other, total)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
