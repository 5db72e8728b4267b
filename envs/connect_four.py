"""Connect Four. A player's discs in a column are the bits of one number, from the bottom up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .board import Board
from .compiling.rng import random_below
from .hooks import hook
from .rules import Rules
from .shapes import Shapes
from .support.checks import whole_number
from .symmetry import Symmetry

MAX_SIDE = 26  # a letter for each column
RIM = 3  # empty columns on either side, so that no line through a disc leaves the array


@dataclass(frozen=True)
class ConnectFour(Rules):
    """Players drop discs into columns, and four in a line win. Actions are the columns from 0.

    `rows` and `columns` are from 1 to 26. An observation has shape (rows, columns, 2), int8, with
    the top row first: the observer's discs, then the opponent's.

    Examples:
        >>> state = ConnectFour().new_state()
        >>> for column in (3, 4, 3, 4, 3, 4, 3):
        ...     state.play(column)
        >>> state.outcome
        Outcome(winner=0, reason='four in a row', margin=1.0)
    """

    rows: int = 6
    columns: int = 7

    def __post_init__(self) -> None:
        for name in ("rows", "columns"):
            vars(self)[name] = whole_number(name, getattr(self, name), 1, MAX_SIDE)

    def shapes(self) -> Shapes:
        fields = [
            ("discs", "u4", (2, RIM + self.columns + RIM)),
            ("heights", "u1", (self.columns,)),
            ("count", "u2"),
            ("won", "?"),
        ]
        board = Board(self.grid, actions="columns", colours=("#2a66b0", "#c8402f", "#f2c53d"))
        seen = (self.rows, self.columns, 2)
        return Shapes(
            self.columns, seen, fields, np.int8, (0, 1), layout="channels_last", board=board
        )

    def to_play(self, position: Any) -> int:
        return int(position.count & 1)

    def write_mask(self, position: Any, mask: NDArray[np.bool_]) -> None:
        for column in range(self.columns):
            mask[column] = position.heights[column] < self.rows

    def play(self, position: Any, action: int) -> None:
        discs = position.discs[self.to_play(position)]
        discs[RIM + action] |= 1 << position.heights[action]
        position.heights[action] += 1
        position.count += 1
        position.won = self.has_four(discs, RIM + action)

    def has_four(self, discs: NDArray[np.uint32], column: int) -> bool:
        """Whether a line of four touches that column. Each `&` tests every height at once."""
        own = discs[column]
        fours = own & own >> 1 & own >> 2 & own >> 3
        for left in range(4):
            a, b = discs[column - left], discs[column - left + 1]
            c, d = discs[column - left + 2], discs[column - left + 3]
            fours |= (
                (a & b & c & d) | (a & b >> 1 & c >> 2 & d >> 3) | (a >> 3 & b >> 2 & c >> 1 & d)
            )
        return bool(fours)

    def is_over(self, position: Any) -> bool:
        return bool(position.won or position.count == self.rows * self.columns)

    def margin(self, position: Any) -> float:
        return float(position.won * (2 * self.to_play(position) - 1))

    def write_observation(self, position: Any, player: int, observation: NDArray[np.int8]) -> None:
        for column in range(self.columns):
            own = position.discs[player, RIM + column]
            theirs = position.discs[1 - player, RIM + column]
            for height in range(self.rows):
                observation[self.rows - 1 - height, column, 0] = own >> height & 1
                observation[self.rows - 1 - height, column, 1] = theirs >> height & 1

    @hook
    def play_out(self, position: Any, rng: NDArray[np.uint64]) -> float:
        """Drawing again after a full column is quicker than listing the others."""
        while not self.is_over(position):
            column = random_below(rng, self.columns)
            if position.heights[column] < self.rows:
                self.play(position, column)
        return self.margin(position)

    @hook
    def solver_moves(self, position: Any, scores: NDArray[np.float32]) -> None:
        """A win, or else the moves that allow none. Those that make most threats come first."""
        height, player = self.rows + 1, self.to_play(position)  # a spare bit ends each column
        if height * self.columns > 63:
            for column in range(self.columns):
                scores[column] = position.heights[column] < self.rows
            return
        own = theirs = bottom = 0
        for column in range(self.columns):
            own |= position.discs[player, RIM + column] << column * height
            theirs |= position.discs[1 - player, RIM + column] << column * height
            bottom |= 1 << column * height
        empty = bottom * (2**self.rows - 1) & ~(own | theirs)
        playable, threats = ((own | theirs) + bottom) & empty, self.fourths(theirs) & empty
        wins, blocks = self.fourths(own) & playable, threats & playable
        choices = (blocks or playable) & ~(threats >> 1)
        if wins or blocks & (blocks - 1):
            choices = wins
        for column in range(self.columns):
            disc = choices & 2**self.rows - 1 << column * height
            if disc:
                scores[column] = self.columns - abs(column - self.columns // 2)
                made = self.fourths(own | disc) & empty & ~disc
                while made:
                    scores[column] += self.columns
                    made &= made - 1

    def fourths(self, discs: int) -> int:
        """On the whole board as one number: the cells that would complete a line."""
        found = discs << 1 & discs << 2 & discs << 3
        for step in (self.rows, self.rows + 1, self.rows + 2):
            before, after = discs << step & discs << 2 * step, discs >> step & discs >> 2 * step
            found |= before & (discs << 3 * step | discs >> step)
            found |= after & (discs >> 3 * step | discs << step)
        return found

    def grid(self, position: Any) -> NDArray[Any]:
        heights = np.arange(self.rows)[::-1, None]
        first, second = position.discs[:, None, RIM:-RIM] >> heights & 1
        return np.asarray(first - second)

    def symmetries(self) -> Sequence[Symmetry]:
        return [Symmetry(range(self.columns)[::-1], np.fliplr)] if self.columns > 1 else []

    def describe_ending(self, position: Any) -> str:
        return "four in a row" if position.won else "board full"

    def describe_refusal(self, position: Any, action: int) -> str:
        return "the column is full"

    def __str__(self) -> str:
        return f"{self.rows}x{self.columns} Connect Four"
