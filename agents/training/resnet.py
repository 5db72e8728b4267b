"""The residual net for Go and tic-tac-toe. It has no fixed board size."""

from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..nets.int8.weights import HEAD_CHANNELS, HIDDEN, NORM_EPSILON, REFERENCE_SIZE
from ..nets.views import INPUT_PLANES
from .fused_layer import can_fuse, fused_layer

POOL_EVERY = 3  # blocks


class Prediction(NamedTuple):
    """For the side to move. Only training uses those after the first four."""

    value: Tensor  # (n,)
    lead: Tensor  # (n,)
    logits: Tensor  # (n, actions)
    ownership: Tensor  # (n, size, size)
    value_logit: Tensor  # (n,): of winning
    short_term: Tensor  # (n,): what the next few searches will think
    variance: Tensor  # (n,): the squared error of that
    reply_logits: Tensor  # (n, actions): the opponent's next move
    optimistic_logits: Tensor  # (n, actions): the policy where things turn out better than thought


class Convolution(nn.Module):
    """3x3, with batch normalisation and a ReLU. The weight is a matrix, which Muon optimises."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs, NORM_EPSILON)
        nn.init.constant_(self.norm.weight, gain)

    @property
    def weight(self) -> Tensor:
        return self.matrix.view(len(self.matrix), 3, 3, -1).permute(0, 3, 1, 2)

    def forward(self, planes: Tensor, addend: Tensor | None = None) -> Tensor:
        if can_fuse(planes, len(self.matrix)):
            return fused_layer(planes, self.matrix, self.norm, addend)
        normalised: Tensor = self.norm(nn.functional.conv2d(planes, self.weight, padding=1))
        return torch.relu(normalised if addend is None else normalised + addend)


class Block(nn.Module):
    """With `pools`, the whole board's mean reaches every point: the score, or a distant ko."""

    def __init__(self, channels: int, pools: bool) -> None:
        super().__init__()
        self.first = Convolution(channels, channels)
        self.second = Convolution(channels, channels, gain=0.3)
        self.overview = nn.Conv2d(channels, channels, 1) if pools else None

    def forward(self, planes: Tensor) -> Tensor:
        overview = self.overview and self.overview(planes.mean((2, 3), keepdim=True))
        result: Tensor = self.second(self.first(planes, overview), planes)
        return result


class ResNet(nn.Module):
    def __init__(self, kind: str, blocks: int, channels: int) -> None:
        super().__init__()
        self.kind = kind
        self.stem = Convolution(INPUT_PLANES[kind], channels)
        self.blocks = nn.ModuleList(
            Block(channels, pools=index % POOL_EVERY == POOL_EVERY - 1) for index in range(blocks)
        )
        self.points = nn.Conv2d(channels, 4, 1)  # the policy, the owner, the other two policies
        self.features = nn.Conv2d(channels, HEAD_CHANNELS, 1)
        self.hidden = nn.Linear(2 * HEAD_CHANNELS + 1 + INPUT_PLANES[kind], HIDDEN)
        # The value, the lead, the short term and the pass; the other two passes, and the variance.
        self.scalars = nn.Linear(HIDDEN, 7)

    def forward(self, planes: Tensor, in_bfloat16: bool = False) -> Prediction:
        """`in_bfloat16` is for the blocks alone."""
        trunk = self.stem(planes.contiguous(memory_format=torch.channels_last))
        with torch.autocast(planes.device.type, torch.bfloat16) if in_bfloat16 else nullcontext():
            trunk = trunk.bfloat16() if in_bfloat16 else trunk
            for block in self.blocks:
                trunk = block(trunk)
        trunk = trunk.to(planes.dtype)
        points = self.points(trunk).flatten(2)
        size = planes.shape[-1]
        ownership = points[:, 1].tanh().view(-1, size, size)
        features = self.features(trunk).relu().mean((2, 3))
        # The ownership's sum and the komi plane are both in units of the board's side, so that the
        # head can weigh one against the other on any board.
        area = ownership.mean((1, 2))[:, None] * size
        summary = [features, features * (size / REFERENCE_SIZE - 1), area, planes.mean((2, 3))]
        scalars = self.scalars(self.hidden(torch.cat(summary, 1)).relu())
        value, lead, short_term = scalars[:, :3].tanh().unbind(1)
        policies = torch.cat([points[:, :1], points[:, 2:]], 1)
        if self.kind == "go":
            policies = torch.cat([policies, scalars[:, 3:6, None]], 2)
        logits, *others = policies.unbind(1)
        variance = nn.functional.softplus(scalars[:, 6]) / 8
        return Prediction(
            value, lead, logits, ownership, 2 * scalars[:, 0], short_term, variance, *others
        )
