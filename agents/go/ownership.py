"""Who will own each point if a position is played out: by playouts, and by the net.

Owners run from 1 for Black to -1 for White. Each is a mean over either side moving first.
"""

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array, copy_struct, duplicate, unsigned
from ...envs.go import Go, GoState
from ...envs.go.board import BLACK, WHITE, captures
from ...envs.go.knowledge.heavy_playout import choose_point
from ...envs.go.knowledge.light_playout import MOVES_PER_POINT
from ...envs.go.scoring import mark_owners
from ...envs.go.turns import PASS, Position, action_of, make_unrecorded_move, point_of
from ...envs.state import kernel_arrays
from ..nets.net import Net
from .orientations import turns_of_board
from .regions import Points, Stones

_DRAWS = 8  # of a move that is not barred, before the player passes


def owners_by_net(stones: Stones, komi: float, net: Net) -> Array:
    """Shape (points,): the mean over the eight symmetries."""
    board, total = stones.to_array(), np.zeros(stones.size**2)
    for order in turns_of_board(stones.size):
        turned = Stones.from_array(board.ravel()[order])
        for player, sign in enumerate((1, -1)):
            total[order] += sign * net.ownership(_as_state(turned, player, komi))
    return total / 16


def owners_by_playouts(stones: Stones, playouts: int, passive: Points = frozenset()) -> Array:
    """Shape (points,). The owner of a `passive` stone takes a liberty of it only to capture."""
    barred, totals = np.zeros(stones.size**2, np.uint8), np.zeros(stones.size**2)
    for colour, own in ((BLACK, stones.black), (WHITE, stones.white)):
        barred[list(stones.around(passive & own) & stones.of(0))] |= colour
    for player in (0, 1):
        start = kernel_arrays(_as_state(stones, player, 0), 0)[0]
        _add_up_owners(start, duplicate(start), barred, new_rng(player), playouts // 2, totals)
    return totals / playouts


def _as_state(stones: Stones, player: int, komi: float) -> GoState:
    state = Go(stones.size, komi, max_moves=None).new_state()
    state.set_up(stones.black, stones.white, to_play=player)
    return state


@kernel
def _add_up_owners(
    starts: Array, trials: Array, barred: Array, rng: Array, playouts: int, totals: Array
) -> None:
    position = trials[0]
    for _ in range(playouts):
        copy_struct(position, starts[0])
        for _ in range(MOVES_PER_POINT * len(totals)):
            if position.passes == 2:
                break
            make_unrecorded_move(position, _allowed_point(position, barred, rng))
        mark_owners(position.board)
        for action in range(len(totals)):
            owner = position.board.owner[point_of(action, position.board.size)]
            totals[action] += (owner == BLACK) - (owner == WHITE)


@inlined
def _allowed_point(position: Position, barred: Array, rng: Array) -> int:
    board, colour = position.board, position.to_play
    for _ in range(_DRAWS):
        point = unsigned(choose_point(position, rng))
        is_barred = point != PASS and barred[action_of(point, board.size)] & colour != 0
        if not is_barred or captures(board, point, colour):
            return point
    return unsigned(PASS)
