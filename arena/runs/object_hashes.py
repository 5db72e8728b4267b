"""A hash of a live game or agent, with all of the user's code and data that it reaches.

Code counts by its source file. In the running script or a notebook it counts by its bytecode, so
that the lines around it may change. Runs in format 1 hold a hash of less, and all of it bytecode.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.nets.net import Net

_FORMAT_1_MEMBERS = (types.FunctionType, int, float, str, tuple)
_DATA = (np.ndarray, np.generic, list, dict, set, frozenset, bytes, range)


def object_hash(thing: Any, as_format_1: bool = False) -> str | None:
    """The same in every process. None if there can be no such hash."""
    digest = hashlib.sha256()
    pickler = _Format1Pickler if as_format_1 else _SourcePickler
    try:
        pickler(types.SimpleNamespace(write=digest.update), 4).dump(thing)
    except Exception:
        return None
    return digest.hexdigest()


class _Format1Pickler(pickle.Pickler):
    """Its output is only hashed. Real pickles of code hold addresses and random names."""

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # or the bytes would depend on which equal strings are one object
            return int.from_bytes(b"\1" + thing.encode(errors="replace"))
        return sorted(map(repr, thing)) if type(thing) in (set, frozenset) else None

    def reducer_override(self, thing: Any) -> Any:
        parts = self._parts_of(thing)
        return NotImplemented if parts is None else (list, (), None, iter(parts))

    def _parts_of(self, thing: Any) -> list[Any] | None:
        if isinstance(thing, types.ModuleType):
            return [thing.__name__]
        if isinstance(thing, types.CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, types.FunctionType) and not _is_from_a_library(thing):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            used = [thing.__globals__.get(name) for name in thing.__code__.co_names]
            return [thing.__code__, thing.__defaults__, cells, used]
        if isinstance(thing, type):
            return None if _is_from_a_library(thing) else self._members_of(thing)
        if type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
            return [thing.detach().cpu().double().numpy().tobytes()]
        if not _is_from_a_library(type(thing)) and hasattr(thing, "__dict__"):
            fields = {name: _plain(one) for name, one in vars(thing).items() if name != "_prepared"}
            return [self._members_of(type(thing)), fields]
        if type(thing).__module__.startswith("jigo.agents"):
            return self._parts_of_our_own(thing)
        return None

    def _parts_of_our_own(self, thing: Any) -> list[Any] | None:
        raise pickle.PicklingError("format 1 hashed its insides, which have changed since")

    def _members_of(self, kind: type) -> list[Any]:
        return [one for one in _own_members(kind) if isinstance(one, _FORMAT_1_MEMBERS)]


class _SourcePickler(_Format1Pickler):
    def _parts_of(self, thing: Any) -> list[Any] | None:
        if isinstance(thing, types.ModuleType) and not _is_a_library(thing.__name__):
            return [_file_hash(getattr(thing, "__file__", ""))]
        if isinstance(thing, types.FunctionType) and not _is_from_a_library(thing):
            code, scope = thing.__code__, thing.__globals__
            source = scope.get("__name__") != "__main__" and _file_hash(code.co_filename)
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            used = [scope[name] for name in sorted({*_names_in(code)} & scope.keys())]
            return [thing.__name__, source or code, thing.__defaults__, cells, used]
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, staticmethod | classmethod | functools.cached_property):
            return [getattr(thing, "func", None) or thing.__func__]  # type: ignore[union-attr]
        if callable(thing) and hasattr(thing, "py_func"):  # the user's own kernel
            return [thing.py_func]
        return super()._parts_of(thing)

    def _parts_of_our_own(self, thing: Any) -> list[Any] | None:
        """By what it was made from, so that the hash outlives changes to its insides."""
        if isinstance(thing, Net):
            return [thing.origin or thing.source]
        return [thing.made_from] if hasattr(thing, "made_from") else None

    def _members_of(self, kind: type) -> list[Any]:
        wrappers = property, staticmethod, classmethod, functools.cached_property
        wanted = *_FORMAT_1_MEMBERS, *_DATA, *wrappers
        return [one for one in _own_members(kind) if isinstance(one, wanted)]


def _own_members(kind: type) -> Iterator[Any]:
    """A class's own, and those that it inherits from the user's classes."""
    for base in kind.__mro__:
        for name, value in () if _is_from_a_library(base) else vars(base).items():
            if name in ("__init__", "__call__") or not name.startswith("__"):
                yield value


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, int) and type(value).__module__[:5] == "jigo." else value


def _file_hash(name: str) -> str | None:
    with contextlib.suppress(OSError, TypeError):
        return hashlib.sha256(Path(name).read_bytes()).hexdigest()
    return None


def _is_from_a_library(definition: Any) -> bool:
    return _is_a_library(definition.__module__ or "")


def _is_a_library(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] in {"jigo", *sys.stdlib_module_names} or "site-packages" in file
