"""The device that a run learns on, and nets that play there."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import psutil
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from ...envs.compiling.structs import Array
from ..nets.net import Forward
from ..nets.torch_net import TorchModel
from ..users.loading import describe
from .resnet import Convolution, ResNet

_BYTES_A_PROCESS = 2**31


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


def playing_processes(device: torch.device, jobs: int) -> int:
    """With a quick net, threads would wait for the GIL. Each process needs memory of its own."""
    if device.type != "cuda" or jobs == 1:
        return 0
    free = min(torch.cuda.mem_get_info(device)[0], psutil.virtual_memory().available)
    return min(jobs, max(int(free) // _BYTES_A_PROCESS - 1, 0))  # the learner has one share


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
        device = torch.device(device or TorchModel(module).example.device)
        self._parts = copy.deepcopy(module).eval().cpu(), on_cpu, device.type
        frozen = copy.deepcopy(self._parts[0])
        is_ours = any(isinstance(part, ResNet) for part in frozen.modules())
        super().__init__(
            (_folded(frozen) if is_ours and has_bfloat16(device) else frozen).to(device)
        )

    def __call__(self, batch: Array) -> list[Array]:
        return list(self._parts[1](batch)) if len(batch) == 1 else super().__call__(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process may know its GPU by another number."""
        return DeviceModel, self._parts


class _FoldedConvolution(nn.Module):
    """The normalisation is in the weights, and cuDNN does all the rest in one pass."""

    def __init__(self, layer: Convolution) -> None:
        super().__init__()
        norm: Any = layer.norm
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        self.weight, self.bias = fuse_conv_bn_weights(layer.weight, None, *statistics)

    def forward(self, planes: Tensor, addend: Tensor | None = None) -> Tensor:
        shape = (1, 1), (1, 1), (1, 1), 1  # the stride, padding, dilation and groups
        if addend is None:
            return torch.cudnn_convolution_relu(planes, self.weight, self.bias, *shape)
        addend = addend.expand(len(planes), -1, *planes.shape[2:])
        addend = addend.contiguous(memory_format=torch.channels_last)
        return torch.cudnn_convolution_add_relu(planes, self.weight, addend, 1, self.bias, *shape)


def _folded(module: nn.Module) -> nn.Module:
    for name, part in [*module.named_modules()]:
        if isinstance(part, Convolution):
            module.set_submodule(name, _FoldedConvolution(part))
    return module.half()
