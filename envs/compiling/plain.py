"""A kernel's arguments, for running it as plain Python.

NumPy's own scalars would behave otherwise: its small integers overflow where a kernel's are widened
to 64 bits, and a record's field called `size` or `max` is hidden by its attribute of that name.
"""

from typing import Any

import numpy as np


class PlainStruct:
    """A struct, whose fields are attributes. `_item` is NumPy's view of it."""

    __slots__ = ("_item",)
    _item: Any

    def __init__(self, item: np.void) -> None:
        object.__setattr__(self, "_item", item)

    def __getattr__(self, name: str) -> Any:
        value = self._item[self._checked(name)]
        return as_plain(value.view(np.bool_) if value.dtype.metadata else value)  # see `flags`

    def __setattr__(self, name: str, value: Any) -> None:
        holds_flags = self._item.dtype[self._checked(name)].base.metadata
        self._item[name] = np.asarray(value, np.bool_) if holds_flags else value

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._item.dtype.names})

    def _checked(self, name: str) -> str:
        if name not in self._item.dtype.fields:
            raise AttributeError(f"there is no field {name!r}, only {self._item.dtype.names}")
        return name


class PlainArray(np.ndarray[Any, Any]):
    """An array whose items are Python's numbers, or `PlainStruct`s."""

    def __getitem__(self, index: Any) -> Any:
        return as_plain(super().__getitem__(index))

    @property
    def flat(self) -> Any:
        return self.reshape(-1) if self.flags.c_contiguous else super().flat

    @flat.setter
    def flat(self, value: Any) -> None:
        np.asarray(self).flat[:] = value

    def __array_wrap__(self, array: Any, context: Any = None, is_scalar: bool = False) -> Any:
        return array.item() if array.ndim == 0 else array.view(PlainArray)


def as_plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return PlainStruct(value) if isinstance(value, np.void) else value.item()
    if type(value) is np.ndarray:
        return value.view(PlainArray)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(as_plain, value))
    return value


def as_array(struct: PlainStruct | np.void) -> np.ndarray[Any, Any]:
    """A view of length one, as a kernel takes it."""
    return np.asarray(struct._item if isinstance(struct, PlainStruct) else struct).reshape(1)
