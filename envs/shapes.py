"""The arrays of a game."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .support.checks import whole_number

MAX_ACTIONS = 2**20
MAX_BYTES = 2**24  # of a position, and of an observation


@dataclass(frozen=True)
class Shapes:
    """What `Rules.shapes` returns.

    Attributes:
        actions: How many there are, up to 2**20. They are numbered from 0.
        observation: The shape of what a net sees. A board is (rows, columns, planes).
        position: The fields of a NumPy structured dtype, each of numbers.
        observation_dtype: Bool, an integer type, float32 or float64.
        observation_range: The bounds of the environments' observation space.

    Raises:
        ValueError: If NumPy makes no such dtype, or a position or an observation is over 16 MiB.

    Examples:
        >>> Shapes(7, (6, 7, 2), [("board", "i1", (6, 7)), ("count", "i2")]).position.itemsize
        44
    """

    actions: int
    observation: tuple[int, ...]
    position: Any
    observation_dtype: DTypeLike = np.float32
    observation_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.observation, tuple | list) or not self.observation:
            raise ValueError(f"observation is a shape, such as (6, 7, 2), not {self.observation!r}")
        shape = tuple(whole_number("an observation's side", side, 1) for side in self.observation)
        try:
            position, cell = np.dtype(self.position, align=True), np.dtype(self.observation_dtype)
        except (TypeError, ValueError) as error:
            raise ValueError(f"NumPy makes no dtype of the shapes: {error}") from None
        if not position.names or not position.itemsize or not _holds_numbers(position):
            raise ValueError('a position lists fields of numbers, such as [("board", "i1", (9,))]')
        if cell.names or not _holds_numbers(cell):
            raise ValueError(
                f"an observation holds bools, integers, float32 or float64, not {cell}"
            )
        if max(position.itemsize, cell.itemsize * math.prod(shape)) > MAX_BYTES:
            raise ValueError(f"a position and an observation may each take {MAX_BYTES >> 20} MiB")
        actions = whole_number("the number of actions", self.actions, 1, MAX_ACTIONS)
        vars(self).update(
            actions=actions, observation=shape, position=position, observation_dtype=cell
        )


def _holds_numbers(dtype: np.dtype[Any]) -> bool:
    if dtype.base.names:
        return all(_holds_numbers(dtype.base[name]) for name in dtype.base.names)
    return dtype.base.kind in "biuf" and dtype.base.char not in "eg" and dtype.base.isnative
