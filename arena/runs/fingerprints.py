"""Hashes of what an agent is made of, so that a resumed run can tell that it has changed."""

import contextlib
import hashlib
import os
import pickle
import site
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...agents.nets.weight_files import SHIPPED
from ...envs.compiling.kernels import cache_folder

Hashes = dict[str, str]  # by path, which is relative if the file is under the current folder

_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_PACKAGE_FOLDERS = [
    Path(__file__).resolve().parents[2] / name for name in ("envs", "agents", "arena")
]


def hash_files(paths: Iterable[str | Path]) -> Hashes:
    """Of those that are files."""
    hashes, here = {}, Path.cwd()
    for name in paths:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = Path(os.path.normpath(here / Path(name).expanduser()))
            if path.is_file():
                key = str(path.relative_to(here) if path.is_relative_to(here) else path)
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                hashes[f"shipped:{path.name}" if path.parent == SHIPPED else key] = digest
    return dict(sorted(hashes.items()))


@contextlib.contextmanager
def files_read() -> Iterator[set[str]]:
    """Gives a set that ends up with the user's own modules, and the files that the block reads."""
    found: set[str] = set()
    is_listening = True

    def listen(event: str, details: tuple[Any, ...]) -> None:
        is_named = is_listening and event == "open" and not isinstance(details[0], int)
        if is_named and not details[2] & (os.O_WRONLY | os.O_RDWR):
            found.add(os.fsdecode(details[0]))

    sys.addaudithook(listen)
    try:
        yield found
    finally:
        is_listening = False  # an audit hook cannot be removed
    modules = [module for name, module in sys.modules.copy().items() if "_main__" not in name]
    found.update(vars(one).get("__file__") or "" for one in modules if hasattr(one, "__dict__"))
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    others = [*libraries, *_SYSTEM_FOLDERS, *_PACKAGE_FOLDERS, cache_folder() or os.devnull]
    skipped = tuple(f"{os.path.realpath(folder)}{os.sep}" for folder in others)
    for name in list(found):
        is_derived = name.endswith(".pyc") or ".egg-info" in name or "site-packages" in name
        if is_derived or os.path.realpath(name).startswith(skipped):
            found.remove(name)


def fingerprint(thing: Any) -> str | None:
    """A hash of an object's code and data that is the same in every process, or None."""
    digest = hashlib.sha256()
    try:
        _StablePickler(types.SimpleNamespace(write=digest.update)).dump(thing)
    except Exception:
        return None
    return digest.hexdigest()


class _StablePickler(pickle.Pickler):
    """Its output is only hashed. Real pickles of code hold addresses and random names."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, 4)

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # or the bytes would depend on which equal strings are one object
            return int.from_bytes(b"\1" + thing.encode(errors="replace"))
        return sorted(map(repr, thing)) if type(thing) in (set, frozenset) else None

    def reducer_override(self, thing: Any) -> Any:
        parts = _parts_of(thing)
        return NotImplemented if parts is None else (list, (), None, iter(parts))


def _parts_of(thing: Any) -> list[Any] | None:
    if isinstance(thing, types.ModuleType):
        return [thing.__name__]
    if isinstance(thing, types.CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, types.FunctionType) and not _is_from_a_library(thing):
        used = [thing.__globals__.get(name) for name in thing.__code__.co_names]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, cells, used]
    if isinstance(thing, type):
        return None if _is_from_a_library(thing) else _members_of(thing)
    if type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
        return [thing.detach().cpu().double().numpy().tobytes()]
    if not _is_from_a_library(type(thing)) and hasattr(thing, "__dict__"):
        return [_members_of(type(thing)), vars(thing)]
    return None


def _members_of(kind: type) -> list[Any]:
    """A class's own methods and constants, and those that it inherits from the user's classes."""
    return [
        value
        for base in kind.__mro__
        if not _is_from_a_library(base)
        for name, value in vars(base).items()
        if isinstance(value, types.FunctionType | int | float | str | tuple)
        and (name in ("__init__", "__call__") or not name.startswith("__"))
    ]


def _is_from_a_library(definition: Any) -> bool:
    name = definition.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name.partition(".")[0] in {"jigo", *sys.stdlib_module_names} or "site-packages" in file
