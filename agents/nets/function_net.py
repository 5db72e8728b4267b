"""Any function of a NumPy batch as a net."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...envs.compiling.structs import Array


class FunctionModel:
    """It is called by one thread at a time, as nothing says that it can take more."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self.source, self._lock = function, threading.Lock()

    def __call__(self, batch: Array) -> list[Array]:
        with self._lock:
            return [np.array(output, np.float32) for output in as_outputs(self.source(batch))]

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionModel, (self.source,)


def as_outputs(answer: Any) -> list[Any]:
    """What a net returned: one array or tensor, or several in a tuple, a list or a dictionary."""
    if isinstance(answer, Mapping):
        return list(answer.values())
    return list(answer) if isinstance(answer, tuple | list) else [answer]
