"""Finding a user's class or function, and saying what went wrong in it."""

import copy
import functools
import importlib.util
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ...envs.support.blame import is_users_file, own_line
from .scope import Scope, scope_of

_CALLED = ("__init__", "__call__", "reset", "act")  # the methods of a user's class that Jigo calls


def import_object(source: str, name: str, *kinds: type) -> Any:
    """The class, function or object of `kinds` in a file ending in .py, or in a module.

    It is loaded afresh if its file has changed, or any that it imported or read.
    """
    scope, module = _import_file(source) if is_file_name(source) else _import_module(source)
    scope.reads.repeat()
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
    return _in_scope(found, scope)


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


def _import_module(name: str) -> tuple[Scope, ModuleType]:
    here = str(Path.cwd())
    with blamed_on(f"importing {name}"):
        with scope_of(here, here):
            top = importlib.util.find_spec(name.partition(".")[0])
        folder = here
        if top and top.has_location and top.origin and is_users_file(top.origin):
            folder = str(Path(top.origin).parents[top.submodule_search_locations is not None])
        with (scope := scope_of(folder, here)):
            return scope, importlib.import_module(name)


def _import_file(source: str) -> tuple[Scope, ModuleType]:
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    scope = scope_of(str(path.parent), str(Path.cwd()))
    with blamed_on(f"importing {source}"), scope:
        return scope, scope.load(path)


def _in_scope(found: Any, scope: Scope) -> Any:
    """So that `torch.load` and `import_module` find its neighbours too, and late reads count."""
    if isinstance(found, FunctionType) and scope.owns(found.__module__):
        return scope.around(found)
    if isinstance(found, type) and scope.owns(found.__module__):
        for name in _CALLED:
            method = inspect.getattr_static(found, name, None)
            is_its_own = isinstance(method, FunctionType) and scope.owns(method.__module__)
            if is_its_own and not hasattr(method, "jigo_scope"):
                setattr(found, name, _method_in_scope(method, scope))
    elif isinstance(policy := getattr(found, "policy", None), FunctionType):  # a BatchedPolicy's
        found = copy.copy(found)
        found.policy = scope.around(policy)
    return found


def _method_in_scope(method: Any, scope: Scope) -> Any:
    @functools.wraps(method)
    def in_scope(*arguments: Any, **keywords: Any) -> Any:
        return scope.call(method, *arguments, **keywords)

    vars(in_scope)["jigo_scope"] = scope
    return in_scope
