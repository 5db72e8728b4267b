"""C-like structs for kernels, declared as classes and stored as NumPy records.

A kernel reads a record's fields by name, at fixed offsets from one pointer. Python holds a struct
as an array of length one, which is the cheapest thing to hand to a kernel.
"""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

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
