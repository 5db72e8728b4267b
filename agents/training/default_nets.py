"""A net to fit any game: a residual one for a board, and an MLP for any other observation."""

import math

import torch
from torch import Tensor, nn

from .resnet import POOL_EVERY, Block, Convolution

_HEAD_CHANNELS, _HIDDEN = 4, 64
_UNITS_A_CHANNEL = 4
_FEW_PLANES = 4


def default_net(
    observation: tuple[int, ...],
    actions: int,
    blocks: int,
    channels: int,
    declared: str | None = None,
    given: str = "",
) -> tuple[nn.Module, str]:
    """The module, and the layout that it takes. The game's is `declared`, or else `given`."""
    if len(observation) != 3 or declared == "flat":
        return Mlp(math.prod(observation), actions, blocks, _UNITS_A_CHANNEL * channels), "flat"
    if (declared or given) != "channels_first":
        return BoardNet(observation, actions, blocks, channels), "channels_first"
    # Unless a game says otherwise, channels_last stands for the order in which it gives them.
    layout = declared or "channels_last"
    return BoardNet((*observation[1:], observation[0]), actions, blocks, channels), layout


def check_planes_come_last(observation: tuple[int, ...], actions: int) -> None:
    """Refuse three axes that look like (planes, rows, columns), or that leave it open."""
    first, middle, last = observation
    is_thin = last < min(first, middle)
    if middle == last:
        come_last = False
    elif is_thin and last <= _FEW_PLANES:
        come_last = True
    elif actions in (last, middle * last, middle * last + 1):  # a column, or a cell and a pass
        come_last = False
    else:
        has_cell_actions = actions in (first * middle, first * middle + 1)
        come_last = is_thin or has_cell_actions or first == middle > _FEW_PLANES
    if not come_last:
        raise ValueError(
            f"cannot tell which axes of the observation {observation} are the board: say so with "
            "Shapes(layout=...), or give "
            f"observation=channels_first for {first} planes of {middle}x{last}, or "
            f"observation=channels_last for {last} planes of {first}x{middle}"
        )


class BoardNet(nn.Module):
    """Its heads are dense, as nothing says which action belongs to which point."""

    def __init__(self, observation: tuple[int, ...], actions: int, blocks: int, channels: int):
        super().__init__()
        rows, columns, planes = observation
        pools = (index % POOL_EVERY == POOL_EVERY - 1 for index in range(blocks))
        self.trunk = nn.Sequential(
            Convolution(planes, channels), *(Block(channels, one) for one in pools)
        )
        self.narrow = nn.Conv2d(channels, 2 * _HEAD_CHANNELS, 1)
        features = _HEAD_CHANNELS * rows * columns
        self.policy = nn.Linear(features, actions)
        self.value = nn.Sequential(nn.Linear(features, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        trunk = self.trunk(boards.contiguous(memory_format=torch.channels_last))
        for_value, for_policy = self.narrow(trunk).relu().flatten(1).chunk(2, 1)
        return self.value(for_value)[:, 0].tanh(), self.policy(for_policy)


class Mlp(nn.Module):
    def __init__(self, inputs: int, actions: int, blocks: int, units: int) -> None:
        super().__init__()
        self.stem = nn.Linear(inputs, units)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(units), nn.Linear(units, units), nn.ReLU(), nn.Linear(units, units)
            )
            for _ in range(blocks)
        )
        self.head = nn.Sequential(nn.LayerNorm(units), nn.Linear(units, 1 + actions))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        trunk = self.stem(observations)
        for block in self.blocks:
            trunk = trunk + block(trunk)
        outputs = self.head(trunk)
        return outputs[:, 0].tanh(), outputs[:, 1:]
