"""Finding a user's class or function, and saying what went wrong in it."""

import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..envs.blame import own_line

FILE_MODULES = "jigo_user_"  # how the name of a module begins that was loaded by its path


def import_object(source: str, name: str, *kinds: type) -> Any:
    """The class, function or object of `kinds` in a file ending in .py, or in a module."""
    module = _import_file(source) if is_file_name(source) else _import_module(source)
    try:
        found = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        defined = ", ".join(own) or "no class or function"
        raise ValueError(f"{source} has no {name!r}; it defines {defined}") from None
    if not (callable(found) or isinstance(found, kinds)):
        raise ValueError(f"{name} must be a class or a function, not {type(found).__name__}")
    return found


def is_file_name(source: str) -> bool:
    return source.lower().endswith(".py")


def describe(error: BaseException) -> str:
    """An exception on one line."""
    try:
        text = " ".join(str(error).split())
    except Exception:  # a broken __str__
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def locate(error: BaseException) -> str:
    return describe(error)[:300] + own_line(error)


@contextmanager
def blamed_on(step: str) -> Iterator[None]:
    """Turn whatever a user's code raises into a one-line `ValueError`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"{step} raised {describe(error)}") from error


def _import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    with blamed_on(f"importing {name}"):
        return importlib.import_module(name)


def _import_file(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    # Named by its whole path, so that two files called agent.py, or one called random.py, are safe.
    name = f"{FILE_MODULES}{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        _make_importable(path.parent)
        _make_importable(Path.cwd())
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        found = importlib.util.spec_from_loader(name, loader)
        assert found is not None
        sys.modules[name] = module = importlib.util.module_from_spec(found)
        try:
            with blamed_on(f"importing {source}"):
                loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
