"""`Go` and its state: the checked Python edge around the compiled rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..checks import finite_number, one_of, whole_number
from ..compiling.kernels import kernel
from ..compiling.structs import Array, duplicate
from ..game import IllegalMove, Mask, Outcome, StoredAsMoves, check_player, checked_action
from . import features, rules
from .board import BLACK, MAX_SIZE, STRIDE, WHITE
from .notation import diagram, move_name
from .scoring import mark_owners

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


class Move(NamedTuple):
    player: int
    action: int


class Setup(NamedTuple):
    """The arguments of one call to `GoState.set_up`."""

    black: tuple[int, ...]
    white: tuple[int, ...]
    empty: tuple[int, ...]
    to_play: int


class GoState(StoredAsMoves):
    __slots__ = ("_history", "_moves", "_position", "_setups", "game", "outcome", "to_play")

    def __init__(self, game: Go) -> None:
        self.game = game
        self.to_play = 0
        self.outcome: Outcome | None = None
        self._moves: list[int] = []
        self._setups: tuple[tuple[int, Setup], ...] = ()  # each after so many moves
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
            reason = "two passes" if self._position["passes"][0] == 2 else "move limit"
            self.outcome = Outcome(winner, reason, margin)

    def set_up(
        self,
        black: Iterable[int] = (),
        white: Iterable[int] = (),
        empty: Iterable[int] = (),
        to_play: int | None = None,
    ) -> None:
        """Add or remove stones, or change whose turn it is, without making a move.

        It lifts any ko, and takes up again a game that two passes ended.
        """
        player = self.to_play if to_play is None else to_play
        check_player(player)
        if len(self._moves) == self.game.max_moves:
            raise ValueError("the game has reached its move limit")
        stones = self.board
        black, white, empty = (
            tuple(whole_number("a point", point, 0, stones.size - 1) for point in points)
            for points in (black, white, empty)
        )
        if set(black) & set(white):
            raise ValueError("a point cannot hold both a black and a white stone")
        for points, stone in ((empty, 0), (black, 1), (white, -1)):
            stones.flat[list(points)] = stone
        position = duplicate(self._position)
        if not _set_stones(position, self._history, stones, BLACK + int(player)):
            raise ValueError("the setup leaves stones without a liberty")
        self._position, self.to_play, self.outcome = position, int(player), None
        self._setups += ((len(self._moves), Setup(black, white, empty, int(player))),)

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
        twin._moves, twin._setups = self._moves.copy(), self._setups
        twin._position = duplicate(self._position)
        twin._history = self._history.copy()
        return twin

    def __str__(self) -> str:
        return diagram(self.board)

    def _repr_png_(self) -> bytes:
        from ..rendering.image import as_png

        return as_png(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._setups:
            return super().__reduce__()
        return replay_steps, (self.game, [tuple(step) for step in steps_of(self)])


def steps_of(state: GoState) -> list[Move | Setup]:
    """All that led to the position, in order."""
    steps: list[Move | Setup] = []
    player = played = 0
    for count, setup in (*state._setups, (len(state._moves), None)):
        for action in state._moves[played:count]:
            steps.append(Move(player, action))
            player = 1 - player
        if setup is not None:
            steps.append(setup)
            player, played = setup.to_play, count
    return steps


def replay_steps(game: Go, steps: Iterable[tuple[Any, ...]]) -> GoState:
    """The inverse of `steps_of`. Pickles name this function."""
    state = game.new_state()
    for step in steps:
        if len(step) == len(Move._fields):
            state.play(step[1])
        else:
            state.set_up(*step)
    return state


def from_last_setup(state: GoState, turns_too: bool = False) -> tuple[Array, list[Move]]:
    """The flat board after the last edit of the stones, or of the turn too, and the moves since."""
    steps, start = steps_of(state), 0
    for count, step in enumerate(steps, 1):
        if isinstance(step, Setup) and (turns_too or any(step[:3])):
            start = count
    moves = [step for step in steps[start:] if isinstance(step, Move)]
    return replay_steps(state.game, steps[:start]).board.ravel(), moves


def give_turn(state: GoState, player: int) -> None:
    """Records and GTP let either colour move at any time, even after two passes."""
    if state.to_play != player or state.outcome is not None:
        state.set_up(to_play=player)


def territory(state: GoState) -> NDArray[np.int8]:
    """Shape (size, size): 1 where a point counts for Black, -1 for White, and 0 for neither."""
    size = state.game.board_size
    _mark_owners(state._position)
    grid = state._position["board"]["owner"][0, :-1].reshape(-1, STRIDE)[1 : size + 1, 1 : size + 1]
    signs: NDArray[np.int8] = (grid == BLACK).astype(np.int8) - (grid == WHITE)
    return signs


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
def _set_stones(positions: Array, history: Array, stones: Array, to_play: int) -> bool:
    is_legal = rules.set_stones(positions[0], history, stones, to_play)
    features.push_frame(positions[0])
    return is_legal


@kernel
def _mark_owners(positions: Array) -> None:
    mark_owners(positions[0].board)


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
