"""What a game is: its arrays, and its board."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .board import Board
from .layouts import LAYOUTS
from .support.checks import finite_number, one_of, whole_number

MAX_ACTIONS = 2**20
MAX_BYTES = 2**24  # of a position, and of an observation


@dataclass(frozen=True)
class Shapes:
    """What `Rules.shapes` returns.

    Attributes:
        actions: How many there are, up to 2**20. They are numbered from 0.
        observation: The shape of what a net sees.
        position: The fields of a NumPy structured dtype, each of numbers. A game that is a
            Python object has none.
        observation_dtype: Bool, an integer type, float32 or float64.
        observation_range: The bounds of the environments' observation space.
        layout: The observation's: "channels_last" for (rows, columns, planes), "channels_first"
            for (planes, rows, columns), or "flat" if it is no picture of a board.
        board: How the game looks, from which come its text, its picture and its moves' names.
        planes: How many the hook `write_planes` writes, each of the observation's rows and columns.
        margin_scale: A middling margin. With one, a net's search prefers larger wins a little.

    Raises:
        ValueError: If NumPy makes no such dtype, a position or an observation is over 16 MiB, or
            the declarations do not fit one another.

    Examples:
        >>> Shapes(7, (6, 7, 2), [("board", "i1", (6, 7)), ("count", "i2")]).position.itemsize
        44
    """

    actions: int
    observation: tuple[int, ...]
    position: Any = None
    observation_dtype: DTypeLike = np.float32
    observation_range: tuple[float, float] | None = None
    _: KW_ONLY
    layout: str | None = None
    board: Board | None = field(default=None, compare=False, repr=False)  # no kernel sees it
    planes: int = 0
    margin_scale: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.observation, tuple | list) or not self.observation:
            raise ValueError(f"observation is a shape, such as (6, 7, 2), not {self.observation!r}")
        shape = tuple(whole_number("an observation's side", side, 1) for side in self.observation)
        try:
            position, cell = np.dtype(self.position, align=True), np.dtype(self.observation_dtype)
        except (TypeError, ValueError) as error:
            raise ValueError(f"NumPy makes no dtype of the shapes: {error}") from None
        is_sound = position.names and position.itemsize and _holds_numbers(position)
        if self.position is not None and not is_sound:
            raise ValueError('a position lists fields of numbers, such as [("board", "i1", (9,))]')
        if cell.names or not _holds_numbers(cell):
            raise ValueError(
                f"an observation holds bools, integers, float32 or float64, not {cell}"
            )
        if max(position.itemsize, cell.itemsize * math.prod(shape)) > MAX_BYTES:
            raise ValueError(f"a position and an observation may each take {MAX_BYTES >> 20} MiB")
        actions = whole_number("the number of actions", self.actions, 1, MAX_ACTIONS)
        vars(self).update(actions=actions, observation=shape, observation_dtype=cell)
        vars(self)["position"] = None if self.position is None else position
        one_of("layout", self.layout, (*LAYOUTS, None))
        if self.layout in LAYOUTS[:2] and len(shape) != 3:
            raise ValueError(f"layout={self.layout!r} is for three axes, and not for {shape}")
        if whole_number("planes", self.planes, 0, MAX_BYTES // 4) and not self.sides:
            raise ValueError('planes need a layout: "channels_last" or "channels_first"')
        if self.margin_scale is not None:
            finite_number("margin_scale", self.margin_scale, low=1e-9)
        if self.board is not None:
            vars(self)["board"] = self._fitted(self.board)

    @property
    def sides(self) -> tuple[int, ...]:
        """The observation's rows and columns, if its layout says which they are."""
        by_layout = {"channels_last": self.observation[:2], "channels_first": self.observation[1:]}
        return by_layout.get(self.layout or "", ())

    def _fitted(self, board: Board) -> Board:
        if not isinstance(board, Board):
            raise ValueError(f"board must be a jigo.envs.Board, not {board!r}")
        stored: tuple[int, ...] = ()
        if isinstance(board.grid, str):
            if board.grid not in (names := getattr(self.position, "names", ())):
                raise ValueError(f"the board's grid {board.grid!r} is none of the fields {names}")
            stored = self.position[board.grid].shape
        if not (shape := board.shape or stored * (len(stored) == 2) or self.sides):
            raise ValueError("cannot tell the board's rows and columns: give it shape=")
        readings = self.observation[:2], self.observation[1:]
        if self.sides and self.sides != shape and shape in readings:
            fault = f"makes the observation {self.observation} a board of {self.sides}"
            raise ValueError(f"layout={self.layout!r} {fault}, and the board is {shape}")
        needed = {"cells": math.prod(shape), "columns": shape[1]}.get(str(board.actions), 0)
        if needed > self.actions:
            fault = f"the board has {needed} {board.actions}, and the game {self.actions} actions"
            raise ValueError(f"{fault}: say which cells each touches, with Board(actions=...)")
        return replace(board, shape=shape, action_count=self.actions)


def _holds_numbers(dtype: np.dtype[Any]) -> bool:
    if dtype.base.names:
        return all(_holds_numbers(dtype.base[name]) for name in dtype.base.names)
    return dtype.base.kind in "biuf" and dtype.base.char not in "eg" and dtype.base.isnative
