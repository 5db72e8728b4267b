"""The decorators that compile a function with Numba, and the disk cache behind them."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counts, which are slow in hot loops.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the result on disk where that is possible."""
    compiled = numba.njit(nogil=True, **JIT_OPTIONS)(function)
    folder = cache_folder()
    if folder is not None:
        # Numba reads this setting once per function, so other people's kernels are unaffected.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = previous
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Called from Python, it stays Python."""
    compiled = numba.extending.register_jitable(forceinline=True, **JIT_OPTIONS)(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """`inlined` for a large helper with many callers, whose copies would slow compiling."""
    return cast(Function, numba.extending.register_jitable(**JIT_OPTIONS)(function))


@contextmanager
def on_first_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if the block has to compile anything, as opposed to loading it."""
    notify_once = functools.cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            notify_once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@functools.cache
def cache_folder() -> Path | None:
    base = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(base, "jigo") if base else platformdirs.user_cache_path("jigo")
    folder = root / _fingerprint()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _fingerprint() -> str:
    """A hash of all that shapes the machine code.

    Numba itself notices edits only in a kernel's own file, and not a change in bounds checking.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    project = Path(__file__).resolve().parents[2]
    for package in ("envs", "agents/search", "agents/go", "agents/nets"):
        for source in sorted((project / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
