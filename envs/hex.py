"""Hex, without the swap rule.

A player's stones in a line are the bits of one number. The lines are rows for the first player and
columns for the second, so that each must join their own first line to their last.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .board import Board
from .compiling.rng import random_below
from .hex_bridges import MAX_BRIDGED_SIZE, score_moves
from .hooks import hook
from .rules import Rules
from .shapes import Shapes
from .support.checks import whole_number
from .symmetry import Symmetry

MAX_SIZE = 26  # a letter for each column


@dataclass(frozen=True)
class Hex(Rules):
    """The first player joins the top to the bottom, and the second the left to the right.

    `size` is from 1 to 26. Actions are the cells, row by row from the top left. An observation has
    shape (size, size, 4), int8: the observer's stones, the opponent's, ones if the observer joins
    the top to the bottom, and ones if the left to the right.

    Examples:
        >>> state = Hex(size=2).new_state()
        >>> for cell in (1, 0, 2):
        ...     state.play(cell)
        >>> state.outcome
        Outcome(winner=0, reason='top joined to bottom', margin=1.0)
    """

    size: int = 7

    def __post_init__(self) -> None:
        vars(self)["size"] = whole_number("size", self.size, 1, MAX_SIZE)

    def shapes(self) -> Shapes:
        size = self.size
        fields = [
            ("board", "i1", (size, size)),
            ("stones", "u4", (2, size + 2)),  # with a spare line for either edge
            ("joined", "u4", (2, size + 2)),  # those that a chain joins to the first edge
            ("count", "u2"),
        ]
        board = Board(
            "board",
            cells="hexagons",
            rows_from="top",
            edges=(("top", "bottom"), ("left", "right")),
            colours=("#ece6d8", "#c8402f", "#2a66b0"),
        )
        seen = (size, size, 4)
        return Shapes(size**2, seen, fields, np.int8, (0, 1), layout="channels_last", board=board)

    def start(self, position: Any) -> None:
        position.joined[:, 0] = 2**self.size - 1

    def to_play(self, position: Any) -> int:
        return int(position.count & 1)

    def write_mask(self, position: Any, mask: NDArray[np.bool_]) -> None:
        for cell in range(self.size**2):
            mask[cell] = position.board.flat[cell] == 0

    def play(self, position: Any, action: int) -> None:
        player, (row, column) = self.to_play(position), divmod(action, self.size)
        position.board[row, column] = 1 + player
        position.count += 1
        line, place = (column, row) if player else (row, column)
        position.stones[player, 1 + line] |= 1 << place
        self.spread(position.stones[player], position.joined[player], 1 + line)

    def spread(self, stones: Any, joined: Any, line: int) -> None:
        """Add to `joined` all that follows from new stones in that line."""
        last = line
        while line <= last:
            above, here, below = joined[line - 1], joined[line], joined[line + 1]
            touched = above | above >> 1 | here << 1 | here >> 1 | below | below << 1
            new = touched & stones[line] & ~here
            if new:
                joined[line] |= new
                line, last = max(line - 1, 1), min(max(last, line + 1), self.size)
            else:
                line += 1

    def is_over(self, position: Any) -> bool:
        return bool(position.joined[0, self.size] | position.joined[1, self.size])

    def margin(self, position: Any) -> float:
        return 1.0 if position.joined[0, self.size] else -1.0

    def write_observation(self, position: Any, player: int, observation: NDArray[np.int8]) -> None:
        for row in range(self.size):
            for column in range(self.size):
                stone = position.board[row, column]
                observation[row, column, 0] = stone == 1 + player
                observation[row, column, 1] = stone == 2 - player
                observation[row, column, 2 + player] = 1

    @hook
    def play_out(self, position: Any, rng: NDArray[np.uint64]) -> float:
        """Fill the board at random: stones that come after the winning one change no result."""
        empty = self.size**2 - position.count
        owed = (empty + 1 - self.to_play(position)) // 2  # to the first player
        for row in range(self.size):
            for column in range(self.size):
                if position.board[row, column] == 0:
                    is_first = random_below(rng, empty) < owed
                    position.stones[0, 1 + row] |= is_first << column
                    empty, owed = empty - 1, owed - is_first
        for line in range(1, self.size + 1):
            self.spread(position.stones[0], position.joined[0], line)
        return self.margin(position)

    @hook
    def solver_moves(self, position: Any, scores: NDArray[np.float32]) -> None:
        for cell in range(self.size**2):  # the nearer the middle, the higher
            y, x = 2 * (cell // self.size) + 1 - self.size, 2 * (cell % self.size) + 1 - self.size
            scores[cell] = (position.board.flat[cell] == 0) / (8 + y * y + x * x + y * x)
        if self.size <= MAX_BRIDGED_SIZE:
            score_moves(position.board, self.size, self.to_play(position), scores)

    def symmetries(self) -> Sequence[Symmetry]:
        return [Symmetry(range(self.size**2)[::-1], _half_turn)] if self.size > 1 else []

    def describe_ending(self, position: Any) -> str:
        return "top joined to bottom" if self.margin(position) > 0 else "left joined to right"

    def describe_refusal(self, position: Any, action: int) -> str:
        return "the cell is occupied"

    def __str__(self) -> str:
        return f"{self.size}x{self.size} Hex"


def _half_turn(observation: NDArray[Any]) -> NDArray[Any]:
    return observation[::-1, ::-1]
