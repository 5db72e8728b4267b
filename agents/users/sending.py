"""Pickling for another process, which cannot import what a script or a notebook defines."""

import functools
import io
import pickle
import sys
from typing import Any

import cloudpickle

from .loading import describe
from .scope import FILE_MODULES

_CACHED: Any = type(functools.cache(int))


def packed(thing: Any, name: str) -> bytes:
    content = io.BytesIO()
    try:
        Packer(content).dump(thing)
    except Exception as error:
        raise ValueError(f"{name} cannot be sent to another process: {describe(error)}") from None
    return content.getvalue()


class Parcel:
    """Arrives as its content. Neither pickle nor Ray can send all of a user's game."""

    def __init__(self, content: Any) -> None:
        self._packed = packed(content, "the game")

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._packed,)


class Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle alone sends a function with `functools.cache` only by its name."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _CACHED) and is_sent_whole(thing):
            return _with_cache, (thing.__wrapped__, thing.cache_parameters())
        return super().reducer_override(thing)


def is_sent_whole(thing: Any) -> bool:
    """Whatever another process can import is sent by name, and counts by its file."""
    name = thing.__module__ or ""
    if name == "__main__" or name.startswith(FILE_MODULES) or name not in sys.modules:
        return True
    found = sys.modules[name]
    for part in thing.__qualname__.split("."):
        found = getattr(found, part, None)  # type: ignore[assignment]
    return found is not thing and name != "builtins"


def _with_cache(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
