"""The kernels behind `Games`. Each works on the rows from `first` to before `stop`.

Whether a game is chosen, or has ended, cannot be foreseen. So such games are first listed without
a branch, and then served in a loop of their own.
"""

from typing import NamedTuple

from .compiling.kernels import inlined
from .compiling.methods import game_kernel
from .compiling.structs import Array, clear, signed, unsigned
from .hooks import Hooks
from .state import player_to_move, result_of

_BLOCK_BYTES = 2048  # of positions, which are played, restarted and observed while in the cache
_LOOK_AHEAD = 2  # games


class Rows(NamedTuple):
    positions: Array
    histories: Array  # (games, room), where room is 0 unless the rules keep a history
    moves: Array  # (games, room): since the game began here
    lengths: Array  # of those
    restarts: Array
    to_play: Array
    masks: Array  # `step` keeps them up to date. To the other kernels they are working space
    listed: Array  # working space
    starts: Array  # one position for all games, or one for each
    start_histories: Array


@game_kernel
def restart(rules: Hooks, rows: Rows, chosen: Array, first: int, stop: int) -> None:
    for place in range(first, _list(rows, chosen, first, stop)):
        _restart(rules, rows, rows.listed[unsigned(place)])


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
        if not (is_within and rules.permits(position, action, rows.histories[index], mask)):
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
    first: int,
    stop: int,
) -> None:
    ended = first
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        rows.moves[index, rows.lengths[index]] = actions[index]
        rows.listed[unsigned(ended)] = index
        ended += _play(rules, rows, index)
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
        for index in range(unsigned(start), unsigned(end)):
            if chosen[index]:
                position = rows.positions[index]
                rules.write_observation(position, signed(players[index]), observations[index])
        for place in range(start, _list(rows, ended, start, end, False)):
            index = rows.listed[unsigned(place)]
            if chosen[index]:
                rules.write_mask(rows.positions[index], masks[index], rows.histories[index])


@game_kernel
def note_moves(rules: Hooks, rows: Rows, actions: Array, first: int, stop: int) -> int:
    """Write each action after its game's moves. Returns the first game that refuses one, or -1."""
    for index in range(unsigned(first), unsigned(stop)):
        action = actions[index]
        if not (0 <= action < rows.masks.shape[1] and rows.masks[index, unsigned(action)]):
            return signed(index)
        rows.moves[index, rows.lengths[index]] = action
    return -1


@game_kernel
def step(
    rules: Hooks,
    rows: Rows,
    rewards: Array,
    done: Array,
    observations: Array,
    first: int,
    stop: int,
) -> None:
    """Make the moves that `note_moves` wrote."""
    clear(rewards[first:], stop - first)
    clear(done[first:], stop - first)
    block = _block(rows)
    for start in range(first, stop, block):
        end, ended = min(start + block, stop), start
        if block == 1:
            later = unsigned(min(start + _LOOK_AHEAD, stop - 1))
            action = signed(rows.moves[later, rows.lengths[later]])
            rules.prefetch(rows.positions[later], action, rows.positions[start])
        for index in range(unsigned(start), unsigned(end)):
            rows.listed[unsigned(ended)] = index
            ended += _play(rules, rows, index)
        for place in range(start, ended):
            index = rows.listed[unsigned(place)]
            rewards[index], done[index] = _reward(rules, rows, index), True
            _restart(rules, rows, index)
        _clear_rows(observations, rows.masks, start, end)
        for index in range(unsigned(start), unsigned(end)):
            position = rows.positions[index]
            rules.write_observation(position, signed(rows.to_play[index]), observations[index])
            rules.write_mask(position, rows.masks[index], rows.histories[index])


@game_kernel
def draw_actions(
    rules: Hooks, rows: Rows, chosen: Array, rng: Array, actions: Array, first: int, stop: int
) -> None:
    for place in range(first, _list(rows, chosen, first, stop)):
        index = rows.listed[unsigned(place)]
        position, history = rows.positions[index], rows.histories[index]
        actions[index] = rules.draw_action(position, rng, history, rows.masks[index])


@inlined
def _list(rows: Rows, flags: Array, first: int, stop: int, wanted: bool = True) -> int:
    """Write the games with that flag into `listed`, from `first` on. Returns where they end."""
    end = first
    for index in range(unsigned(first), unsigned(stop)):
        rows.listed[unsigned(end)] = index
        end += flags[index] == wanted
    return end


@inlined
def _block(rows: Rows) -> int:
    return max(_BLOCK_BYTES // rows.positions.itemsize, 1)


@inlined
def _clear_rows(observations: Array, masks: Array, first: int, stop: int) -> None:
    clear(observations[first:], (stop - first) * observations[first].size)
    clear(masks[first:], (stop - first) * masks.shape[1])


@inlined
def _play(rules: Hooks, rows: Rows, index: int) -> bool:
    """True if the noted move ends the game. Then `to_play` still has the player who made it."""
    position, length = rows.positions[index], rows.lengths[index]
    rules.play(position, signed(rows.moves[index, length]), rows.histories[index])
    rows.lengths[index] = length + 1
    is_over, mover = bool(rules.is_over(position)), rows.to_play[index]
    player = player_to_move(rules, position)
    rows.to_play[index] = mover if is_over else player
    return is_over


@inlined
def _reward(rules: Hooks, rows: Rows, index: int) -> float:
    side: int = 1 - 2 * rows.to_play[index]
    return result_of(rules, rows.positions[index]) * side + 0.0  # never minus zero


@inlined
def _restart(rules: Hooks, rows: Rows, index: int) -> None:
    start = unsigned(index if len(rows.starts) > 1 else 0)
    rules.copy_position(rows.positions[index], rows.starts[start])
    for move in range(rows.start_histories.shape[1]):
        rows.histories[index, move] = rows.start_histories[start, move]
    rows.lengths[index] = 0
    rows.to_play[index] = player_to_move(rules, rows.positions[index])
    rows.restarts[index] += 1
