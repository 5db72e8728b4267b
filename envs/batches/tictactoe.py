"""Many games of tic-tac-toe."""

import numpy as np

from ..kernels import inlined, kernel
from ..rng import fill_with_bits, scale
from ..structs import Array, Struct, field, store_word, unsigned
from ..tictactoe import ALL_SQUARES, FLAGS, HAS_LINE, SQUARE_COUNT, SQUARE_LIST, SQUARES, TicTacToe
from .games import Games

# By a set of marks: its first eight flags as the bytes of a word; and its first four, with a gap
# after each for the other player's.
_AS_BYTES = np.ascontiguousarray(FLAGS[:, :8]).view(np.uint64).ravel()
_SPREAD = np.ascontiguousarray(FLAGS[:16, :4], np.uint16).view(np.uint64).ravel()


class Grid(Struct):
    moves: int = field(np.int64)  # four bits each, the latest lowest
    moving: int = field(np.uint16)  # the marks of the side to move
    waiting: int = field(np.uint16)


class TicTacToeGames(Games):
    def __init__(self, game: TicTacToe, count: int, threads: int) -> None:
        super().__init__(game, count, threads)
        self.grids = Grid.zeros(count)
        self._noise = np.empty(count // 2 + 1, np.uint64)

    def restart(self, chosen: Array) -> None:
        _restart(self.grids, self.to_play, chosen.nonzero()[0])

    def flag_illegal(self, actions: Array, chosen: Array, illegal: Array) -> int:
        return _flag_illegal(self.grids, actions, chosen, illegal)

    def play(self, actions: Array, chosen: Array, rewards: Array, done: Array) -> None:
        self._share_out(_play, self.grids, self.to_play, actions, chosen, rewards, done)

    def observe(self, players: Array, chosen: Array, observations: Array, masks: Array) -> None:
        self._share_out(_observe, self.grids, self.to_play, players, observations, masks)

    def step(
        self, actions: Array, rewards: Array, done: Array, observations: Array, masks: Array
    ) -> None:
        self._share_out(
            _step, self.grids, self.to_play, actions, rewards, done, observations, masks
        )

    def draw_actions(self, chosen: Array, rng: Array, actions: Array) -> None:
        self.draw_advised(chosen, rng, actions, _NO_ADVICE)

    def draw_advised(self, chosen: Array, rng: Array, actions: Array, advice: Array) -> None:
        """`advice[moving << 9 | waiting]` is the set of squares to draw from."""
        fill_with_bits(rng, self._noise)
        _draw_actions(self.grids, chosen, self._noise.view(np.uint32), actions, advice)

    def moves_of(self, index: int) -> list[int]:
        moves, moving, waiting = self.grids[index].tolist()
        return [moves >> 4 * back & 15 for back in reversed(range((moving | waiting).bit_count()))]


_NO_ADVICE = np.empty(0, np.uint16)


# Which games are chosen, and which end, is unpredictable, so these kernels avoid branches.
@kernel
def _restart(grids: Array, to_play: Array, indices: Array) -> None:
    for index in indices:
        _keep_if(grids[index], False)
        to_play[index] = 0


@kernel
def _flag_illegal(grids: Array, actions: Array, chosen: Array, illegal: Array) -> int:
    count = 0
    for index in range(len(grids)):
        action, taken = actions[index], grids[index].moving | grids[index].waiting
        is_bad = (action < 0) | (action >= SQUARES) | (taken >> (action & 15) & 1 != 0)
        illegal[index] = is_bad & chosen[index]
        count += illegal[index]
    return count


@kernel
def _play(
    grids: Array, to_play: Array, actions: Array, chosen: Array, rewards: Array, done: Array
) -> None:
    for index in range(len(grids)):
        is_won, is_over = _mark(grids[index], actions[index] & 15, chosen[index])
        to_play[index] ^= chosen[index]
        rewards[index] += is_won
        done[index] |= is_over


@kernel
def _observe(
    grids: Array, to_play: Array, players: Array, observations: Array, masks: Array
) -> None:
    for index in range(len(grids)):
        grid = grids[index]
        swap = (grid.moving ^ grid.waiting) * (players[index] != to_play[index])
        _write(grid.moving ^ swap, grid.waiting ^ swap, observations, masks, index)


@kernel
def _step(
    grids: Array,
    to_play: Array,
    actions: Array,
    rewards: Array,
    done: Array,
    observations: Array,
    masks: Array,
) -> None:
    for index in range(len(grids)):
        grid = grids[index]
        rewards[index], done[index] = _mark(grid, actions[index], True)
        _keep_if(grid, not done[index])
        to_play[index] = (to_play[index] ^ 1) * (not done[index])
        _write(grid.moving, grid.waiting, observations, masks, index)


@kernel
def _draw_actions(grids: Array, chosen: Array, noise: Array, actions: Array, advice: Array) -> None:
    for index in range(len(grids)):
        grid = grids[index]
        free = unsigned(ALL_SQUARES ^ grid.moving ^ grid.waiting)
        if len(advice):
            free = unsigned(advice[grid.moving << SQUARES | grid.waiting])
        square = SQUARE_LIST[free, unsigned(scale(noise[index], SQUARE_COUNT[free]))]
        actions[index] += (square - actions[index]) * chosen[index]


@inlined
def _mark(grid: Grid, square: int, is_played: bool) -> tuple[bool, bool]:
    """Whether the move wins, and whether it ends the game."""
    marks = unsigned(grid.moving | is_played << square)
    swap = (marks ^ grid.waiting) * is_played
    grid.moving, grid.waiting = marks ^ swap, grid.waiting ^ swap
    grid.moves = grid.moves << 4 * is_played | square * is_played
    is_won = is_played & HAS_LINE[marks]
    return is_won, is_won | (is_played & (grid.moving | grid.waiting == ALL_SQUARES))


@inlined
def _keep_if(grid: Grid, is_kept: bool) -> None:
    grid.moves *= is_kept
    grid.moving *= is_kept
    grid.waiting *= is_kept


@inlined
def _write(own: int, theirs: int, observations: Array, masks: Array, index: int) -> None:
    for half in range(2):
        ours, others = (
            _SPREAD[unsigned(own >> 4 * half & 15)],
            _SPREAD[unsigned(theirs >> 4 * half & 15)],
        )
        store_word(observations, 2 * SQUARES * index + 8 * half, ours | others << np.uint64(8))
    observations[index, 2, 2, 0], observations[index, 2, 2, 1] = own >> 8, theirs >> 8
    free = unsigned(ALL_SQUARES ^ own ^ theirs)
    store_word(masks, SQUARES * index, _AS_BYTES[free])
    masks[index, 8] = free >> 8
