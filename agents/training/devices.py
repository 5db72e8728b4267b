"""The device that a run learns on, and nets that play there."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from ...envs.compiling.structs import Array
from ..nets.net import Forward
from ..nets.torch_net import TorchModel
from ..users.loading import describe


def chosen_device(name: str | None) -> torch.device:
    """By default CUDA, if torch finds it. On MPS, batch norm fails in channels-last memory."""
    chosen = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        # A device may be listed, and even add, where its driver or its libraries cannot learn.
        board = torch.ones(1, 1, 3, 3, device=chosen, requires_grad=True)
        loss = torch.conv2d(board, board).flatten(1).mm(board[0, 0, :1]).sum()
        torch.autograd.grad(loss, board)[0].cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = f"torch cannot use the device {chosen!r}: {describe(error)[:200]}"
        raise ValueError(f"{cause}. To do without it, give the device cpu") from None
    return board.device


def has_bfloat16(device: torch.device) -> bool:
    is_nvidia = device.type == "cuda" and bool(torch.version.cuda)
    return is_nvidia and torch.cuda.get_device_capability(device) >= (8, 0)


@contextlib.contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """It puts the generators back afterwards. `torch.manual_seed` would reseed every GPU's."""
    is_cuda = device.type == "cuda"
    with torch.random.fork_rng([device] * is_cuda):
        torch.default_generator.manual_seed(seed)
        if is_cuda:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


class DeviceModel(TorchModel):
    """A frozen copy of a module on a GPU. A lone position is quicker with `on_cpu`, its export."""

    def __init__(self, module: nn.Module, on_cpu: Forward, device: Any = None) -> None:
        super().__init__(copy.deepcopy(module).eval().to(device))
        self._on_cpu = on_cpu

    def __call__(self, batch: Array) -> list[Array]:
        return list(self._on_cpu(batch)) if len(batch) == 1 else super().__call__(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process may know its GPU by another number."""
        module = copy.deepcopy(self.source).cpu()
        return DeviceModel, (module, self._on_cpu, self.example.device.type)
