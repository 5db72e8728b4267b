"""A game of Go in progress, which may also have stones set up."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..compiling.kernels import atomic_kernel
from ..compiling.structs import Array, duplicate
from ..game import check_player
from ..state import RulesState
from ..support.checks import whole_number
from . import features, turns
from .board import BLACK, STRIDE
from .scoring import mark_owners

_SIGNS = np.array([0, 1, -1, 0, 0], np.int8)  # by colour


class Move(NamedTuple):
    player: int
    action: int


class Setup(NamedTuple):
    """The arguments of one call to `GoState.set_up`."""

    black: tuple[int, ...]
    white: tuple[int, ...]
    empty: tuple[int, ...]
    to_play: int


class GoState(RulesState):
    """What `Go.new_state` gives: a [State][jigo.envs.State] with these members too.

    Examples:
        >>> state = Go(9, komi=0.5).new_state()
        >>> state.set_up(black=[20, 60], to_play=1)
        >>> int(state.board.sum()), state.score()
        (2, 80.5)
    """

    __slots__ = ("_setups",)

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._setups: tuple[tuple[int, Setup], ...] = ()  # each after so many moves

    @property
    def board(self) -> NDArray[np.int8]:
        """Shape (size, size): 1 for Black, -1 for White, 0 for empty."""
        return stones_of(self._position, self.game.board_size)

    def score(self) -> float:
        """Black's lead after komi, were the game to end as it stands."""
        return float(self._prepared.margin(self._prepared.rules, self._position))

    def set_up(
        self,
        black: Iterable[int] = (),
        white: Iterable[int] = (),
        empty: Iterable[int] = (),
        to_play: int | None = None,
    ) -> None:
        """Add or remove stones, or change whose turn it is, without making a move.

        `black`, `white` and `empty` list points as actions, and `to_play` is 0 or 1. It lifts any
        ko, and takes up again a game that two passes ended.

        Raises:
            ValueError: If stones would be left without a liberty.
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

    def moves_since(self, earlier: Self) -> list[int] | None:
        return super().moves_since(earlier) if self._setups == earlier._setups else None

    def copy(self) -> Self:
        twin = super().copy()
        twin._setups = self._setups
        return twin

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


def replay_steps(game: Any, steps: Iterable[tuple[Any, ...]]) -> GoState:
    """The inverse of `steps_of`. Pickles name this function."""
    state: GoState = game.new_state()
    for step in steps:
        if len(step) == len(Move._fields):
            state.play(step[1])
        else:
            state.set_up(*step)
    return state


def from_last_setup(state: GoState) -> tuple[Array, list[Move]]:
    """The flat board after the last edit of the stones, and the moves since."""
    steps, start = steps_of(state), 0
    for count, step in enumerate(steps, 1):
        if isinstance(step, Setup) and any(step[:3]):
            start = count
    moves = [step for step in steps[start:] if isinstance(step, Move)]
    return replay_steps(state.game, steps[:start]).board.ravel(), moves


def captures_of(state: GoState) -> list[int]:
    """The stones that Black has captured, and those that White has."""
    captures, earlier = [0, 0], state.game.new_state()
    for step in steps_of(state):
        if isinstance(step, Setup):
            earlier.set_up(*step)
        else:
            before = earlier.board
            earlier.play(step.action)
            captures[step.player] += int(np.count_nonzero(before[earlier.board == 0]))
    return captures


def give_turn(state: GoState, player: int) -> None:
    """Records and GTP let either colour move at any time, even after two passes."""
    if state.to_play != player or state.outcome is not None:
        state.set_up(to_play=player)


replay_steps.__module__ = "jigo.envs.go.game"  # where stored pickles look for it


def territory(state: GoState) -> NDArray[np.int8]:
    """Shape (size, size): 1 where a point counts for Black, -1 for White, and 0 for neither."""
    _mark_owners(state._position)
    return _signs(state._position["board"]["owner"][0], state.game.board_size)


def stones_of(positions: Array, size: int) -> NDArray[np.int8]:
    return _signs(positions["board"]["colour"][0], size)


def _signs(colours: Array, size: int) -> NDArray[np.int8]:
    """From colours by point to shape (size, size): 1 for Black, -1 for White, 0 for neither."""
    rows = colours[STRIDE : (size + 1) * STRIDE].reshape(size, STRIDE)
    return _SIGNS.take(rows[:, 1 : size + 1])


@atomic_kernel
def _set_stones(positions: Array, history: Array, stones: Array, to_play: int) -> bool:
    is_legal = turns.set_stones(positions[0], history, stones, to_play)
    features.push_frame(positions[0])
    return is_legal


@atomic_kernel
def _mark_owners(positions: Array) -> None:
    mark_owners(positions[0].board)
