"""The modules of one folder, which `import` finds only while that folder's code runs.

Two agents may each have a `model.py`, and Python has one `sys.modules`. So a scope puts its modules
there, and its folder on `sys.path`, when it is entered, and takes them out when it is left. An
import statement in its code enters it, from whichever call that comes.
"""

import builtins
import contextlib
import functools
import hashlib
import importlib.util
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from ...envs.support.blame import is_users_file
from .namesakes import Namesakes
from .reads import News, Reads, stamp
from .source import named_files

FILE_MODULES = "jigo_user_"  # how the name of a module begins that was loaded by its path

_scopes: dict[tuple[str, str], "Scope"] = {}
_entered: list["Scope"] = []  # only the last has its modules in place
_lock = threading.RLock()


def scope_of(folder: str, directory: str) -> "Scope":
    """A new one, if any file has changed that the last has read."""
    importlib.invalidate_caches()
    with _lock:
        if _Lender not in sys.meta_path:
            sys.meta_path.append(_Lender)
        if (scope := _scopes.get((folder, directory))) is None or scope.is_stale():
            scope = _scopes[folder, directory] = Scope(folder, directory)
        return scope


class Scope:
    """`directory` was the current folder at loading, and is so whenever the scope is entered."""

    def __init__(self, folder: str, directory: str) -> None:
        self.reads, self._key = Reads(), (folder, directory)
        self.named: News = {}  # files that its code names, and may read when it is not entered
        self.builtins = vars(builtins) | {"__import__": self.around(builtins.__import__)}
        self.modules: dict[str, ModuleType | None] = {}  # None until the scope is next left
        self._files: dict[Path, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._set_path([folder, directory])

    def __enter__(self) -> None:
        with _lock:
            is_in_place = _entered and _entered[-1] is self
            if not is_in_place or len(sys.path) != self._path_length:
                for last in _entered[-1:]:
                    last._take_out()
                self._put_in()
            _entered.append(self)

    def __exit__(self, *_: object) -> None:
        with _lock:
            last = _entered[-1]
            del _entered[~_entered[::-1].index(self)]  # another thread may have entered since
            if _entered[-1:] != [last]:
                last._take_out()
                for outer in _entered[-1:]:
                    outer._put_in()

    def __reduce__(self) -> tuple[Any, ...]:
        return _nearest_scope, self._key

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with self:
            return function(*arguments, **keywords)

    def around(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.update_wrapper(functools.partial(self.call, function), function)

    def is_stale(self) -> bool:
        return self.reads.is_stale() or any(stamp(one) != then for one, then in self.named.items())

    def owns(self, module: str | None) -> bool:
        return module in self.modules or any(one.__name__ == module for one in self._files.values())

    def load(self, path: Path) -> ModuleType:
        """A file of the folder, whatever its name. The scope must be entered."""
        if path not in self._files:
            known = sys.modules.get(path.stem)
            if path.stem in self.modules and getattr(known, "__file__", "") == str(path):
                return sys.modules[path.stem]
            # Named by its whole path, so that one called random.py is safe.
            name = f"{FILE_MODULES}{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
            spec = importlib.util.spec_from_loader(name, loader := _Loader(name, str(path), self))
            assert spec is not None
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            cloudpickle.register_pickle_by_value(module)  # no other process has it by that name
            loader.exec_module(module)
            self._files[path] = module
            if path.stem not in sys.modules:  # a neighbour that imports it is to get the same one
                sys.modules[path.stem], self.modules[path.stem] = module, None
        return self._files[path]

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> Any:
        """Python asks this of the scope that is entered, for each module that it lacks."""
        if name in sys.builtin_module_names:
            return None
        if path is None:
            own = PathFinder.find_spec(name, [*self._path, *self._added_to_path()])
            spec = own and PathFinder.find_spec(name)
            if own is None or spec is None or own.origin != spec.origin:
                return None
        elif name.partition(".")[0] in self.modules:
            spec = PathFinder.find_spec(name, path)
        else:
            return None
        if isinstance(spec, ModuleSpec):
            self.modules[name] = None
            if type(spec.loader) is SourceFileLoader:
                spec.loader = _Loader(name, spec.loader.path, self)
        return spec

    def _put_in(self) -> None:
        self.reads.__enter__()
        self._outside = os.getcwd()  # noqa: PTH109 (`Path` is slow, and this comes at every move)
        if self._outside != self._key[1]:
            with contextlib.suppress(OSError):  # it may be gone, and the agent need no file
                os.chdir(self._key[1])
        self._hidden = self._namesakes.take_out(self.modules)
        sys.modules.update({name: one for name, one in self.modules.items() if one is not None})
        # New lists, as another thread's import may be going through the old ones.
        self._outer_path, sys.path = sys.path, [*self._path, *sys.path]
        sys.meta_path = [self, *sys.meta_path]
        self._path_length = len(sys.path)

    def _take_out(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        if len(sys.path) != self._path_length:
            own = {*self._path, *self._added_to_path()}
            self._set_path([entry for entry in sys.path if entry in own])
            known = own.union(self._outer_path)
            self._outer_path += [entry for entry in sys.path if entry not in known]
        sys.path = self._outer_path
        found = self.modules.keys() & sys.modules.keys()
        self.modules = {name: sys.modules.pop(name) for name in found}
        sys.modules.update(self._hidden)
        if self._outside != self._key[1]:
            os.chdir(self._outside)
        self.reads.__exit__()

    def _added_to_path(self) -> list[str]:
        """By the scope's own code. What a library adds is for the whole program."""
        added = (one for one in sys.path if one not in self._outer_path and one not in self._path)
        return [entry for entry in added if is_users_file(entry)]

    def _set_path(self, entries: list[str]) -> None:
        self._path = list(dict.fromkeys(entries))
        self._namesakes = Namesakes(self._path)


class ScopedModule(ModuleType):
    """It is pickled whole, because its name may mean another module outside its scope."""

    def __reduce__(self) -> tuple[Any, ...]:
        own = {name: one for name, one in vars(self).items() if not name.startswith("__")}
        return ScopedModule, (self.__name__,), own


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, scope: Scope) -> None:
        super().__init__(name, path)
        self.scope = scope

    def get_code(self, _: str | None) -> CodeType:
        """Python's cache of bytecode would miss an edit that keeps the size and the second."""
        linecache.checkcache(self.path)
        return self.source_to_code(self.get_data(self.path), self.path)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ScopedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.scope.builtins
        self.scope.named |= {str(one): stamp(str(one)) for one in named_files(Path(self.path))}
        super().exec_module(module)


class _Lender(Loader):
    """The last resort, for a library that a scope's code has called without entering it.

    Numba, for one, imports a cached function's module by name when a game first calls it.
    """

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        loaders = (frame.f_globals.get("__loader__") for frame, _ in traceback.walk_stack(None))
        loader = next((one for one in loaders if isinstance(one, _Loader)), None)
        module = loader.scope.modules.get(name) if loader else None
        return ModuleSpec(name, cls(module)) if module else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module

    def exec_module(self, module: ModuleType) -> None:
        pass


def _nearest_scope(folder: str, directory: str) -> Scope:
    return _scopes.get((folder, directory)) or scope_of(folder, directory)
