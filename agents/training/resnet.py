"""The residual net for Go and tic-tac-toe. It has no fixed board size."""

from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..nets.views import INPUT_PLANES

HEAD_CHANNELS = 24
HIDDEN = 48
POOL_EVERY = 3  # blocks
REFERENCE_SIZE = 9


class Prediction(NamedTuple):
    """For the side to move. Only training uses the last two."""

    value: Tensor  # (n,)
    lead: Tensor  # (n,)
    logits: Tensor  # (n, actions)
    short_term: Tensor  # (n,): what the next few searches will think
    owners: Tensor  # (n, size, size)


def is_rough_on(device: torch.device, kind: str) -> bool:
    """Whether to use bfloat16. Processors that have it run twice as fast, and others imitate it."""
    if kind != "go":
        return False
    if device.type == "cuda":
        return bool(torch.version.cuda) and torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type != "cpu" or not hasattr(torch.cpu, "get_capabilities"):  # older torch cannot say
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Convolution(nn.Module):
    """3x3, with batch normalisation. The weight is a matrix, which is what Muon optimises."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs)
        nn.init.constant_(self.norm.weight, gain)

    @property
    def weight(self) -> Tensor:
        return self.matrix.view(len(self.matrix), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor) -> Tensor:
        normalised: Tensor = self.norm(nn.functional.conv2d(planes, self.weight, padding=1))
        return normalised


class Block(nn.Module):
    """With `pools`, the whole board's mean reaches every point: the score, or a distant ko."""

    def __init__(self, channels: int, pools: bool) -> None:
        super().__init__()
        self.first = Convolution(channels, channels)
        self.second = Convolution(channels, channels, gain=0.3)
        self.overview = nn.Conv2d(channels, channels, 1) if pools else None

    def forward(self, planes: Tensor) -> Tensor:
        inner: Tensor = self.first(planes)
        if self.overview is not None:
            inner = inner + self.overview(planes.mean((2, 3), keepdim=True))
        return torch.relu(planes + self.second(torch.relu(inner)))


class ResNet(nn.Module):
    def __init__(self, kind: str, blocks: int, channels: int) -> None:
        super().__init__()
        self.kind = kind
        self.stem = Convolution(INPUT_PLANES[kind], channels)
        self.blocks = nn.ModuleList(
            Block(channels, pools=index % POOL_EVERY == POOL_EVERY - 1) for index in range(blocks)
        )
        self.points = nn.Conv2d(channels, 2, 1)  # the policy and the owner
        self.features = nn.Conv2d(channels, HEAD_CHANNELS, 1)
        self.hidden = nn.Linear(2 * HEAD_CHANNELS + 1 + INPUT_PLANES[kind], HIDDEN)
        self.scalars = nn.Linear(HIDDEN, 4)  # the value, the lead, the short term and the pass

    def forward(self, planes: Tensor, is_rough: bool = False) -> Prediction:
        """`is_rough` runs the blocks in bfloat16."""
        trunk = torch.relu(self.stem(planes.contiguous(memory_format=torch.channels_last)))
        with torch.autocast(planes.device.type, torch.bfloat16) if is_rough else nullcontext():
            trunk = trunk.bfloat16() if is_rough else trunk
            for block in self.blocks:
                trunk = block(trunk)
        trunk = trunk.float()
        logits, owners = self.points(trunk).unbind(1)
        owners, size = owners.tanh(), planes.shape[-1]
        features = self.features(trunk).relu().mean((2, 3))
        # The owners' sum and the komi plane are both in units of the board's side, so that the
        # head can weigh one against the other on any board.
        area = owners.mean((1, 2))[:, None] * size
        summary = [features, features * (size / REFERENCE_SIZE - 1), area, planes.mean((2, 3))]
        scalars = self.scalars(self.hidden(torch.cat(summary, 1)).relu())
        value, lead, short_term = scalars[:, :3].tanh().unbind(1)
        logits = logits.flatten(1)
        if self.kind == "go":
            logits = torch.cat([logits, scalars[:, 3:]], 1)
        return Prediction(value, lead, logits, short_term, owners)
