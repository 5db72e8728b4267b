"""Many games of Go, under the very rules that single games use."""

import numpy as np

from ..compiling.kernels import inlined, kernel
from ..compiling.rng import random_below
from ..compiling.structs import Array, prefetch, signed, unsigned
from ..go import Go, features, rules
from ..go.board import BLACK, STRIDE
from ..go.game import kernel_arrays
from .games import Games

_LOOK_AHEAD = 2  # games


class GoGames(Games):
    def __init__(self, game: Go, count: int, threads: int) -> None:
        super().__init__(game, count, threads)
        self.positions = rules.Position.zeros(count)
        start = kernel_arrays(game.new_state(), 0)[0]
        for name in ("komi", "ko_rule", "max_moves"):
            self.positions[name] = start[name]
        self.positions["board"]["size"] = game.board_size
        self.histories: Array = np.zeros((count, 2 * self.actions), np.int64)
        self._moves: Array = np.zeros(self.histories.shape, np.int16)
        self._longest = 0  # no game has more moves
        self.restart(self.everyone)

    def restart(self, chosen: Array) -> None:
        self.share_out(_restart, self.positions, self.histories, self.to_play, chosen)

    def flag_illegal(self, actions: Array, chosen: Array, illegal: Array) -> int:
        self.share_out(_flag_illegal, self.positions, self.histories, actions, chosen, illegal)
        return int(np.count_nonzero(illegal))

    def play(self, actions: Array, chosen: Array, rewards: Array, done: Array) -> None:
        self.share_out(_play, *self._with_room(), actions, chosen, rewards, done)

    def observe(
        self, players: Array, chosen: Array, ended: Array, observations: Array, masks: Array
    ) -> None:
        arrays = self.positions, self.histories, players, chosen, ended, observations, masks
        self.share_out(_observe, *arrays)

    def step(
        self, actions: Array, rewards: Array, done: Array, observations: Array, masks: Array
    ) -> None:
        self.share_out(_step, *self._with_room(), actions, rewards, done, observations, masks)

    def draw_actions(self, chosen: Array, rng: Array, actions: Array) -> None:
        _draw_actions(self.positions, self.histories, chosen, rng, actions)

    def moves_of(self, index: int) -> list[int]:
        moves: list[int] = self._moves[index, : self.positions["move_count"][index]].tolist()
        return moves

    def _with_room(self) -> tuple[Array, Array, Array, Array]:
        """The arrays that a move changes, long enough for one more."""
        self._longest += 1
        room = self.histories.shape[1]
        if self._longest >= room:
            self._longest = int(self.positions["move_count"].max()) + 1
            if self._longest > 0.9 * room - 1:
                self.histories, self._moves = (
                    np.pad(array, ((0, 0), (0, room // 2)))
                    for array in (self.histories, self._moves)
                )
        return self.positions, self.histories, self._moves, self.to_play


@kernel
def _restart(positions: Array, histories: Array, to_play: Array, chosen: Array) -> None:
    for index in range(len(positions)):
        if chosen[index]:
            rules.start(positions[index], histories[index], positions[index].board.size)
            to_play[index] = 0


@kernel
def _flag_illegal(
    positions: Array, histories: Array, actions: Array, chosen: Array, illegal: Array
) -> None:
    for index in range(len(positions)):
        position, action = positions[index], actions[index]
        illegal[index] = chosen[index] and not (
            0 <= action <= position.board.size**2
            and _is_legal(position, histories[index], rules.point_of(action, position.board.size))
        )


@kernel
def _play(
    positions: Array,
    histories: Array,
    moves: Array,
    to_play: Array,
    actions: Array,
    chosen: Array,
    rewards: Array,
    done: Array,
) -> None:
    for index in range(len(positions)):
        if chosen[index]:
            _play_one(positions, histories, moves, to_play, actions, rewards, done, index)


@kernel
def _observe(
    positions: Array,
    histories: Array,
    players: Array,
    chosen: Array,
    ended: Array,
    observations: Array,
    masks: Array,
) -> None:
    for index in range(len(positions)):
        if chosen[index]:
            features.write_planes(positions[index], players[index], observations[index])
            if ended[index]:
                masks[index, :] = False
            else:
                features.write_mask(positions[index], histories[index], masks[index])


@kernel
def _step(
    positions: Array,
    histories: Array,
    moves: Array,
    to_play: Array,
    actions: Array,
    rewards: Array,
    done: Array,
    observations: Array,
    masks: Array,
) -> None:
    for index in range(len(positions)):
        position = positions[index]
        later = min(index + _LOOK_AHEAD, len(positions) - 1)
        _prefetch_position(positions[later], position.board.size, actions[later])
        upcoming = min(index + 1, len(positions) - 1)
        prefetch(histories[upcoming, positions[upcoming].move_count :], 2)
        prefetch(moves[upcoming, positions[upcoming].move_count :], 1)
        rewards[index], done[index] = 0, False
        _play_one(positions, histories, moves, to_play, actions, rewards, done, index)
        if done[index]:
            rules.start(position, histories[index], position.board.size)
            to_play[index] = 0
        features.write_planes(position, to_play[index], observations[index])
        features.write_mask(position, histories[index], masks[index])


@kernel
def _draw_actions(
    positions: Array, histories: Array, chosen: Array, rng: Array, actions: Array
) -> None:
    for index in range(len(positions)):
        board = positions[index].board
        while chosen[index]:
            slot = random_below(rng, board.empty_count + 1)
            point = unsigned(rules.PASS if slot == board.empty_count else board.empties[slot])
            if _is_legal(positions[index], histories[index], point):
                actions[index] = rules.action_of(point, board.size)
                break


@inlined
def _prefetch_position(position: rules.Position, size: int, action: int) -> None:
    """Thousands of games do not fit in the cache, so one is fetched while another is played."""
    board, points = position.board, (size + 2) * STRIDE
    prefetch(board.colour, points)
    prefetch(board.chain, points)
    point = max(signed(rules.point_of(action, size)), STRIDE + 1)
    for start in (point - STRIDE, point - 1, point + STRIDE):
        prefetch(board.liberties[start:], 3)
    prefetch(board.next_stone[point:], 1)
    prefetch(board.empty_slot[point:], 1)
    prefetch(board.chain_size[point:], 1)
    prefetch(board.empties, size * size)
    prefetch(board.region, 1)
    prefetch(board.counted, points)
    prefetch(position.key_filter, 1)
    prefetch(position.ever_held, points)
    prefetch(position.recent, points)


@inlined
def _is_legal(position: rules.Position, history: Array, point: int) -> bool:
    return point == rules.PASS or rules.judge(position, history, point) == rules.LEGAL


@inlined
def _play_one(
    positions: Array,
    histories: Array,
    moves: Array,
    to_play: Array,
    actions: Array,
    rewards: Array,
    done: Array,
    index: int,
) -> None:
    position = positions[index]
    side = 1 if position.to_play == BLACK else -1
    moves[index, position.move_count] = actions[index]
    rules.make_move(position, histories[index], rules.point_of(actions[index], position.board.size))
    features.push_frame(position)
    to_play[index] ^= 1
    if rules.is_over(position):
        rewards[index], done[index] = side * np.sign(rules.margin(position)), True
