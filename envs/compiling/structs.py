"""C-like structs for kernels, declared as classes and stored as NumPy records.

A kernel reads a record's fields by name, at fixed offsets from one pointer. Python holds a struct
as an array of length one, which is the cheapest thing to hand to a kernel.
"""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.numpy_support import as_dtype
from numpy.typing import DTypeLike, NDArray

from .kernels import IS_JIT_OFF, Function
from .plain import as_array

Array = NDArray[Any]
_CACHE_LINE = 64  # bytes

# Casts inside kernels. Numba tests a signed index for wrap-around at every use, so hot loops index
# with unsigned numbers.
unsigned = cast(Callable[[int], int], int if IS_JIT_OFF else np.uint32)
signed = cast(Callable[[Any], int], int if IS_JIT_OFF else np.int64)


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
    return np.ndarray(len(structs), structs.dtype, bytearray(structs.tobytes()))


def _generated(generate: Callable[..., None]) -> Callable[[Function], Function]:
    """In a kernel, the function becomes what `generate` emits, given its first argument's type."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args
        is_array = isinstance(kinds[0], types.Array)
        first = context.make_array(kinds[0])(context, builder, values[0]).data if is_array else None
        others = (
            context.cast(builder, value, kind, types.intp) if is_array else value
            for kind, value in zip(kinds[1:], values[1:], strict=True)
        )
        generate(builder, kinds[0], first or values[0], *others)
        return context.get_dummy_value()

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: functools.wraps(function)(lambda *_: types.void))
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _emit_copy(builder: Any, kind: Any, target: Any, source: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(kind.size), 1)


@_generated(_emit_copy)
def copy_struct(target: Any, source: Any) -> None:
    """They must be of one type. Plain assignment compiles to an instruction per byte."""
    as_array(target).view(np.uint8)[:] = as_array(source).view(np.uint8)


def _emit_store(builder: Any, _: Any, data: Any, offset: Any, word: Any) -> None:
    builder.store(word, cgutils.pointer_add(builder, data, offset, word.type.as_pointer()), align=1)


@_generated(_emit_store)
def store_word(array: Array, offset: int, word: Any) -> None:
    """Eight bytes at once, at any byte of a dense array. It checks no bounds."""
    array.reshape(-1).view(np.uint8)[offset : offset + 8].view(np.uint64)[0] = word


def _emit_prefetch(builder: Any, kind: Any, data: Any, count: Any) -> None:
    number, index = cgutils.int32_t, cgutils.intp_t
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
    hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    size = builder.mul(count, index(as_dtype(kind.dtype).itemsize))
    with cgutils.for_range_slice(builder, index(0), size, index(_CACHE_LINE)) as (offset, _):
        address = cgutils.pointer_add(builder, data, offset, cgutils.voidptr_t)
        builder.call(hint, [address, number(0), number(3), number(1)])


@_generated(_emit_prefetch)
def prefetch(array: Array, count: int) -> None:
    """Start loading its first `count` items into the processor's cache."""


def _emit_clear(builder: Any, kind: Any, data: Any, count: Any) -> None:
    size = builder.mul(count, cgutils.intp_t(as_dtype(kind.dtype).itemsize))
    cgutils.memset(builder, data, size, 0)


@_generated(_emit_clear)
def clear(array: Array, count: int) -> None:
    """Zero the first `count` items of a dense array. Slices are slow, and slow to compile."""
    array.reshape(-1)[:count] = 0
