"""The net that plays a round's games where training does not run on a CPU."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from ...envs.structs import Array
from ..nets.net import Net
from ..nets.torch_net import TorchModel
from ..nets.views import INPUT_PLANES
from .cuda_graphs import Recorder, Recording
from .in_step import LARGEST_BATCH
from .resnet import Block, Convolution, ResNet, is_rough_on

_BATCH_SIZES = (LARGEST_BATCH // 16, LARGEST_BATCH // 4, LARGEST_BATCH // 2, LARGEST_BATCH)
_ONES = [1, 1]


def on_device(net: ResNet) -> Net:
    """A frozen copy of the net, run by torch wherever its weights are."""
    model = TorchModel(copy.deepcopy(net))
    return Net("in training", lambda planes: model(planes)[:3], {"net": net.kind})


class CudaNet:
    """Far faster than `on_device`. Any number of threads may call it."""

    def __init__(self, net: ResNet, board_sizes: Sequence[int]) -> None:
        device = net.stem.matrix.device
        self._is_rough = is_rough_on(device, net.kind)
        self._net, recorder = self._frozen(net), Recorder(device)
        self._recordings: dict[tuple[int, int], Recording] = {}
        torch.cuda.synchronize(device)
        for side in board_sizes:
            for rows in _BATCH_SIZES:
                with torch.cuda.stream(recorder.stream):
                    planes = torch.zeros(rows, INPUT_PLANES[net.kind], side, side, device=device)
                    self._answer(planes)
                self._recordings[side, rows] = Recording(recorder, self._answer, [planes])
        torch.cuda.synchronize(device)

    def with_weights_of(self, net: ResNet) -> Net:
        """The nets that it gave earlier change too."""
        self._net.load_state_dict(self._frozen(net).state_dict())
        torch.cuda.synchronize(net.stem.matrix.device)
        return Net("in training", self._forward, {"net": net.kind})

    def _forward(self, planes: Array) -> list[Array]:
        rows = next(size for size in _BATCH_SIZES if size >= len(planes))
        answer, done = self._recordings[planes.shape[-1], rows].start(torch.from_numpy(planes))
        done.synchronize()
        table = answer.numpy()[: len(planes)]
        return [table[:, 0], table[:, 1], table[:, 2:]]

    def _answer(self, planes: Tensor) -> Tensor:
        guess = self._net(planes, self._is_rough)
        return torch.column_stack([guess.value, guess.lead, guess.logits])

    def _frozen(self, net: ResNet) -> ResNet:
        net = copy.deepcopy(net).eval().requires_grad_(False)
        if self._is_rough:
            net.blocks = nn.ModuleList(map(_FusedBlock, net.blocks))
        return net


class _FusedBlock(nn.Module):
    """A `Block` in bfloat16. cuDNN normalises, adds and clips as it convolves."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        assert isinstance(block, Block)
        self.first, self.first_bias = _folded(block.first)
        self.second, self.second_bias = _folded(block.second)
        self.overview = block.overview and block.overview.bfloat16()

    def forward(self, planes: Tensor) -> Tensor:
        if self.overview is None:
            inner = torch.cudnn_convolution_relu(
                planes, self.first, self.first_bias, _ONES, _ONES, _ONES, 1
            )
        else:
            shift = (
                self.overview(planes.mean((2, 3), keepdim=True)) + self.first_bias[:, None, None]
            )
            inner = nn.functional.conv2d(planes, self.first, padding=1).add_(shift).relu_()
        return torch.cudnn_convolution_add_relu(
            inner, self.second, planes, 1, self.second_bias, _ONES, _ONES, _ONES, 1
        )


def _folded(layer: Convolution) -> list[nn.Parameter]:
    norm = layer.norm
    mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
    weight, bias = fuse_conv_bn_weights(
        layer.weight, None, mean, variance, norm.eps, norm.weight, norm.bias
    )
    folded = weight.contiguous(memory_format=torch.channels_last), bias
    return [nn.Parameter(one.bfloat16(), requires_grad=False) for one in folded]
