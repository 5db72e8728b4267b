"""A torch module as a function between NumPy arrays."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ...envs.compiling.structs import Array
from .function_net import as_outputs

_LOCK = threading.Lock()
# By id, the parts that were in training mode: how many calls now need them in evaluation mode.
_CALLS: dict[int, int] = {}


class TorchModel:
    """Runs on the module's own device, in evaluation mode, and leaves its mode as it was."""

    def __init__(self, module: torch.nn.Module, outputs: int | None = None) -> None:
        """`outputs` is how many of the first are wanted, if not all."""
        self.source, self._outputs = module, outputs

    @property
    def example(self) -> torch.Tensor:
        """A tensor of the type that the module takes, on its device."""
        tensors = itertools.chain(self.source.parameters(), self.source.buffers())
        return next((one for one in tensors if one.is_floating_point()), torch.empty(0))

    @property
    def is_lazy(self) -> bool:
        """Whether a layer has yet to take its size from the first batch."""
        tensors = itertools.chain(self.source.parameters(), self.source.buffers())
        return any(map(torch.nn.parameter.is_lazy, tensors))

    def __call__(self, batch: Array) -> list[Array]:
        with _evaluating(self.source), torch.no_grad():
            answer = self.source(torch.from_numpy(batch).to(self.example))
        return [
            np.atleast_1d(output.float().cpu().numpy())
            for output in as_outputs(answer)[: self._outputs]
        ]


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
