"""Fields that are arrays of bools, for which Numba can work out no type.

They are stored as bytes, and a game's methods get a view in which they are bools again.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import extending, types

_FLAG = np.dtype(np.uint8, metadata={"is_flag": True})  # `plain.PlainStruct` reads the mark


class _Flags(types.NestedArray):  # type: ignore[misc]
    size = 1  # of an item. Numba would ask a bool for its width, and it has none

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        types.Array.__init__(self, types.boolean, len(shape), "C", name=f"flags{shape}")


extending.register_model(_Flags)(numba.core.datamodel.models.NestedArrayModel)


def as_stored(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout, with bytes for each array of bools."""
    if dtype.shape:
        return np.dtype((_FLAG if dtype.base.kind == "b" else as_stored(dtype.base), dtype.shape))
    if not (dtype.names and dtype.fields):
        return dtype
    layout: Any = {
        "names": dtype.names,
        "formats": [as_stored(dtype[name]) for name in dtype.names],
        "offsets": [dtype.fields[name][1] for name in dtype.names],
        "itemsize": dtype.itemsize,
    }
    stored: np.dtype[Any] = np.dtype(layout, align=dtype.isalignedstruct)
    return stored


def picking(places: tuple[int, ...], dtype: np.dtype[Any]) -> Callable[..., Any]:
    """It picks from a kernel's tuple of arguments, and gives each stored position as a `dtype`."""
    stored = declared = numba.from_dtype(as_stored(dtype))
    if as_stored(dtype) != dtype:
        declared = _numba_type(dtype)

    def pick(_: Any, given: Any) -> Any:
        kinds = [declared if given[place] == stored else given[place] for place in places]
        picked = types.BaseTuple.from_types(kinds)

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            items = numba.core.cgutils.unpack_tuple(builder, values[0])  # a record is a pointer
            return context.make_tuple(builder, picked, [items[place] for place in places])

        return picked(given), emit

    return extending.intrinsic(pick)  # type: ignore[no-any-return]


def _numba_type(dtype: np.dtype[Any]) -> Any:
    if dtype.shape:
        is_flags = dtype.base.kind == "b"
        return (
            _Flags(dtype.shape)
            if is_flags
            else types.NestedArray(_numba_type(dtype.base), dtype.shape)
        )
    if not (dtype.names and dtype.fields):
        return numba.from_dtype(dtype)
    fields = [
        (name, {"type": _numba_type(dtype[name]), "offset": dtype.fields[name][1]})
        for name in dtype.names
    ]
    return types.Record(fields, dtype.itemsize, dtype.isalignedstruct)
