"""Which code is a library's, and so changes only with its version. A name alone does not tell."""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.typing.templates import builtin_registry

_JIGO = Path(__file__).parents[2]
_PYTHON = [Path(os.__file__).parent, Path(sys.base_prefix, "DLLs")]
_FOLDERS = dict.fromkeys(sys.stdlib_module_names - {"__main__"}, _PYTHON) | {
    "jigo": [_JIGO / part for part in ("envs", "agents", "arena")],
    "numba": [Path(numba.__file__).parent],
    "numpy": [Path(np.__file__).parent],
}
_OURS_OR_NUMBAS = tuple(f"{folder}{os.sep}" for folder in _FOLDERS["jigo"] + _FOLDERS["numba"])


def library_of(value: Any) -> ModuleType | None:
    """The module of Python, NumPy, Numba or Jigo that is `value`, or has it under its own name."""
    module = value
    if not isinstance(value, ModuleType):
        module = sys.modules.get(getattr(value, "__module__", None) or "numpy")
        if not module or vars(module).get(getattr(value, "__name__", "")) is not value:
            return None
    if file := vars(module).get("__file__"):
        folders = _FOLDERS.get(module.__name__.partition(".")[0], [])
        return module if any(map(Path(file).is_relative_to, folders)) else None
    return module if module.__name__ in sys.builtin_module_names else None


def is_jigos_own(game: object) -> bool:
    """Of a game or its class. False for a subclass."""
    module = library_of(game if isinstance(game, type) else type(game))
    return module is not None and module.__name__.startswith("jigo.")


def users_overloads() -> tuple[dict[int, Any], dict[str, Any]]:
    """What others have taught Numba: by the id of a function, and by the name of an attribute."""
    by_id, by_name = {}, {}
    for value, kind in builtin_registry.globals:
        for template in getattr(kind, "templates", ()):
            overload = getattr(template, "_overload_func", None)
            if _is_users(overload) or (overload is None and _is_users(value)):
                by_id[id(value)] = template
                if library_of(value):  # it is reached as an attribute of its module
                    by_name[value.__name__] = template
    for template in builtin_registry.attributes:
        if _is_users(getattr(template, "_overload_func", None)):
            by_name[template._attr] = template
    return by_id, by_name


def _is_users(function: Any) -> bool:
    code = getattr(function, "__code__", None)
    is_elsewhere = code is not None and not code.co_filename.startswith(_OURS_OR_NUMBAS)
    return is_elsewhere and library_of(function) is None
