"""The residual net, for any game with a board."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..nets.int8.weights import (
    HEAD_CHANNELS,
    HIDDEN,
    LEAD,
    NORM_EPSILON,
    PASS,
    POLICIES,
    REFERENCE_SIZE,
)
from .fused_layer import can_fuse, fused_layer
from .policy_head import PolicyHead

_POOL_EVERY = 3  # blocks
_VARIANCE = PASS + POLICIES  # among the scalars. Any further passes come after it


class Prediction(NamedTuple):
    """What Jigo's residual net gives a loss, for the side to move in n positions.

    Attributes:
        values: Shape (n,).
        logits: Shape (n, actions).
        leads: Shape (n,).
        owners: Shape (n, rows, columns).
        value_logits: Shape (n,): of winning.
        short_values: Shape (n,): what the next few searches will think.
        variances: Shape (n,): the squared error of that.
        reply_logits: Shape (n, actions): for the opponent's next move.
        optimistic_logits: Shape (n, actions): the policy where things turn out better than thought.

    Examples:
        >>> def loss(outputs, batch):
        ...     return default_loss(outputs, batch) + 0.01 * outputs.logits.square().mean()
        >>> net = train(TicTacToe(), out="runs/calm", rounds=2, games=8, loss=loss)
    """

    values: Tensor
    logits: Tensor
    leads: Tensor
    owners: Tensor
    value_logits: Tensor
    short_values: Tensor
    variances: Tensor
    reply_logits: Tensor
    optimistic_logits: Tensor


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
    """In every third, the whole board's mean reaches each cell: the score, or a distant threat."""

    def __init__(self, channels: int, index: int) -> None:
        super().__init__()
        self.first = Convolution(channels, channels)
        self.second = Convolution(channels, channels, gain=0.3)
        pools = index % _POOL_EVERY == _POOL_EVERY - 1
        self.overview = nn.Conv2d(channels, channels, 1) if pools else None

    def forward(self, planes: Tensor) -> Tensor:
        overview = self.overview and _at_each_cell(planes.mean((2, 3), True), self.overview)[0]
        result: Tensor = self.second(self.first(planes, overview), planes)
        return result


class ResNet(nn.Module):
    """With `sides`, it learns a bias for each of that board's cells."""

    def __init__(
        self,
        planes: int,
        blocks: int,
        channels: int,
        policy: PolicyHead,
        sides: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.zeros(*sides, channels)) if sides else None
        self.stem = Convolution(planes, channels)
        self.blocks = nn.ModuleList(Block(channels, index) for index in range(blocks))
        self.points = nn.Conv2d(channels, 1 + POLICIES * policy.roles, 1)  # the second is the owner
        self.features = nn.Conv2d(channels, HEAD_CHANNELS, 1)
        self.hidden = nn.Linear(2 * HEAD_CHANNELS + 1 + planes, HIDDEN)
        self.scalars = nn.Linear(HIDDEN, PASS + 1 + POLICIES * max(policy.passes, 1))
        self.policy = policy
        # The search listens to the lead, so it must say nothing unless a loss teaches it.
        self.scalars.weight.data[LEAD] = self.scalars.bias.data[LEAD] = 0

    @property
    def takes_any_size(self) -> bool:
        return self.embedding is None and self.policy.takes_any_size

    def forward(self, planes: Tensor, in_bfloat16: bool = False) -> Prediction:
        """`in_bfloat16` is for the blocks alone."""
        biases = None if self.embedding is None else self.embedding.permute(2, 0, 1)[None]
        trunk = self.stem(planes.contiguous(memory_format=torch.channels_last), biases)
        with torch.autocast(planes.device.type, torch.bfloat16) if in_bfloat16 else nullcontext():
            trunk = trunk.bfloat16() if in_bfloat16 else trunk
            for block in self.blocks:
                trunk = block(trunk)
        trunk = trunk.to(planes.dtype)
        points, features = _at_each_cell(trunk, self.points, self.features)
        owners, features = points[:, 1].tanh(), features.relu().mean((2, 3))
        size = (planes.shape[2] + planes.shape[3]) / 2
        # The owners' sum is in units of the board's side, so that the head can weigh it against
        # an input in those units, such as a komi, on any board.
        area = owners.mean((1, 2))[:, None] * size
        summary = [features, features * (size / REFERENCE_SIZE - 1), area, planes.mean((2, 3))]
        scalars = self.scalars(self.hidden(torch.cat(summary, 1)).relu())
        values, leads, short_values = scalars[:, :PASS].tanh().unbind(1)
        variances = nn.functional.softplus(scalars[:, _VARIANCE]) / 8
        logits, *others = self.policy(self._scores(points, scalars)).unbind(1)
        return Prediction(
            values, logits, leads, owners, 2 * scalars[:, 0], short_values, variances, *others
        )

    def _scores(self, points: Tensor, scalars: Tensor) -> Tensor:
        """Shape (n, POLICIES, scores)."""
        cells = torch.unflatten(torch.cat([points[:, :1], points[:, 2:]], 1), 1, (-1, POLICIES))
        passes = torch.cat([scalars[:, PASS:_VARIANCE], scalars[:, _VARIANCE + 1 :]], 1)
        passes = torch.unflatten(passes, 1, (-1, POLICIES))[:, : self.policy.passes]
        return torch.cat([cells.transpose(1, 2).flatten(2), passes.transpose(1, 2)], 2)


def _at_each_cell(planes: Tensor, *layers: Any) -> list[Tensor]:
    """1x1 convolutions as one product of matrices, which on a CPU is several times as fast."""
    weights, biases = zip(*((one.weight.flatten(1), one.bias) for one in layers), strict=True)
    found = nn.functional.linear(planes.permute(0, 2, 3, 1), torch.cat(weights), torch.cat(biases))
    return [one.permute(0, 3, 1, 2) for one in torch.split(found, [*map(len, biases)], 3)]
