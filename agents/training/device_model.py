"""A net that plays on a GPU."""

import copy
import functools
import gc
import threading
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from ...envs.compiling.structs import Array
from ..nets.net import Forward
from ..nets.torch_net import TorchModel, on_host
from .devices import has_bfloat16
from .resnet import Convolution, ResNet


class DeviceModel(TorchModel):
    """A frozen copy of a module on a GPU. A lone position is quicker with `on_cpu`, its export."""

    def __init__(self, module: nn.Module, on_cpu: Forward, device: Any = None) -> None:
        device = torch.device(device or TorchModel(module).example.device)
        self._module, self._on_cpu = copy.deepcopy(module).eval().cpu(), on_cpu
        is_ours = any(isinstance(part, ResNet) for part in module.modules())
        self.is_folded, frozen = is_ours and has_bfloat16(device), copy.deepcopy(self._module)
        super().__init__((_folded(frozen) if self.is_folded else frozen).to(device))
        self._graphs: _Graphs | None = None

    def __call__(self, batch: Array) -> list[Array]:
        if len(batch) == 1:
            return list(self._on_cpu(batch))
        if not self.is_folded or threading.active_count() > 1:  # another could spoil a recording
            return super().__call__(batch)
        self._graphs = self._graphs or _Graphs(self.source, self.example.device)
        return self._graphs.run(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process may know its GPU by another number."""
        return DeviceModel, (self._module, self._on_cpu, self.example.device.type)


class _Graphs:
    """A CUDA graph for each shape of batch, so that processes take turns by calls, not kernels."""

    def __init__(self, module: nn.Module, device: torch.device) -> None:
        gc.collect()
        torch.cuda.empty_cache()  # nothing else takes back the memory of earlier nets' graphs
        self._module, self._stream = module, _stream_on(device)
        self._room, self._pool = torch.empty(0, device=device), torch.cuda.graph_pool_handle()
        self._recorded: dict[tuple[int, ...], tuple[Any, Tensor, list[Tensor]]] = {}

    @torch.no_grad()
    def run(self, batch: Array) -> list[Array]:
        with torch.cuda.stream(self._stream):
            graph, inputs, outputs = self._recorded.get(batch.shape) or self._record(batch)
            inputs.copy_(torch.from_numpy(batch).pin_memory(), non_blocking=True)
            graph.replay()
            return on_host(outputs)

    def _record(self, batch: Array) -> tuple[Any, Tensor, list[Tensor]]:
        if batch.size > len(self._room):
            self._room = self._room.new_zeros(2 * batch.size)
        graph, inputs = torch.cuda.CUDAGraph(), self._room[: batch.size].view(batch.shape)
        self._module(inputs.half())  # cuDNN makes its plans, which cannot be recorded
        graph.capture_begin(self._pool)  # `torch.cuda.graph` would empty the cache each time
        try:
            outputs = [one.float() for one in self._module(inputs.half())]
        finally:
            graph.capture_end()
        return self._recorded.setdefault(batch.shape, (graph, inputs, outputs))


@functools.cache
def _stream_on(device: torch.device) -> Any:
    """The default one cannot record, and cuBLAS keeps memory for each that it has met."""
    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]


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
