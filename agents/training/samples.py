"""Played games as training samples, and samples as minibatches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs.kernels import inlined, kernel
from ...envs.structs import Array, unsigned
from ...envs.symmetry import SYMMETRIES, action_maps
from ..nets.views import built_in_view
from ..search.many_games import ManyGames, advance, many_games, simulator_of, write_owners
from ..search.simulator import known_result, lead, restart, write_planes
from .self_play import PlayedGame

_FORESIGHT = 0.85  # how slowly later searches fade in the short-term value


class Samples(NamedTuple):
    """Positions of one board size, each for the side to move. The first axis is the position."""

    bits: Array  # (n, planes, bytes): each plane holds only 0 and one other number
    levels: Array  # (n, planes): that number
    policies: Array  # (n, actions)
    targets: Array  # (n, 3): the result, the squashed lead and the short-term value
    owners: Array  # (n, size, size): whose each point was in the end

    def take(self, rows: Array) -> "Samples":
        return Samples(*(column.take(rows, axis=0) for column in self))


class Minibatch(NamedTuple):
    planes: Array
    policies: Array
    targets: Array
    owners: Array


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
    levels, targets = np.zeros((count, planes), np.float32), np.empty((count, 3), np.float32)
    owners = np.empty((count, size * size), np.int8)
    _replay(
        many_games(states, lengths.max(), np.zeros((len(games), 1), np.uint64)),
        (lengths, moves, values.astype(np.float32), kept),
        (bits, levels, targets, owners),
        np.empty(planes * size * size, np.float32),
        np.arange(view.actions),
    )
    return Samples(bits, levels, policies, targets, owners.reshape(count, size, size))


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def minibatch(samples: Samples, random: np.random.Generator) -> Minibatch:
    """The samples unpacked, an eighth of them in each symmetry."""
    (count, actions), size = samples.policies.shape, samples.owners.shape[-1]
    batch = Minibatch(
        np.zeros((*samples.levels.shape, size, size), np.float32),
        np.empty((count, actions), np.float32),
        samples.targets,
        np.empty((count, size, size), np.float32),
    )
    orders = action_maps(size, actions)[random.permutation(SYMMETRIES)]
    _unpack(
        samples._replace(
            policies=samples.policies.astype(np.float32), owners=samples.owners.reshape(count, -1)
        ),
        orders,
        batch.planes.reshape(*samples.levels.shape, -1),
        batch.policies,
        batch.owners.reshape(count, -1),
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
        row, short_term = rows_done, result
        for move in range(lengths[number] - 1, -1, -1):
            side = 1 - 2 * (move % 2)
            short_term = _FORESIGHT * short_term + (1 - _FORESIGHT) * side * values[first + move]
            if kept[first + move]:
                row -= 1
                targets[row, 0], targets[row, 1] = side * result, side * final_lead
                targets[row, 2] = side * short_term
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
        for action in range(policies.shape[1]):
            policies[row, order[action]] = samples.policies[row, action]
        for point in range(owners.shape[1]):
            owners[row, order[point]] = samples.owners[row, point]
        for plane in range(planes.shape[1]):
            bits, level = samples.bits[row, plane], samples.levels[row, plane]
            for point in range(planes.shape[2] if level else 0):
                is_set = bits[unsigned(point >> 3)] >> (point & 7) & 1
                planes[row, plane, unsigned(order[point])] = level * np.float32(is_set)
