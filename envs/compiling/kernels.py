"""The decorators that compile a function with Numba."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .cache import KernelCache
from .helpers import HelperCompiler
from .plain import as_plain

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counts, which are slow in hot loops.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy"}
HELPER_OPTIONS = {**JIT_OPTIONS, "pipeline_class": HelperCompiler}
IS_JIT_OFF = bool(numba.config.DISABLE_JIT)


def kernel(function: Function, **options: bool) -> Function:
    """Compile `function` at its first call, and keep the result on disk where that is possible."""
    if IS_JIT_OFF:
        return cast(Function, lambda *arguments: function(*as_plain(arguments)))
    compiled = numba.njit(**({"nogil": True, "no_cfunc_wrapper": True, **JIT_OPTIONS} | options))(
        function
    )
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def atomic_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, for a position that threads share: reading one writes to it."""
    return kernel(function, nogil=False)


def inlined_kernel(function: Function) -> Function:
    """A kernel that others call so often that passing it its arrays would slow them."""
    return kernel(function, forceinline=True)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Called from Python, it stays Python."""
    compiled = numba.extending.register_jitable(forceinline=True, **HELPER_OPTIONS)(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """`inlined` for a large helper with many callers, whose copies would slow compiling."""
    return cast(Function, numba.extending.register_jitable(**HELPER_OPTIONS)(function))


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
