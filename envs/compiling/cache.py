"""Machine code on disk.

Numba's own cache notices edits only in a kernel's own file, trusts a damaged file, and keeps an
index that two processes can spoil for each other. Here each signature has a file of its own, named
by a hash of all that shapes its code.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.cpython import hashing  # noqa: F401 (it defines symbols that cached code may use)

from ..support.files import write_whole

MAX_BYTES = 2**29  # past this, the files that have gone unused the longest are deleted
AFRESH = "Afresh"  # in the name of a type whose code no hash covers, and which is never written

_BLOCK = 4096  # bytes that even an empty file is taken to fill
_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR")
    return Path(base, "jigo") if base else platformdirs.user_cache_path("jigo")


def store(path: Path, content: bytes = b"") -> None:
    """Put a file in the cache, if that can be written, and make room for it."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
        files = []
        for entry in os.scandir(path.parent):
            with contextlib.suppress(OSError):  # another process may be making room too
                if entry.name.endswith((".nbc", ".passed")):
                    files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        room = MAX_BYTES
        for _, size, file in sorted(files, reverse=True):
            if (room := room - max(size, _BLOCK)) < 0:
                Path(file).unlink(missing_ok=True)


def mark_as_used(path: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(path)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__
        self._sources = source_hash(function.__code__.co_filename)
        self._folder = cache_folder().absolute()

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all of `context.refresh()` would take a third of a second
        try:
            content = (path := self._path(signature, context.codegen())).read_bytes()
        except OSError:
            return None
        mark_as_used(path)
        if hashlib.sha256(content[32:]).digest() != content[:32]:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses in this process.
        if not compiled.library.has_dynamic_globals and AFRESH not in repr(signature):
            content = serialize.dumps(compiled._reduce())
            store(
                self._path(signature, compiled.codegen), hashlib.sha256(content).digest() + content
            )

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, np.__version__
        settings = versions, numba.config.BOUNDSCHECK, numba.config.OPT
        key = repr((self._sources, signature, settings, codegen.magic_tuple()))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.nbc"


@functools.cache
def source_hash(file: str) -> str:
    """Of a file, and of all that it imports from its own project, directly or not."""
    files = [Path(file)]
    for path in files:  # grows as it is read
        files += [imported for imported in _read(path)[1] if imported not in files]
    return hashlib.sha256(b"".join(_read(path)[0] for path in files)).hexdigest()


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """Its hash and its relative imports. No `__init__.py` counts, as kernels never use one."""
    text, modules = path.read_text("utf-8"), list[Path]()
    for dots, module, names in _IMPORT.findall(text):
        base = path.parents[len(dots) - 1].joinpath(*module.split("."))
        modules += [base, *(base / name for name in re.findall(r"\w+", names) if base.is_dir())]
    files = dict.fromkeys(module.with_suffix(".py") for module in modules)
    return hashlib.sha256(text.encode()).digest(), [file for file in files if file.is_file()]
