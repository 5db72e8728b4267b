"""Othello. A player's discs in a row are the bits of one number, so a row is tested at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .board import Board
from .hooks import hook
from .rules import Rules
from .shapes import Shapes
from .support.checks import whole_number
from .symmetry import Symmetry, square_symmetries

MAX_SIZE = 26  # a letter for each column
FEW_DISCS = 12  # one move hardly ever takes more
DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


@dataclass(frozen=True)
class Othello(Rules):
    """Black moves first. Actions are the squares, row by row from the top left, and then a pass.

    `size` is even, from 4 to 26. An observation has shape (size, size, 3), int8: the observer's
    discs, the opponent's, and ones, by which a net that pads with zeros can see the edges.

    Examples:
        >>> Othello().new_state().legal_mask().nonzero()[0].tolist()
        [19, 26, 37, 44]
    """

    size: int = 8

    def __post_init__(self) -> None:
        vars(self)["size"] = whole_number("size", self.size, 4, MAX_SIZE)
        if self.size % 2:
            raise ValueError(f"size must be even, not {self.size}")

    def shapes(self) -> Shapes:
        size, rows = self.size, self.size + 2  # an empty row at either end stops every line
        fields = [("discs", "u4", (2, rows)), ("legal", "u4", (rows,)), ("turn", "u1")]
        fields += [("stuck", "u1")]  # 1 if the mover has no square, and 2 if neither player has
        board = Board(self.grid, rows_from="top", colours=("#2e7d4f", "#1c1c1c", "#fafafa"))
        actions, seen = size**2 + 1, (size, size, 3)
        declared: Any = {"layout": "channels_last", "board": board, "margin_scale": 2 * size}
        return Shapes(actions, seen, fields, np.int8, (0, 1), **declared)

    def start(self, position: Any) -> None:
        half = self.size // 2
        position.discs[:, half : half + 2] = np.array([[0b10, 0b01], [0b01, 0b10]]) << (half - 1)
        self.find_moves(position, 0)

    def to_play(self, position: Any) -> int:
        return int(position.turn)

    def write_mask(self, position: Any, mask: NDArray[np.bool_]) -> None:
        if position.stuck:
            mask[self.size**2] = True
            return
        for row in range(self.size):
            legal = position.legal[1 + row]
            for column in range(self.size):
                mask[row * self.size + column] = legal >> column & 1

    def play(self, position: Any, action: int) -> None:
        if action < self.size**2:
            self.place(position, 1 + action // self.size, 1 << action % self.size)
        position.turn, position.stuck = 1 - position.turn, 0
        while position.stuck < 2 and not self.find_moves(position, position.turn ^ position.stuck):
            position.stuck += 1

    def place(self, position: Any, row: int, disc: int) -> None:
        own, theirs = position.discs[position.turn], position.discs[1 - position.turn]
        own[row] |= disc
        for down, right in DIRECTIONS:
            y, bit = row, disc
            for _ in range(self.flanked(own, theirs, row, disc, down, right)):
                y, bit = y + down, bit << 1 >> (1 - right)
                own[y], theirs[y] = own[y] | bit, theirs[y] ^ bit

    def flanked(self, own: Any, theirs: Any, row: int, disc: int, down: int, right: int) -> int:
        """How many of `theirs` lie between `disc` and one of `own`, in one direction."""
        count, y, bit = 0, row + down, disc << 1 >> (1 - right)
        while theirs[y] & bit:
            count, y, bit = count + 1, y + down, bit << 1 >> (1 - right)
        return count if own[y] & bit else 0

    def find_moves(self, position: Any, player: int) -> bool:
        """Put into `legal` the empty squares that end a run of the other's discs. Any at all?"""
        own, theirs, legal = position.discs[player], position.discs[1 - player], position.legal
        for row in range(1, self.size + 1):
            left, right = own[row] >> 1 & theirs[row], own[row] << 1 & theirs[row]
            for _ in range(self.size - 3):
                left |= left >> 1 & theirs[row]
            legal[row] = left >> 1 | (right + theirs[row])  # a carry runs to the right by itself
        self.follow_runs(own, theirs, legal, 1, 1)
        self.follow_runs(own, theirs, legal, self.size, -1)
        found = 0
        for row in range(1, self.size + 1):
            legal[row] &= ~(own[row] | theirs[row]) & (2**self.size - 1)
            found |= legal[row]
        return found != 0

    def follow_runs(self, own: Any, theirs: Any, legal: Any, first: int, down: int) -> None:
        """Those that go down the board, or up it, in three directions."""
        left = straight = right = 0
        for step in range(1, self.size - 1):
            row = first + step * down
            left = (left | own[row - down]) >> 1 & theirs[row]
            straight = (straight | own[row - down]) & theirs[row]
            right = (right | own[row - down]) << 1 & theirs[row]
            legal[row + down] |= left >> 1 | straight | right << 1

    def is_over(self, position: Any) -> bool:
        return bool(position.stuck == 2)

    def margin(self, position: Any) -> float:
        lead = 0
        for row in range(1, self.size + 1):
            black, white = position.discs[0, row], position.discs[1, row]
            for column in range(self.size):
                lead += (black >> column & 1) - (white >> column & 1)
        return lead

    def write_observation(self, position: Any, player: int, observation: NDArray[np.int8]) -> None:
        for row in range(self.size):
            own, theirs = position.discs[player, 1 + row], position.discs[1 - player, 1 + row]
            for column in range(self.size):
                observation[row, column, 0] = own >> column & 1
                observation[row, column, 1] = theirs >> column & 1
                observation[row, column, 2] = 1

    @hook
    def known_result(self, position: Any) -> float:
        """A win, if one move takes every disc. Strong play keeps few, and rarely learns of this."""
        own, theirs, left = position.discs[position.turn], position.discs[1 - position.turn], 0
        for row in range(1, self.size + 1):
            discs = int(theirs[row])
            while discs:
                discs, left = discs & (discs - 1), left + 1
            if left > FEW_DISCS or position.stuck:
                return math.nan
        for row in range(1, self.size + 1):
            legal = int(position.legal[row])
            while legal:
                disc, legal, taken = legal & -legal, legal & (legal - 1), 0
                for down, right in DIRECTIONS:
                    taken += self.flanked(own, theirs, row, disc, down, right)
                if taken == left:
                    return -1.0 if position.turn else 1.0
        return math.nan

    @hook
    def owners(self, state: Any) -> NDArray[Any]:
        return self.grid(state.position)

    def grid(self, position: Any) -> NDArray[Any]:
        black, white = position.discs[:, 1:-1, None] >> np.arange(self.size) & 1
        return np.asarray(black - white)

    def symmetries(self) -> Sequence[Symmetry]:
        """The three that keep the diagonal on which White's first discs stand."""
        squares = self.size**2
        turns = square_symmetries(self.size, squares + 1)
        return [turn for turn in turns if turn.actions[0] in (0, squares - 1)]

    def describe_ending(self, position: Any) -> str:
        return "board full" if self.grid(position).all() else "neither player can move"

    def describe_refusal(self, position: Any, action: int) -> str:
        if action == self.size**2:
            return "a player who can move may not pass"
        return "the square is occupied" if self.grid(position).flat[action] else "it flips no disc"

    def __str__(self) -> str:
        return f"{self.size}x{self.size} Othello"
