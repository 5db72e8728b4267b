"""`Go`: the board, the scoring and the ko rules, as `Rules`."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..board import Board
from ..compiling.kernels import atomic_kernel
from ..compiling.plain import as_array
from ..compiling.structs import Array
from ..hooks import hook
from ..rules import Rules
from ..shapes import Shapes
from ..support.checks import finite_number, one_of, whole_number
from ..symmetry import Symmetry, square_symmetries
from . import features, turns
from .board import BLACK, MAX_SIZE, POINTS
from .knowledge import heavy_playout, light_playout, openings, ordering, passing, planes, priors
from .state import GoState, replay_steps, stones_of, territory
from .turns import Position

__all__ = ["Go", "replay_steps"]

_NO_LIMIT = 2**62
_MOVES_A_POINT_IN_TRAINING = 3
_LOWEST_LIMIT_IN_TRAINING = 48  # the smallest boards are filled and emptied again and again
# By the ko point, the passes and the colour to move: a small number scattered over 64 bits.
_TURN_KEYS = np.arange(16 * POINTS, dtype=np.int64) * 0x2545F4914F6CDD1D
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

    def shapes(self) -> Shapes:
        return _shapes(self.board_size)

    # The position holds the size and the rules, so that one compiled code serves every game of Go.
    def start(self, position: Any, history: Array) -> None:  # type: ignore[override]
        position.komi, position.ko_rule = self.komi, turns.KO_RULES.index(self.ko)
        position.max_moves = min(self.max_moves or _NO_LIMIT, _NO_LIMIT)
        _start(as_array(position), history, self.board_size)

    def to_play(self, position: Position) -> int:
        return position.to_play - BLACK

    def write_mask(self, position: Position, mask: Array, history: Array) -> None:  # type: ignore[override]
        features.write_mask(position, history, mask)

    def play(self, position: Position, action: int, history: Array) -> None:  # type: ignore[override]
        turns.make_move(position, history, turns.point_of(action, position.board.size))
        features.push_frame(position)

    def is_over(self, position: Position) -> bool:
        return turns.is_over(position)

    def margin(self, position: Position) -> float:
        return turns.margin(position)

    def write_observation(self, position: Position, player: int, observation: Array) -> None:
        """The last eight positions, then a plane that is set for White."""
        features.write_planes(position, player, observation)

    @hook
    def is_legal(self, position: Position, action: int, history: Array) -> bool:
        return turns.is_legal(position, history, turns.point_of(action, position.board.size))

    @hook
    def random_action(self, position: Position, rng: Array, history: Array) -> int:
        return ordering.random_action(position, history, rng)

    @hook
    def play_out(self, position: Position, rng: Array, credits: Array | None) -> float:
        if credits is None:
            light_playout.play_to_end(position, rng)
        else:
            heavy_playout.play_to_end(position, rng, credits)
        return float(np.sign(turns.margin(position)))

    @hook
    def order_moves(
        self, position: Position, moves: Array, rng: Array, head_starts: Array, history: Array
    ) -> int:
        return ordering.captures_first(position, history, rng, moves, head_starts)

    @hook
    def prior(self, position: Position, action: int, scratch: Position) -> float:
        point = turns.point_of(action, position.board.size)
        return priors.guess_worth(position, point, scratch.board)

    @hook
    def known_result(self, position: Position) -> float:
        if passing.wins_by_passing(position):
            return 1.0 if position.to_play == BLACK else -1.0
        return math.nan

    @hook
    def estimate_margin(self, position: Position) -> float:
        return turns.margin(position)

    @hook
    def key(self, position: Position) -> int:
        """It leaves out the last two moves, which the net does see, to catch transpositions."""
        turn = (position.board.ko_point * 4 + position.passes) * 4 + position.to_play
        return int(position.stones_key ^ _TURN_KEYS[turn])

    @hook
    def write_planes(
        self, position: Position, cells: Array, history: Array, scratch: Position
    ) -> None:
        planes.write_planes(position, history, scratch.board, cells)

    @hook
    def barred_action(self, position: Position, at_root: bool) -> int:
        return -1 if passing.may_pass(position, at_root) else position.board.size**2

    @hook
    def revise_ranking(self, state: GoState, ranking: list[Any]) -> list[Any]:
        return passing.place_the_pass(state, ranking)

    @hook
    def owners(self, state: GoState) -> Array:
        return territory(state)

    @hook
    def opening(
        self, game: "Go", moves: list[int], random: Any, value: Any, handicap: float
    ) -> tuple["Go", list[int]]:
        is_main_size = game.board_size == self.board_size
        komi, moves = openings.opening(game, moves, random, value, handicap, is_main_size)
        is_auto = isinstance(game.max_moves, _AutoLimit)
        limit = max(_MOVES_A_POINT_IN_TRAINING * game.board_size**2, _LOWEST_LIMIT_IN_TRAINING)
        return replace(game, komi=komi, max_moves=limit if is_auto else game.max_moves), moves

    @hook
    def recipe(self) -> dict[str, Any]:
        return {
            "blocks": 6,
            "channels": 48,
            "embedding": False,
            "simulations": 32,
            "in_step": 32,
            "random_openings": 0.3,
            "opening_moves": 4,
            "decided_value": 0.95,
            "warm_up": 2,
            "batch_size": 256,
            "default_rounds": 100,
            "match_every": 5,
            "opponents": ("level3", "rave:sims=1000"),
        }

    def symmetries(self) -> Sequence[Symmetry]:
        return square_symmetries(self.board_size, self.board_size**2 + 1)

    def describe_ending(self, position: Any) -> str:
        return "two passes" if position.passes == 2 else "move limit"

    def describe_refusal(self, position: Any, action: int, history: Array) -> str:  # type: ignore[override]
        return _REFUSALS[_judge(as_array(position), history, action)]

    def new_state(self) -> GoState:
        return GoState(self)

    def __str__(self) -> str:
        return f"{self.board_size}x{self.board_size} Go"

    def __getstate__(self) -> dict[str, Any]:
        is_auto = isinstance(self.max_moves, _AutoLimit)
        return super().__getstate__() | ({"max_moves": "auto"} if is_auto else {})

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        Go.__init__(self, self.board_size, self.komi, self.ko, self.max_moves)


@functools.cache
def _shapes(size: int) -> Shapes:
    return Shapes(
        size**2 + 1,
        (size, size, features.PLANES),
        Position.dtype,
        np.bool_,
        layout="channels_last",
        board=Board(lambda position: stones_of(as_array(position), size), cells="points"),
        planes=planes.PLANES,
        margin_scale=size,
    )


@atomic_kernel
def _start(positions: Array, history: Array, size: int) -> None:
    turns.start(positions[0], history, size)


@atomic_kernel
def _judge(positions: Array, history: Array, action: int) -> int:
    return turns.judge(positions[0], history, turns.point_of(action, positions[0].board.size))
