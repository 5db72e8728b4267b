"""A plain `Game` with a Python `State`, in the form that kernels take when run as Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .compiling.structs import Array
from .game import State, reward
from .hooks import Hooks


@dataclass
class Cell:
    """It stands in for a position."""

    state: Any = None


class PlainHooks(Hooks):
    def to_play(self, position: Cell) -> int:
        return int(position.state.to_play)

    def write_mask(self, position: Cell, mask: Array, _: Array) -> None:
        mask[:] = position.state.legal_mask()

    def play(self, position: Cell, action: int, _: Array) -> None:
        position.state.play(int(action))

    def is_over(self, position: Cell) -> bool:
        return position.state.outcome is not None

    def margin(self, position: Cell) -> float:
        """Its outcome's own margin may be missing, or may not name the winner."""
        return reward(position.state.outcome, 0)

    def write_observation(self, position: Cell, player: int, observation: Array) -> None:
        observation[...] = position.state.observe(int(player))

    def copy_position(self, target: Cell, source: Cell) -> None:
        target.state = source.state.copy()


def cells(states: Sequence[State | None]) -> Array:
    return np.array([Cell(None if state is None else state.copy()) for state in states], object)
