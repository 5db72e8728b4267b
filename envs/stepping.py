"""The kernels behind `GameArrays`. Each works on the rows from `first` to before `stop`.

Whether a game is chosen, or has ended, cannot be foreseen. So such games are first listed without
a branch, and then served in a loop of their own.
"""

from typing import NamedTuple

import numpy as np

from .compiling.kernels import inlined, kernel
from .compiling.methods import game_kernel
from .compiling.structs import Array, clear, prefetch, signed, unsigned
from .hooks import Hooks, player_to_move, result_of

_BLOCK_BYTES = 4096  # of positions, which are played, restarted and observed while in the cache
_LOOK_AHEAD = 2  # games


class Rows(NamedTuple):
    positions: Array
    histories: Array  # (games, room), where room is 0 unless the rules keep a history
    began: Array  # the log's clock when each game began
    to_play: Array
    masks: Array  # `step` keeps them up to date. To the other kernels they are working space
    listed: Array  # working space
    starts: Array  # one position for all games, or one for each
    start_histories: Array


@game_kernel
def restart(rules: Hooks, rows: Rows, chosen: Array, clock: int, first: int, stop: int) -> None:
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        _restart(rules, rows, index, clock)
        rows.to_play[index] = player_to_move(rules, rows.positions[index])


@game_kernel
def flag_illegal(
    rules: Hooks, rows: Rows, actions: Array, chosen: Array, illegal: Array, first: int, stop: int
) -> int:
    clear(illegal[first:], stop - first)
    count = 0
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        position, action, mask = rows.positions[index], actions[index], rows.masks[index]
        is_within = 0 <= action < len(mask)
        if not (is_within and rules.is_legal(position, action, rows.histories[index], mask)):
            illegal[index], count = True, count + 1
    return count


@game_kernel
def play(
    rules: Hooks,
    rows: Rows,
    actions: Array,
    chosen: Array,
    rewards: Array,
    done: Array,
    moves: Array,
    first: int,
    stop: int,
) -> None:
    """`moves` is a blank row of the log. In a game that ends, `to_play` keeps the last mover."""
    ended = first
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        position, action = rows.positions[index], actions[index]
        rules.play(position, action, rows.histories[index])
        is_over, player = bool(rules.is_over(position)), player_to_move(rules, position)
        rows.to_play[index] ^= (rows.to_play[index] ^ player) & (not is_over)
        moves[index], rows.listed[unsigned(ended)] = action + 1, index
        ended += is_over
    for place in range(first, ended):
        index = rows.listed[unsigned(place)]
        rewards[index], done[index] = _reward(rules, rows, index), True


@game_kernel
def observe(
    rules: Hooks,
    rows: Rows,
    players: Array,
    chosen: Array,
    ended: Array,
    observations: Array,
    masks: Array,
    first: int,
    stop: int,
) -> None:
    block = _block(rows)
    for start in range(first, stop, block):
        end = min(start + block, stop)
        _clear_rows(observations, masks, start, end)
        for index in range(np.uint64(start), np.uint64(end)):
            if chosen[index]:
                position = rows.positions[index]
                rules.write_observation(position, signed(players[index]), observations[index])
        for place in range(start, _list(rows, ended, start, end, False)):
            listed = rows.listed[np.uint64(place)]
            if chosen[listed]:
                rules.write_mask(rows.positions[listed], masks[listed], rows.histories[listed])


@kernel
def note_moves(masks: Array, actions: Array, moves: Array, first: int, stop: int) -> int:
    """Write the actions into a row of the log. Returns the first game that refuses one, or -1."""
    for index in range(np.uint64(first), np.uint64(stop)):
        action = actions[index]
        if not (0 <= action < masks.shape[1] and masks[index, np.uint64(action)]):
            return signed(index)
        moves[index] = action + 1
    return -1


@game_kernel
def step(
    rules: Hooks,
    rows: Rows,
    moves: Array,
    clock: int,
    rewards: Array,
    done: Array,
    observations: Array,
    first: int,
    stop: int,
) -> None:
    """Make the moves that `note_moves` wrote. `clock` counts them already."""
    clear(rewards[first:], stop - first)
    clear(done[first:], stop - first)
    block = _block(rows)
    for start in range(first, stop, block):
        end, ended = min(start + block, stop), start
        if block == 1:
            later = min(start + _LOOK_AHEAD, stop - 1)
            prefetch(rows.positions[later:], 1)
            prefetch(rows.histories[later, clock - rows.began[later] :], 1)
        for index in range(np.uint64(start), np.uint64(end)):
            position = rows.positions[index]
            rules.play(position, signed(moves[index] - 1), rows.histories[index])
            is_over, rows.listed[np.uint64(ended)] = bool(rules.is_over(position)), index
            ended += is_over
        for place in range(start, ended):
            listed = rows.listed[unsigned(place)]
            rewards[listed], done[listed] = _reward(rules, rows, listed), True
            _restart(rules, rows, listed, clock)
        _clear_rows(observations, rows.masks, start, end)
        for index in range(np.uint64(start), np.uint64(end)):
            position = rows.positions[index]
            player = player_to_move(rules, position)
            rules.write_observation(position, player, observations[index])
            rules.write_mask(position, rows.masks[index], rows.histories[index])
            rows.to_play[index] = player


@game_kernel
def draw_actions(
    rules: Hooks, rows: Rows, chosen: Array, rng: Array, actions: Array, first: int, stop: int
) -> None:
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        position, history = rows.positions[index], rows.histories[index]
        actions[index] = rules.random_action(position, rng, history, rows.masks[index])


@inlined
def _list(rows: Rows, flags: Array, first: int, stop: int, wanted: bool = True) -> int:
    """Write the games with that flag into `listed`, from `first` on. Returns where they end."""
    end = first
    for index in range(np.uint64(first), np.uint64(stop)):
        flag, rows.listed[np.uint64(end)] = flags[index], index
        end += flag == wanted
    return end


@inlined
def _block(rows: Rows) -> int:
    return max(_BLOCK_BYTES // rows.positions.itemsize, 1)


@inlined
def _clear_rows(observations: Array, masks: Array, first: int, stop: int) -> None:
    clear(observations[first:], (stop - first) * observations[first].size)
    clear(masks[first:], (stop - first) * masks.shape[1])


@inlined
def _reward(rules: Hooks, rows: Rows, index: int) -> float:
    side: int = 1 - 2 * rows.to_play[index]
    return result_of(rules, rows.positions[index]) * side + 0.0  # never minus zero


@inlined
def _restart(rules: Hooks, rows: Rows, index: int, clock: int) -> None:
    start = unsigned(index if len(rows.starts) > 1 else 0)
    rules.copy_position(rows.positions[index], rows.starts[start])
    for move in range(rows.start_histories.shape[1]):
        rows.histories[index, move] = rows.start_histories[start, move]
    rows.began[index] = clock
