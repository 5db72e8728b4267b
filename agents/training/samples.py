"""Played games as training samples, and samples as minibatches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.structs import Array, unsigned
from ...envs.symmetry import SYMMETRIES, action_maps
from ..nets.views import built_in_view
from ..search.many_games import ManyGames, advance, many_games, simulator_of, write_owners
from ..search.simulator import known_result, lead, restart, write_planes
from .self_play import PlayedGame

RESULT, LEAD, SHORT_TERM, VALUE = range(4)  # the columns of `targets`
_SHORT_HORIZON = 6.7  # moves, over which later searches fade in the short-term value
# The value's own target looks further, by a share of the board's points, and keeps some of the
# result. The result alone is one noisy bit for a whole game.
_LONG_HORIZON, _RESULT_SHARE = 0.2, 0.25


class Samples(NamedTuple):
    """Positions of one board size, each for the side to move. The first axis is the position."""

    bits: Array  # (n, planes, bytes): each plane holds only 0 and one other number
    levels: Array  # (n, planes): that number
    policies: Array  # (n, 2, actions): the mover's, and the reply's or else zeros
    targets: Array  # (n, 4)
    ownership: Array  # (n, size, size): whose each point was in the end

    def take(self, rows: Array) -> "Samples":
        return Samples(*(column.take(rows, axis=0) for column in self))


class Minibatch(NamedTuple):
    planes: Array
    policies: Array
    targets: Array
    ownership: Array


def samples_of(games: Sequence[PlayedGame], kind: str) -> Samples:
    """The games must share a board size."""
    states = [played.game.new_state() for played in games]
    view = built_in_view(kind, states[0])
    assert view is not None
    planes, size = view.shape[:2]
    moves, values, kept, policies = (
        np.concatenate([getattr(played, name) for played in games])
        for name in ("moves", "values", "kept", "policies")
    )
    lengths, count = np.array([len(played.moves) for played in games]), len(policies)
    bits = np.zeros((count, planes, (size * size + 7) // 8), np.uint8)
    levels, targets = np.zeros((count, planes), np.float32), np.empty((count, 4), np.float32)
    owners = np.empty((count, size * size), np.int8)
    _replay(
        many_games(states, lengths.max(), np.zeros((len(games), 1), np.uint64)),
        (lengths, moves, values.astype(np.float32), kept),
        (bits, levels, targets, owners),
        np.empty(planes * size * size, np.float32),
        np.arange(view.actions),
    )
    is_followed = np.roll(kept, -1)
    is_followed[lengths.cumsum() - 1] = False
    replies = np.roll(policies, -1, 0) * is_followed[kept, None]
    both = np.stack([policies, replies], 1)
    return Samples(bits, levels, both, targets, owners.reshape(count, size, size))


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def minibatch(samples: Samples, random: np.random.Generator) -> Minibatch:
    """The samples unpacked, an eighth of them in each symmetry."""
    (count, _, actions), size = samples.policies.shape, samples.ownership.shape[-1]
    batch = Minibatch(
        np.zeros((*samples.levels.shape, size, size), np.float32),
        np.empty(samples.policies.shape, np.float32),
        samples.targets,
        np.empty((count, size, size), np.float32),
    )
    orders = action_maps(size, actions)[random.permutation(SYMMETRIES)]
    _unpack(
        samples._replace(
            policies=samples.policies.astype(np.float32),
            ownership=samples.ownership.reshape(count, -1),
        ),
        orders,
        batch.planes.reshape(*samples.levels.shape, -1),
        batch.policies,
        batch.ownership.reshape(count, -1),
    )
    return batch


@kernel
def _replay(
    games: ManyGames,
    played: tuple[Array, Array, Array, Array],
    columns: tuple[Array, Array, Array, Array],
    planes: Array,
    upright: Array,
) -> None:
    """`played` has the games end to end. `planes` is working space."""
    (lengths, moves, values, kept), (bits, levels, targets, owners) = played, columns
    first = rows_done = 0
    for number in range(len(lengths)):
        simulator = simulator_of(games, number)
        for move in range(first, first + lengths[number]):
            if kept[move]:
                restart(simulator)
                planes[:] = 0
                write_planes(simulator, planes, upright)
                _pack(planes, bits[rows_done], levels[rows_done])
                rows_done += 1
            advance(games, number, moves[move])
        restart(simulator)
        result, final_lead = known_result(simulator), lead(simulator)
        row, short_term, long_term = rows_done, result, result
        long_horizon = _LONG_HORIZON * owners.shape[1] + 1
        for move in range(lengths[number] - 1, -1, -1):
            side = 1 - 2 * (move % 2)
            short_term += (side * values[first + move] - short_term) / _SHORT_HORIZON
            long_term += (side * values[first + move] - long_term) / long_horizon
            if kept[first + move]:
                row -= 1
                targets[row, RESULT], targets[row, LEAD] = side * result, side * final_lead
                targets[row, SHORT_TERM] = side * short_term
                targets[row, VALUE] = side * (long_term + _RESULT_SHARE * (result - long_term))
                write_owners(games, number, owners[row])
                for point in range(owners.shape[1]):
                    owners[row, point] *= side
        first += lengths[number]


@inlined
def _pack(planes: Array, bits: Array, levels: Array) -> None:
    points = len(planes) // len(levels)
    for plane in range(len(levels)):
        for point in range(points):
            if planes[plane * points + point]:
                bits[plane, point >> 3] |= 1 << (point & 7)
                levels[plane] = planes[plane * points + point]


@kernel
def _unpack(samples: Samples, orders: Array, planes: Array, policies: Array, owners: Array) -> None:
    """`planes` is zero. The rows take the `orders` in turn."""
    for row in range(len(planes)):
        order = orders[row % len(orders)]
        for action in range(policies.shape[2]):
            for turn in range(2):
                policies[row, turn, order[action]] = samples.policies[row, turn, action]
        for point in range(owners.shape[1]):
            owners[row, order[point]] = samples.ownership[row, point]
        for plane in range(planes.shape[1]):
            bits, level = samples.bits[row, plane], samples.levels[row, plane]
            for point in range(planes.shape[2] if level else 0):
                is_set = bits[unsigned(point >> 3)] >> (point & 7) & 1
                planes[row, plane, unsigned(order[point])] = level * np.float32(is_set)
