"""Many games of tic-tac-toe.

Each fact has an array of its own, and the loops have neither branches nor tables, so that the
compiler turns them into vector instructions.
"""

import numpy as np

from ..compiling.kernels import inlined, kernel
from ..compiling.rng import fill_with_bits, scale
from ..compiling.structs import Array, store_word, unsigned
from ..tictactoe import ALL_SQUARES, FLAGS, LINES, SQUARES, TicTacToe
from .games import Games

# By a set of marks: its first eight flags as the bytes of a word; and its first four, with a gap
# after each for the other player's.
_AS_BYTES = np.ascontiguousarray(FLAGS[:, :8]).view(np.uint64).ravel()
_SPREAD = np.ascontiguousarray(FLAGS[:16, :4], np.uint16).view(np.uint64).ravel()


class TicTacToeGames(Games):
    def __init__(self, game: TicTacToe, count: int, threads: int) -> None:
        super().__init__(game, count, threads)
        self._moving = np.zeros(count, np.uint16)  # the marks of the side to move
        self._waiting = np.zeros(count, np.uint16)
        self._moves = np.zeros(count, np.int64)  # four bits each, the latest lowest
        self._noise = np.empty(count // 2 + 1, np.uint64)

    @property
    def _grids(self) -> tuple[Array, Array, Array, Array]:
        return self._moving, self._waiting, self._moves, self.to_play

    def restart(self, chosen: Array) -> None:
        _restart(*self._grids, chosen)

    def flag_illegal(self, actions: Array, chosen: Array, illegal: Array) -> int:
        return _flag_illegal(self._moving, self._waiting, actions, chosen, illegal)

    def play(self, actions: Array, chosen: Array, rewards: Array, done: Array) -> None:
        self.share_out(_play, *self._grids, actions, chosen, rewards, done)

    def observe(
        self, players: Array, chosen: Array, ended: Array, observations: Array, masks: Array
    ) -> None:
        marks = self._moving, self._waiting
        self.share_out(_observe, *marks, self.to_play, players, ended, observations, masks)

    def step(
        self, actions: Array, rewards: Array, done: Array, observations: Array, masks: Array
    ) -> None:
        arrays = actions, self.everyone, rewards, done, observations, masks
        self.share_out(_step, *self._grids, *arrays)

    def draw_actions(self, chosen: Array, rng: Array, actions: Array) -> None:
        self._draw_from(ALL_SQUARES ^ self._moving ^ self._waiting, chosen, rng, actions)

    def draw_advised(self, chosen: Array, rng: Array, actions: Array, advice: Array) -> None:
        """`advice[moving << 9 | waiting]` is the set of squares to draw from."""
        choices = advice[self._moving.astype(np.intp) << SQUARES | self._waiting]
        self._draw_from(choices, chosen, rng, actions)

    def moves_of(self, index: int) -> list[int]:
        moves, taken = int(self._moves[index]), int(self._moving[index] | self._waiting[index])
        return [moves >> 4 * back & 15 for back in reversed(range(taken.bit_count()))]

    def _draw_from(self, choices: Array, chosen: Array, rng: Array, actions: Array) -> None:
        fill_with_bits(rng, self._noise)
        _draw_actions(choices, chosen, self._noise.view(np.uint32), actions)


@kernel
def _restart(moving: Array, waiting: Array, moves: Array, to_play: Array, chosen: Array) -> None:
    for index in range(len(chosen)):
        is_kept = not chosen[index]
        moving[index] *= is_kept
        waiting[index] *= is_kept
        moves[index] *= is_kept
        to_play[index] *= is_kept


@kernel
def _flag_illegal(
    moving: Array, waiting: Array, actions: Array, chosen: Array, illegal: Array
) -> int:
    count = 0
    for index in range(len(chosen)):
        action, taken = actions[index], moving[index] | waiting[index]
        is_bad = (action < 0) | (action >= SQUARES) | (taken >> (action & 15) & 1 != 0)
        illegal[index] = is_bad & chosen[index]
        count += illegal[index]
    return count


@kernel
def _play(
    moving: Array,
    waiting: Array,
    moves: Array,
    to_play: Array,
    actions: Array,
    chosen: Array,
    rewards: Array,
    done: Array,
) -> None:
    for index in range(len(chosen)):
        is_played, square = chosen[index], actions[index] & 15
        marks = np.uint16(moving[index] | is_played << square)
        swap = (marks ^ waiting[index]) * is_played
        moving[index], waiting[index] = marks ^ swap, waiting[index] ^ swap
        moves[index] = moves[index] << 4 * is_played | square * is_played
        to_play[index] ^= is_played
    for index in range(len(chosen)):
        is_won = chosen[index] & _has_line(waiting[index])
        rewards[index] += np.float32(is_won)
        done[index] |= is_won | (chosen[index] & (moving[index] | waiting[index] == ALL_SQUARES))


@kernel
def _observe(
    moving: Array,
    waiting: Array,
    to_play: Array,
    players: Array,
    ended: Array,
    observations: Array,
    masks: Array,
) -> None:
    for index in range(len(moving)):
        swap = (moving[index] ^ waiting[index]) * (players[index] != to_play[index])
        _write_planes(moving[index] ^ swap, waiting[index] ^ swap, observations, index)
        _write_mask(
            (ALL_SQUARES ^ moving[index] ^ waiting[index]) * (not ended[index]), masks, index
        )


@kernel
def _step(
    moving: Array,
    waiting: Array,
    moves: Array,
    to_play: Array,
    actions: Array,
    everyone: Array,
    rewards: Array,
    done: Array,
    observations: Array,
    masks: Array,
) -> None:
    rewards[:], done[:] = 0, False
    _play(moving, waiting, moves, to_play, actions, everyone, rewards, done)
    _restart(moving, waiting, moves, to_play, done)
    for index in range(len(moving)):
        _write_planes(moving[index], waiting[index], observations, index)
        _write_mask(ALL_SQUARES ^ moving[index] ^ waiting[index], masks, index)


@kernel
def _draw_actions(choices: Array, chosen: Array, noise: Array, actions: Array) -> None:
    for index in range(len(chosen)):
        squares, count = choices[index], np.uint16(0)
        for square in range(SQUARES):
            count = np.uint16(count + (squares >> square & 1))
        rank = np.uint16(scale(noise[index], int(count)))
        seen = drawn = np.uint16(0)
        for square in range(SQUARES - 1):
            seen = np.uint16(seen + (squares >> square & 1))
            drawn = np.uint16(drawn + (seen <= rank))
        actions[index] = drawn if chosen[index] else actions[index]


@inlined
def _has_line(marks: int) -> bool:
    found = False
    for line in LINES:
        found |= marks & line == line
    return found


@inlined
def _write_planes(own: int, theirs: int, observations: Array, index: int) -> None:
    for half in range(2):
        ours, others = (
            _SPREAD[unsigned(own >> 4 * half & 15)],
            _SPREAD[unsigned(theirs >> 4 * half & 15)],
        )
        store_word(observations, 2 * SQUARES * index + 8 * half, ours | others << np.uint64(8))
    observations[index, 2, 2, 0], observations[index, 2, 2, 1] = own >> 8, theirs >> 8


@inlined
def _write_mask(free: int, masks: Array, index: int) -> None:
    store_word(masks, SQUARES * index, _AS_BYTES[unsigned(free)])
    masks[index, 8] = free >> 8
