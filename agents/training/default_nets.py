"""The nets that the trainer makes, apart from the residual one, and where a game's board is."""

import itertools

import torch
from torch import Tensor, nn

from .resnet import Block, Convolution

UNITS_A_CHANNEL = 4  # in the MLP
_HEAD_CHANNELS, _HIDDEN = 4, 64
_FEW_PLANES = 4
_RAMPS_A_NUMBER, _MOST_RAMPS = 32, 1024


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


class Ramps(nn.Module):
    """Adds an input for each gap between the values that a number takes in the `examples`.

    It rises from 0 to 1 over that gap (Gorishniy et al., 2022). From a bare count, a net is slow
    to learn that 3 may matter where 2 and 4 do not.
    """

    columns: Tensor
    lows: Tensor
    gaps: Tensor

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        levels = {at: one.unique() for at, one in enumerate(examples.T)}
        levels = {at: one for at, one in levels.items() if len(one) > 2}
        most = min(_RAMPS_A_NUMBER, _MOST_RAMPS // max(len(levels), 1))
        ramps = [
            (at, low, high - low)
            for at, one in levels.items()
            for low, high in itertools.pairwise(one[:: -(-len(one) // (most + 1))].tolist())
        ]
        columns, lows, gaps = torch.tensor(ramps).reshape(-1, 3).T.contiguous()
        for name, one in (("columns", columns.long()), ("lows", lows), ("gaps", gaps)):
            self.register_buffer(name, one.clone())

    def forward(self, observations: Tensor) -> Tensor:
        ramps = (observations.index_select(1, self.columns) - self.lows) / self.gaps
        return torch.cat([observations, ramps.clamp(0, 1)], 1)


class Mlp(nn.Module):
    def __init__(
        self, inputs: int, actions: int, blocks: int, units: int, ramps: Ramps | None = None
    ) -> None:
        super().__init__()
        self.ramps = ramps if ramps is not None and len(ramps.columns) else None
        self.stem = nn.Linear(inputs + (len(self.ramps.columns) if self.ramps else 0), units)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(units), nn.Linear(units, units), nn.ReLU(), nn.Linear(units, units)
            )
            for _ in range(blocks)
        )
        self.head = nn.Sequential(nn.LayerNorm(units), nn.Linear(units, 1 + actions))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        trunk = self.stem(self.ramps(observations) if self.ramps else observations)
        for block in self.blocks:
            trunk = trunk + block(trunk)
        outputs = self.head(trunk)
        return outputs[:, 0].tanh(), outputs[:, 1:]
