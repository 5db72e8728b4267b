"""`Go`: the board, the scoring and the ko rules, as `Rules`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..compiling.kernels import atomic_kernel
from ..compiling.plain import as_array
from ..compiling.rng import random_below
from ..compiling.structs import Array, prefetch, signed, unsigned
from ..rules import Rules
from ..shapes import Shapes
from ..support.checks import finite_number, one_of, whole_number
from ..symmetry import Symmetry, square_symmetries
from . import features, turns
from .board import BLACK, MAX_SIZE, STRIDE
from .notation import diagram, move_name, parse_move
from .picture import draw_board
from .state import GoState, replay_steps, stones_of

__all__ = ["Go", "replay_steps"]

_NO_LIMIT = 2**62
_REFUSALS = {
    turns.OCCUPIED: "the point is occupied",
    turns.SUICIDE: "it is suicide",
    turns.KO: "it retakes a ko at once",
    turns.SUPERKO: "it repeats an earlier position (superko)",
}


class _AutoLimit(int):
    """A move limit that came from the board's size, and so changes with it."""


@dataclass(frozen=True, init=False)
class Go(Rules):
    """Go with area scoring and no suicide. Black moves first.

    Actions are the points, row by row from the top left, and then `board_size**2` to pass. An
    observation has shape (size, size, 17), bool. Two passes in a row end the game.

    Args:
        board_size: From 2 to 19.
        komi: White's extra points.
        ko: "positional", "situational" or "simple".
        max_moves: The game is scored after this many. "auto" is 4 * board_size**2, and None is
            no limit.

    Raises:
        ValueError: For any other value.

    Examples:
        >>> Go(13, komi=6.5)
        Go(board_size=13, komi=6.5, ko='positional', max_moves=676)
    """

    board_size: int
    komi: float
    ko: str
    max_moves: int | None

    state_type = GoState
    checks_bounds = False

    def __init__(
        self,
        board_size: int = 9,
        komi: float = 7.5,
        ko: str = "positional",
        max_moves: int | Literal["auto"] | None = "auto",
    ) -> None:
        size = whole_number("the board size", board_size, 2, MAX_SIZE)
        one_of("ko", ko, turns.KO_RULES)
        if max_moves == "auto" or isinstance(max_moves, _AutoLimit):
            max_moves = _AutoLimit(4 * size**2)
        elif max_moves is not None:
            max_moves = whole_number("max_moves", max_moves, 1)
        komi = finite_number("komi", komi)
        vars(self).update(board_size=size, komi=komi, ko=ko, max_moves=max_moves)

    @property
    def pass_action(self) -> int:
        return self.board_size**2

    def shapes(self) -> Shapes:
        size = self.board_size
        return Shapes(size**2 + 1, (size, size, features.PLANES), turns.Position.dtype, np.bool_)

    # The position holds the size and the rules, so that one compiled code serves every game of Go.
    def start(self, position: Any, history: Array) -> None:  # type: ignore[override]
        position.komi, position.ko_rule = self.komi, turns.KO_RULES.index(self.ko)
        position.max_moves = min(self.max_moves or _NO_LIMIT, _NO_LIMIT)
        _start(as_array(position), history, self.board_size)

    def to_play(self, position: turns.Position) -> int:
        return position.to_play - BLACK

    def write_mask(self, position: turns.Position, mask: Array, history: Array) -> None:  # type: ignore[override]
        features.write_mask(position, history, mask)

    def play(self, position: turns.Position, action: int, history: Array) -> None:  # type: ignore[override]
        turns.make_move(position, history, turns.point_of(action, position.board.size))
        features.push_frame(position)

    def is_over(self, position: turns.Position) -> bool:
        return turns.is_over(position)

    def margin(self, position: turns.Position) -> float:
        return turns.margin(position)

    def write_observation(self, position: turns.Position, player: int, observation: Array) -> None:
        """The last eight positions, then a plane that is set for White."""
        features.write_planes(position, player, observation)

    def fills_observation(self) -> bool:
        return True

    def permits(self, position: turns.Position, action: int, history: Array) -> bool:
        return turns.is_legal(position, history, turns.point_of(action, position.board.size))

    def draw_action(self, position: turns.Position, rng: Array, history: Array) -> int:
        board = position.board
        while True:
            slot = random_below(rng, board.empty_count + 1)
            point = unsigned(turns.PASS if slot == board.empty_count else board.empties[slot])
            if turns.is_legal(position, history, point):
                return turns.action_of(point, board.size)

    def prefetch(self, position: turns.Position, action: int, nearby: turns.Position) -> None:
        board, size = position.board, nearby.board.size
        points, point = (size + 2) * STRIDE, max(signed(turns.point_of(action, size)), STRIDE + 1)
        for start in (point - STRIDE, point - 1, point + STRIDE):
            prefetch(board.liberties[start:], 3)
        for by_point in (board.next_stone, board.empty_slot, board.chain_size):
            prefetch(by_point[point:], 1)
        for flags in (board.colour, board.counted, position.ever_held):
            prefetch(flags, points)
        prefetch(board.chain, points)
        prefetch(position.recent, points)
        prefetch(board.empties, size * size)
        prefetch(board.region, 1)
        prefetch(position.key_filter, 1)

    def symmetries(self) -> Sequence[Symmetry]:
        return square_symmetries(self.board_size, self.board_size**2 + 1)

    def describe_ending(self, position: Any) -> str:
        return "two passes" if position.passes == 2 else "move limit"

    def describe_refusal(self, position: Any, action: int, history: Array) -> str:  # type: ignore[override]
        return _REFUSALS[_judge(as_array(position), history, action)]

    def action_name(self, action: int) -> str:
        return move_name(action, self.board_size)

    def parse_action(self, name: str) -> int:
        return parse_move(name, self.board_size)

    def to_text(self, position: Any) -> str:
        return diagram(stones_of(as_array(position), self.board_size))

    def to_picture(self, position: Any, pixels: int) -> Array:
        last_action = turns.action_of(position.last_point, self.board_size)
        return draw_board(stones_of(as_array(position), self.board_size), last_action, pixels)

    def new_state(self) -> GoState:
        return self.state_type(self)

    def __str__(self) -> str:
        return f"{self.board_size}x{self.board_size} Go"

    def __getstate__(self) -> dict[str, Any]:
        is_auto = isinstance(self.max_moves, _AutoLimit)
        return super().__getstate__() | ({"max_moves": "auto"} if is_auto else {})

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        Go.__init__(self, self.board_size, self.komi, self.ko, self.max_moves)


@atomic_kernel
def _start(positions: Array, history: Array, size: int) -> None:
    turns.start(positions[0], history, size)


@atomic_kernel
def _judge(positions: Array, history: Array, action: int) -> int:
    return turns.judge(positions[0], history, turns.point_of(action, positions[0].board.size))
