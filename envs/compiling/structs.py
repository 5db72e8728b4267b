"""C-like structs for kernels, declared as classes and stored as NumPy records.

A kernel reads a record's fields by name, at fixed offsets from one pointer. Python holds a struct
as an array of length one, which is the cheapest thing to hand to a kernel.
"""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
_CACHE_LINE = 64  # bytes

# Casts inside kernels. Numba tests a signed index for wrap-around at every use, so hot loops index
# with unsigned numbers.
unsigned = cast(Callable[[int], int], np.uint32)
signed = cast(Callable[[Any], int], np.int64)


def field(dtype: DTypeLike, *shape: int) -> Any:
    return np.dtype((dtype, shape))


class Struct:
    """A layout: each attribute set to a `field` becomes a field of `dtype`."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        fields = [(name, kind) for name, kind in vars(cls).items() if isinstance(kind, np.dtype)]
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def zeros(cls, count: int = 1) -> Array:
        return np.zeros(count, cls.dtype)


def duplicate(structs: Array) -> Array:
    """A copy made as bytes: NumPy would copy field by field, many times slower."""
    return np.frombuffer(bytearray(structs.view(np.uint8).data), structs.dtype)


def _copy_struct(_: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        size = context.get_constant(types.intp, target.size)
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], size, 1)
        return context.get_dummy_value()

    return (types.void(target, source), generate) if target == source else None


# copy_struct(target, source), in kernels. Plain assignment compiles to an instruction per byte.
copy_struct = intrinsic(_copy_struct)


def _store_word(_: Any, array: Any, offset: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = cgutils.pointer_add(builder, data, arguments[1], arguments[2].type.as_pointer())
        builder.store(arguments[2], address, align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.uint64), generate


# store_word(array, offset, word), in kernels: eight bytes at once, at any byte of a dense array.
store_word = intrinsic(_store_word)


def _prefetch(_: Any, array: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        data, number = (
            context.make_array(array)(context, builder, arguments[0]).data,
            cgutils.int32_t,
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        step = context.get_constant(types.intp, _CACHE_LINE)
        size = builder.mul(
            arguments[1], context.get_constant(types.intp, array.dtype.bitwidth // 8)
        )
        with cgutils.for_range_slice(builder, step.type(0), size, step) as (offset, _):
            address = cgutils.pointer_add(builder, data, offset, cgutils.voidptr_t)
            builder.call(hint, [address, number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


# prefetch(array, count), in kernels: start loading its first `count` items into the cache.
prefetch = intrinsic(_prefetch)
