"""A torch module as a function between NumPy arrays."""

import itertools
import threading
from collections.abc import Iterator, Sequence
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

    def __init__(self, module: torch.nn.Module) -> None:
        self.source = module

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
            answer = self.source(on_device(batch, self.example.device).to(self.example.dtype))
        return on_host(as_outputs(answer))


def on_host(outputs: Sequence[torch.Tensor]) -> list[Array]:
    """On a GPU there is one wait for all of them, and none for what other threads queue later."""
    is_on_cuda = bool(outputs) and outputs[0].is_cuda
    copies = [one.float().to("cpu", non_blocking=is_on_cuda) for one in outputs]
    if is_on_cuda:  # a wait that does not block takes a core
        event = torch.cuda.Event(blocking=True)  # type: ignore[no-untyped-call]
        torch.cuda.current_stream(outputs[0].device).record_event(event).synchronize()
    return [np.atleast_1d(one.numpy()) for one in copies]


def on_device(array: Array, device: torch.device) -> torch.Tensor:
    """From pinned memory, a copy to a GPU need not wait for the work that is queued there."""
    tensor = torch.from_numpy(array)
    if device.type != "cuda":
        return tensor.to(device)
    return tensor.pin_memory().to(device, non_blocking=True)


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
