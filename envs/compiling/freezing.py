"""A game's methods as Numba needs them: copies that see only constants and other such copies.

The digest covers all that they can reach, in any file or notebook cell. It names the machine code
in the cache, so an edit is never served stale. What it cannot see into is compiled in each process.
"""

import enum
import hashlib
import inspect
import uuid
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from .cache import AFRESH, source_hash
from .libraries import library_of, users_overloads

_OPAQUE: dict[int, tuple[Any, uuid.UUID]] = {}  # by id, which keeping each one makes unique
_CONSTANTS = (
    int | float | complex | str | bytes | slice | np.generic | np.dtype | numba.types.Type | None
)
_MISSING = object()


class Freezer:
    """`members` are the game's own that the copies may use. `helpers` are all the copies."""

    def __init__(self, game: object) -> None:
        self._game, self._hash = game, hashlib.sha256()
        self._copies: dict[FunctionType, FunctionType] = {}
        self._overloads, self._overloaded_names = users_overloads()
        self._is_afresh = False
        self.members: dict[str, Any] = {}

    @property
    def digest(self) -> str:
        return AFRESH * self._is_afresh + self._hash.hexdigest()[:32]

    @property
    def helpers(self) -> list[FunctionType]:
        return list(self._copies.values())

    def note(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode())

    def note_sources(self, *functions: FunctionType) -> None:
        """For Jigo's own, which are compiled as they are."""
        self.note([(one.__qualname__, source_hash(one.__code__.co_filename)) for one in functions])

    def function(self, original: FunctionType) -> FunctionType:
        if original in self._copies:
            self.note(list(self._copies).index(original))
            return self._copies[original]
        # The cache names a function's module, and another process may not have the user's.
        scope: dict[str, Any] = {"__name__": __name__}
        cells = tuple(CellType() for _ in original.__closure__ or ())
        self._copies[original] = copy = FunctionType(original.__code__, scope, closure=cells)
        names = list(dict.fromkeys(self._names_in(original.__code__)))
        copy.__defaults__ = self._value(original.__defaults__, names)
        for cell, old in zip(cells, original.__closure__ or (), strict=True):
            cell.cell_contents = self._value(old.cell_contents, names)
        for name in names:
            if name in original.__globals__:
                scope[name] = self._value(original.__globals__[name], names)
            if name in self._overloaded_names:
                self._note_opaque(self._overloaded_names[name])
            self._add_member(name)
        return copy

    def _names_in(self, code: CodeType) -> Iterator[str]:
        self.note(code.co_code, code.co_names, code.co_varnames, code.co_exceptiontable)
        self.note(code.co_argcount, code.co_kwonlyargcount, code.co_flags)
        yield from code.co_names
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._names_in(constant)
            else:
                self.note(sorted(map(repr, constant)) if type(constant) is frozenset else constant)

    def _add_member(self, name: str) -> None:
        found = inspect.getattr_static(self._game, name, _MISSING)
        if found is not _MISSING and name not in self.members:
            self.members[name] = None  # it may lead back to itself
            self.note(name, type(found).__name__)
            if isinstance(found, staticmethod):
                self.members[name] = staticmethod(self._value(found.__func__, []))
            elif isinstance(found, FunctionType) and name not in vars(self._game):
                self.members[name] = self.function(found)
            else:  # a property too is worked out once, in Python
                frozen = self._value(getattr(self._game, name), [])
                self.members[name] = staticmethod(frozen) if callable(frozen) else frozen

    def _value(self, value: Any, names: list[str]) -> Any:
        """`names` are the attributes that the function which uses it may ask for."""
        if id(value) in self._overloads:
            self._note_opaque(self._overloads[id(value)])
            return value
        is_module = isinstance(value, ModuleType)
        is_games_class = any(value is kind for kind in type(self._game).__mro__)
        homes = [kind.__module__ for kind in type(self._game).__mro__]
        is_helper = isinstance(value, FunctionType) and value.__module__ in homes
        if (is_module or callable(value)) and not is_helper and (library := library_of(value)):
            file = library.__name__.startswith("jigo.") and library.__file__
            self.note(library.__name__, value.__name__, file and source_hash(file))
            if not is_games_class:
                return value
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            value = value.py_func  # the user's own kernel gets the checks too
        if isinstance(value, FunctionType):
            return self.function(value)
        if is_module or is_games_class:
            return self._namespace(value, names)
        if isinstance(value, list | tuple | range):  # Numba takes no list as a constant
            self.note(len(value), getattr(value, "_fields", None))
            return getattr(value, "_make", tuple)(self._value(item, names) for item in value)
        if isinstance(value, np.ndarray | np.void):
            self.note(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
            return value.copy()
        if (description := _description(value)) is None:
            self._note_opaque(value)
        self.note(description)
        return value

    def _note_opaque(self, value: Any) -> None:
        """Numba compiles such a thing once in a process, so there it equals itself."""
        self._is_afresh = True
        self.note(_OPAQUE.setdefault(id(value), (value, uuid.uuid4()))[1])

    def _namespace(self, owner: Any, names: list[str]) -> ModuleType:
        namespace = ModuleType(f"{__name__}.{owner.__name__}")
        for name in names:
            found: Any = getattr(owner, name, _MISSING)
            if found is not _MISSING:
                self.note(name)
                is_method = isinstance(owner, type) and isinstance(found, FunctionType)
                others = [other for other in names if other != name]
                setattr(
                    namespace,
                    name,
                    self.function(found) if is_method else self._value(found, others),
                )
        return namespace


def _description(value: Any) -> object:
    """All of it that a kernel can see, or None if that cannot be told."""
    if isinstance(value, enum.Enum):
        return _description(type(value)), value.name, value.value
    if isinstance(value, _CONSTANTS):
        return type(value).__name__, value
    if isinstance(value, type) and issubclass(value, enum.Enum):
        members = [(name, one.value) for name, one in value.__members__.items()]
        return value.__qualname__, issubclass(value, int), members
    if isinstance(value, type) and issubclass(value, tuple | BaseException):
        parts = "_fields", "_field_defaults"
        return value.__qualname__, [getattr(value, name, None) for name in parts]
    if callable(value):
        return None
    try:
        numba.typeof(value)
    except (ValueError, numba.NumbaError):
        return type(value).__name__  # no kernel can use it
    return None
