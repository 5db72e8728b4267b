"""Tic-tac-toe. Each player's marks are nine bits, so the rules are tables that kernels share."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .game import IllegalMove, Mask, Outcome, StoredAsMoves, check_player, checked_action

SQUARES = 9
ALL_SQUARES = 2**SQUARES - 1
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # an octal digit is a row

# These tables are indexed by a set of marks.
HAS_LINE = np.array([any(marks & line == line for line in LINES) for marks in range(2**SQUARES)])
FLAGS = (np.arange(2**SQUARES)[:, None] >> np.arange(SQUARES) & 1).astype(np.bool_)

# Python reads a list several times faster than it reads an array.
_IS_WON: list[bool] = HAS_LINE.tolist()
_MASKS: list[Mask] = list(FLAGS)
_GRIDS = FLAGS.astype(np.int8).reshape(-1, 3, 3)
_WINS = (Outcome(0, "three in a row", 1.0), Outcome(1, "three in a row", -1.0))
_DRAW = Outcome(None, "board full", 0.0)


@dataclass(frozen=True)
class TicTacToe:
    """X moves first. Actions are the squares 0 to 8, row by row from the top left."""

    def new_state(self) -> "TicTacToeState":
        return TicTacToeState(self)

    def __str__(self) -> str:
        return "tic-tac-toe"


class TicTacToeState(StoredAsMoves):
    __slots__ = ("_moves", "game", "marks", "outcome", "to_play")

    def __init__(self, game: TicTacToe) -> None:
        self.game = game
        self.to_play = 0
        self.outcome: Outcome | None = None
        self.marks = (0, 0)  # X's and O's
        self._moves: tuple[int, ...] = ()

    @property
    def moves(self) -> list[int]:
        return list(self._moves)

    @property
    def board(self) -> NDArray[np.int8]:
        """Shape (3, 3): 1 for X, -1 for O, 0 for empty."""
        board: NDArray[np.int8] = _GRIDS[self.marks[0]] - _GRIDS[self.marks[1]]
        return board

    def legal_mask(self) -> Mask:
        free = 0 if self.outcome else ALL_SQUARES ^ self.marks[0] ^ self.marks[1]
        return _MASKS[free].copy()

    def play(self, action: int) -> None:
        square = checked_action(action, SQUARES)
        crosses, noughts = self.marks
        mark = 1 << square
        if self.outcome or (crosses | noughts) & mark:
            reason = "the game is over" if self.outcome else "the square is occupied"
            raise IllegalMove(reason, f"square {square}")
        mover = self.to_play
        self.marks = (crosses, noughts | mark) if mover else (crosses | mark, noughts)
        self._moves += (square,)
        self.to_play = 1 - mover
        if _IS_WON[self.marks[mover]]:
            self.outcome = _WINS[mover]
        elif len(self._moves) == SQUARES:
            self.outcome = _DRAW

    def observe(self, player: int) -> NDArray[np.int8]:
        """Shape (3, 3, 2): `player`'s marks, then the opponent's."""
        check_player(player)
        return _planes(self.marks[player], self.marks[1 - player]).copy()

    def copy(self) -> Self:
        twin = type(self)(self.game)
        twin.to_play, twin.outcome = self.to_play, self.outcome
        twin.marks, twin._moves = self.marks, self._moves
        return twin

    def __str__(self) -> str:
        return "\n".join(" ".join(".XO"[mark] for mark in row) for row in self.board)

    def _repr_png_(self) -> bytes:
        from .rendering.image import as_png

        return as_png(self)


@functools.cache
def _planes(own: int, theirs: int) -> NDArray[np.int8]:
    return np.stack([_GRIDS[own], _GRIDS[theirs]], axis=-1)
