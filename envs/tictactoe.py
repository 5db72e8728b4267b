"""Tic-tac-toe. Each player's marks are nine bits, so the rules are lookups in tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .board import Board
from .compiling.kernels import inlined
from .compiling.rng import random_below, shuffle
from .compiling.structs import Array, signed, store_word, unsigned
from .hooks import hook
from .rules import Rules
from .shapes import Shapes
from .state import RulesState
from .symmetry import Symmetry, square_symmetries

SQUARES = 9
ALL_SQUARES = 2**SQUARES - 1
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # an octal digit is a row

# These tables are indexed by a set of squares.
_FLAGS = (np.arange(2**SQUARES)[:, None] >> np.arange(SQUARES) & 1).astype(np.bool_)
_HAS_LINE = np.array([any(marks & line == line for line in LINES) for marks in range(2**SQUARES)])
_COUNT = _FLAGS.sum(1, np.uint8)
_LISTED = np.argsort(~_FLAGS, axis=1, kind="stable").astype(np.uint8)  # its own come first
# The first eight flags as the bytes of one word; and of two, with gaps for the other player's.
_AS_WORD = np.ascontiguousarray(_FLAGS[:, :8]).view(np.uint64).ravel()
_SPREAD = np.ascontiguousarray(_FLAGS[:, :8], np.uint16).view(np.uint64)

_SHAPES = Shapes(
    SQUARES,
    (3, 3, 2),
    [("moving", "u2"), ("waiting", "u2"), ("turn", "u2")],
    np.int8,
    (0, 1),
    layout="channels_last",
    board=Board(lambda at: _board(at), colours=("#fafafa", "#c8402f", "#2a66b0"), discs=False),
    planes=3,
)


class TicTacToeState(RulesState):
    __slots__ = ()

    @property
    def marks(self) -> tuple[int, int]:
        """X's and O's, a bit for each square."""
        moving, waiting, turn = self._position.item()
        return (waiting, moving) if turn else (moving, waiting)

    @property
    def board(self) -> NDArray[np.int8]:
        """Shape (3, 3): 1 for X, -1 for O, 0 for empty."""
        return _board(self.position)


@dataclass(frozen=True)
class TicTacToe(Rules):
    """X moves first. Actions are the squares 0 to 8, row by row from the top left.

    An observation has shape (3, 3, 2), int8: the observer's marks, then the opponent's. A state
    also has a `board` of shape (3, 3), with 1 for X, -1 for O and 0 for empty.

    Examples:
        >>> state = TicTacToe().new_state()
        >>> state.play(1)
        >>> state.board[0].tolist()
        [0, 1, 0]
    """

    checks_bounds = False

    def shapes(self) -> Shapes:
        return _SHAPES

    def to_play(self, position: Any) -> int:
        return position.turn  # type: ignore[no-any-return]

    def write_mask(self, position: Any, mask: Array) -> None:
        free = _free(position)
        store_word(mask, 0, _AS_WORD[free])
        mask[8] = free >> 8

    def play(self, position: Any, action: int) -> None:
        position.moving, position.waiting = position.waiting, position.moving | 1 << action
        position.turn ^= 1

    def is_over(self, position: Any) -> bool:
        return bool(_HAS_LINE[position.waiting] | (_free(position) == 0))

    def margin(self, position: Any) -> float:
        return float(_HAS_LINE[position.waiting] * (2 * position.turn - 1))

    def write_observation(self, position: Any, player: int, observation: Array) -> None:
        """The player's marks, then the opponent's."""
        swap = (position.moving ^ position.waiting) * (player ^ position.turn)
        own, theirs = unsigned(position.moving ^ swap), unsigned(position.waiting ^ swap)
        for half in range(2):
            word = _SPREAD[own, half] | _SPREAD[theirs, half] << np.uint64(8)
            store_word(observation, 8 * half, word)
        observation[2, 2, 0], observation[2, 2, 1] = own >> 8, theirs >> 8

    @hook
    def is_legal(self, position: Any, action: int) -> bool:
        return bool(_free(position) >> action & 1)

    @hook
    def random_action(self, position: Any, rng: Array) -> int:
        return draw_square(_free(position), rng)

    @hook
    def order_moves(self, position: Any, moves: Array, rng: Array) -> int:
        free = _free(position)
        for index in range(SQUARES):
            moves[index] = _LISTED[free, index]
        shuffle(rng, moves, 0, signed(_COUNT[free]))
        return signed(_COUNT[free])

    @hook
    def play_out(self, position: Any, rng: Array) -> float:
        """On copies of the marks, which stay in registers."""
        moving, waiting = unsigned(position.moving), unsigned(position.waiting)
        side = 2 * position.turn - 1  # of whoever is waiting
        while not _HAS_LINE[waiting] and moving | waiting != ALL_SQUARES:
            square = draw_square(unsigned(ALL_SQUARES ^ moving ^ waiting), rng)
            moving, waiting, side = waiting, unsigned(moving | 1 << square), -side
        return float(_HAS_LINE[waiting] * side)

    @hook
    def key(self, position: Any) -> int:
        return int(1 + (position.moving << SQUARES | position.waiting))

    @hook
    def write_planes(self, position: Any, planes: Array) -> None:
        """The mover's marks, the other's, and the empty squares."""
        for square in range(SQUARES):
            is_own, is_theirs = position.moving >> square & 1, position.waiting >> square & 1
            planes[0 if is_own else 1 if is_theirs else 2, square // 3, square % 3] = 1

    @hook
    def recipe(self) -> dict[str, Any]:
        """The matches are played without a search, which would hide the net's faults."""
        return {
            "blocks": 2,
            "channels": 24,
            "embedding": False,
            "games": 128,
            "simulations": 16,
            "kept_share": 1.0,
            "uses": 4.0,
            "opening_moves": 4,
            "batch_size": 64,
            "default_rounds": 40,
            "opponents": ("random", "minimax"),
            "match_every": 2,
            "match_games": 96,
            "match_simulations": 1,
        }

    def symmetries(self) -> Sequence[Symmetry]:
        return square_symmetries(3, SQUARES)

    def describe_ending(self, position: Any) -> str:
        return "three in a row" if _HAS_LINE[position.waiting] else "board full"

    def describe_refusal(self, position: Any, action: int) -> str:
        return "the square is occupied"

    def action_name(self, action: int) -> str:
        return f"square {action}"

    def to_text(self, position: Any) -> str:
        return "\n".join(" ".join(".XO"[mark] for mark in row) for row in _board(position))

    def new_state(self) -> TicTacToeState:
        return TicTacToeState(self)

    def __str__(self) -> str:
        return "tic-tac-toe"


@inlined
def draw_square(squares: int, rng: Array) -> int:
    """One of a set, at random."""
    return signed(_LISTED[squares, unsigned(random_below(rng, _COUNT[squares]))])


@inlined
def _free(position: Any) -> int:
    return unsigned(ALL_SQUARES ^ position.moving ^ position.waiting)


def _board(position: Any) -> NDArray[np.int8]:
    moving, waiting = _FLAGS[position.moving], _FLAGS[position.waiting]
    board: NDArray[np.int8] = np.subtract(moving, waiting, dtype=np.int8).reshape(3, 3)
    return -board if position.turn else board
