"""`Go` and its state: the checked Python edge around the compiled rules."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..checks import finite_number, one_of, whole_number
from ..game import IllegalMove, Mask, Outcome, StoredAsMoves, check_player, checked_action
from ..kernels import kernel
from ..structs import Array, duplicate
from . import features, rules
from .board import MAX_SIZE
from .notation import diagram, move_name

_NO_LIMIT = 2**62
_ENDED = -1  # what `_play` answers for a legal move that ends the game
_REFUSALS = {
    rules.OCCUPIED: "the point is occupied",
    rules.SUICIDE: "it is suicide",
    rules.KO: "it retakes a ko at once",
    rules.SUPERKO: "it repeats an earlier position (superko)",
}


@dataclass(frozen=True, init=False)
class Go:
    """Go with area scoring and no suicide. Black moves first.

    Actions are the points, row by row from the top left, and then `board_size**2` to pass. Two
    passes in a row end the game, as does move number `max_moves`: by default 4 * board_size**2,
    and None for no limit.
    """

    board_size: int
    komi: float
    ko: str
    max_moves: int | None

    def __init__(
        self,
        board_size: int = 9,
        komi: float = 7.5,
        ko: str = "positional",
        max_moves: int | Literal["auto"] | None = "auto",
    ) -> None:
        size = whole_number("the board size", board_size, 2, MAX_SIZE)
        one_of("ko", ko, rules.KO_RULES)
        if max_moves == "auto":
            max_moves = 4 * size**2
        elif max_moves is not None:
            max_moves = whole_number("max_moves", max_moves, 1)
        komi = finite_number("komi", komi)
        vars(self).update(board_size=size, komi=komi, ko=ko, max_moves=max_moves)

    def new_state(self) -> "GoState":
        return GoState(self)

    def __str__(self) -> str:
        return f"{self.board_size}x{self.board_size} Go"


class GoState(StoredAsMoves):
    __slots__ = ("_history", "_moves", "_position", "game", "outcome", "to_play")

    def __init__(self, game: Go) -> None:
        self.game = game
        self.to_play = 0
        self.outcome: Outcome | None = None
        self._moves: list[int] = []
        self._position = rules.Position.zeros()
        self._history = np.zeros(64, np.int64)
        ko_rule = rules.KO_RULES.index(game.ko)
        limit = min(game.max_moves or _NO_LIMIT, _NO_LIMIT)
        _start(self._position, self._history, game.board_size, game.komi, ko_rule, limit)

    @property
    def moves(self) -> list[int]:
        return self._moves.copy()

    @property
    def board(self) -> NDArray[np.int8]:
        """Shape (size, size): 1 for Black, -1 for White, 0 for empty."""
        stones = np.empty((self.game.board_size,) * 2, np.int8)
        _write_stones(self._position, stones)
        return stones

    def score(self) -> float:
        """Black's lead after komi, were the game to end as it stands."""
        return _margin(self._position)

    def legal_mask(self) -> Mask:
        mask = np.zeros(self.game.board_size**2 + 1, np.bool_)
        if self.outcome is None:
            _write_mask(self._position, self._history, mask)
        return mask

    def play(self, action: int) -> None:
        size = self.game.board_size
        action = checked_action(action, size * size + 1)
        if self.outcome is not None:
            raise IllegalMove("the game is over", move_name(action, size))
        if len(self._moves) + 1 == len(self._history):
            self._history = np.concatenate([self._history, np.zeros_like(self._history)])
        verdict = _play(self._position, self._history, action)
        if verdict in _REFUSALS:
            raise IllegalMove(_REFUSALS[verdict], move_name(action, size))
        self._moves.append(action)
        self.to_play = 1 - self.to_play
        if verdict == _ENDED:
            margin = self.score()
            winner = None if margin == 0 else int(margin < 0)
            reason = "two passes" if self._moves[-2:] == [size * size] * 2 else "move limit"
            self.outcome = Outcome(winner, reason, margin)

    def observe(self, player: int) -> NDArray[np.bool_]:
        """Shape (size, size, 17): the last eight positions, then a plane set for White."""
        check_player(player)
        size = self.game.board_size
        planes = np.empty((size, size, features.PLANES), np.bool_)
        _write_planes(self._position, int(player), planes)
        return planes

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.game, twin.to_play, twin.outcome = self.game, self.to_play, self.outcome
        twin._moves = self._moves.copy()
        twin._position = duplicate(self._position)
        twin._history = self._history.copy()
        return twin

    def __str__(self) -> str:
        return diagram(self.board)


def kernel_arrays(state: GoState, spare_moves: int) -> tuple[Array, Array]:
    """Copies of the position and its history, for a kernel that plays up to `spare_moves` more."""
    history = np.concatenate([state._history, np.zeros(spare_moves, np.int64)])
    return duplicate(state._position), history


@kernel
def _start(
    positions: Array, history: Array, size: int, komi: float, ko_rule: int, max_moves: int
) -> None:
    position = positions[0]
    position.komi, position.ko_rule, position.max_moves = komi, ko_rule, max_moves
    rules.start(position, history, size)


@kernel
def _play(positions: Array, history: Array, action: int) -> int:
    position = positions[0]
    point = rules.point_of(action, position.board.size)
    verdict = rules.LEGAL if point == rules.PASS else rules.judge(position, history, point)
    if verdict != rules.LEGAL:
        return verdict
    rules.make_move(position, history, point)
    features.push_frame(position)
    return _ENDED if rules.is_over(position) else rules.LEGAL


@kernel
def _margin(positions: Array) -> float:
    return rules.margin(positions[0])


@kernel
def _write_mask(positions: Array, history: Array, mask: Array) -> None:
    features.write_mask(positions[0], history, mask)


@kernel
def _write_planes(positions: Array, player: int, planes: Array) -> None:
    features.write_planes(positions[0], player, planes)


@kernel
def _write_stones(positions: Array, stones: Array) -> None:
    features.write_stones(positions[0], stones)
