"""The nets that the trainer makes, apart from the residual one, and where a game's board is."""

import torch
from torch import Tensor, nn

from .resnet import Block, Convolution

UNITS_A_CHANNEL = 4  # in the MLP
_HEAD_CHANNELS, _HIDDEN = 4, 64
_FEW_PLANES = 4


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
    """What a run in format 3 or earlier trains for a user's board. No new run has one."""

    def __init__(self, shape: tuple[int, ...], actions: int, blocks: int, channels: int):
        super().__init__()
        planes, rows, columns = shape
        self.trunk = nn.Sequential(
            Convolution(planes, channels), *(Block(channels, index) for index in range(blocks))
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
