"""A torch module as a function between NumPy arrays."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ...envs.compiling.structs import Array

_LOCK = threading.Lock()
# By id, the parts that were in training mode: how many calls now need them in evaluation mode.
_CALLS: dict[int, int] = {}


class TorchModel:
    """Runs on the module's own device, in evaluation mode, and leaves its mode as it was."""

    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module

    def __call__(self, batch: Array) -> list[Array]:
        module = self._module
        example = next(itertools.chain(module.parameters(), [torch.empty(0)]))
        with _evaluating(module), torch.no_grad():
            answer: Any = module(torch.from_numpy(batch).to(example))
        outputs = answer.values() if isinstance(answer, dict) else answer
        outputs = [outputs] if isinstance(outputs, torch.Tensor) else outputs
        return [np.atleast_1d(output.float().cpu().numpy()) for output in outputs]


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Threads and agents may share a module, or part of one, so the last to leave restores it."""
    with _LOCK:
        parts = [part for part in module.modules() if part.training or id(part) in _CALLS]
        for part in parts:
            part.training, _CALLS[id(part)] = False, _CALLS.get(id(part), 0) + 1
    try:
        yield
    finally:
        with _LOCK:
            for part in parts:
                _CALLS[id(part)] -= 1
                if not _CALLS[id(part)]:
                    del _CALLS[id(part)]
                    part.training = True
