"""Who will own each point if a position is played out: by playouts, and by the net."""

import numpy as np

from ...envs.compiling.kernels import kernel
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array, copy_struct, duplicate
from ...envs.go import Go, GoState
from ...envs.go.board import BLACK, WHITE
from ...envs.go.game import kernel_arrays
from ...envs.go.rules import make_unrecorded_move, point_of
from ...envs.go.scoring import mark_owners
from ..nets.net import Net
from .heavy_playout import choose_point
from .light_playout import MOVES_PER_POINT
from .regions import Stones

_PLAYOUTS = 300  # with each side moving first
_NET_SHARE = 0.3


def expected_owners(stones: Stones, net: Net) -> Array:
    """Shape (2, points), from 1 for Black to -1 for White: if Black moves first, and if White."""
    played = np.array([_by_playouts(stones, player) for player in (0, 1)])
    # The net reads best in a close game, since only there does every stone matter to it.
    fair_komi = round(played.mean(0).sum())
    guessed = np.array([_by_net(stones, player, fair_komi, net) for player in (0, 1)])
    owners: Array = (1 - _NET_SHARE) * played + _NET_SHARE * guessed
    return owners


def _as_state(stones: Stones, player: int, komi: float) -> GoState:
    state = Go(stones.size, komi, max_moves=None).new_state()
    state.set_up(stones.black, stones.white, to_play=player)
    return state


def _by_net(stones: Stones, player: int, komi: float, net: Net) -> Array:
    """The mean over the eight symmetries."""
    board, total = stones.to_array(), np.zeros(stones.size**2)
    actions = np.arange(board.size).reshape(board.shape)
    for order in (np.rot90(grid, turns) for grid in (actions, actions.T) for turns in range(4)):
        turned = Stones.from_array(board.ravel()[order])
        total[order] += net.ownership(_as_state(turned, player, komi))
    return total / (-8 if player else 8)


def _by_playouts(stones: Stones, player: int) -> Array:
    start, totals = kernel_arrays(_as_state(stones, player, 0), 0)[0], np.zeros(stones.size**2)
    _add_up_owners(start, duplicate(start), new_rng(0), _PLAYOUTS, totals)
    return totals / _PLAYOUTS


@kernel
def _add_up_owners(starts: Array, trials: Array, rng: Array, playouts: int, totals: Array) -> None:
    position = trials[0]
    for _ in range(playouts):
        copy_struct(position, starts[0])
        for _ in range(MOVES_PER_POINT * len(totals)):
            if position.passes == 2:
                break
            make_unrecorded_move(position, choose_point(position, rng))
        mark_owners(position.board)
        for action in range(len(totals)):
            owner = position.board.owner[point_of(action, position.board.size)]
            totals[action] += (owner == BLACK) - (owner == WHITE)
