"""3x3 shapes in which the centre is urgent: hanes, cuts and blocks on the edge.

The idea and the three families are those of MoGo (Gelly, Wang, Munos and Teytaud, 2006). Each
shape holds in all eight orientations, and for either player.
"""

import numpy as np

from ...compiling.kernels import inlined
from ...compiling.structs import Array, unsigned
from ..board import BLACK, EDGE, WHITE, Goban, diagonals, neighbours

# X and O are the two colours, x and o anything on the board but that colour, ? any point on the
# board, . an empty point, # the edge, and * the move.
_SHAPES = {
    "hane between two stones": ("XOX", ".*.", "???"),
    "hane that cannot be cut": ("XO.", ".*.", "?.?"),
    "turn around a stone": ("XO?", "X*.", "?.?"),
    "hane beside a diagonal stone": ("XOO", ".*.", "?.?"),
    "cut that is not yet guarded": ("XO?", "O*o", "?o?"),
    "cut that has been peeped at": ("XO?", "O*X", "???"),
    "push between two stones": ("?X?", "O*O", "ooo"),
    "cut through a knight's move": ("OX?", "x*O", "???"),
    "chase along the edge": ("X.?", "O*?", "###"),
    "block a cut on the edge": ("OX?", "X*O", "###"),
    "block a link along the edge": ("?X?", "x*O", "###"),
    "descend to the edge": ("?XO", "x*x", "###"),
    "cut on the edge": ("?OX", "X*O", "###"),
}
# The order in which `is_urgent` reads a 3x3 square: the neighbours, then the diagonals.
_READING_ORDER = (1, 3, 5, 7, 0, 2, 6, 8)
_VACANT = 0  # EMPTY, cut to two bits


def _build_table() -> Array:
    table = np.zeros((4,) * 8, np.bool_)
    for one, other in ((BLACK, WHITE), (WHITE, BLACK)):
        meanings = {
            "X": [one],
            "O": [other],
            "x": [other, _VACANT],
            "o": [one, _VACANT],
            "?": [one, other, _VACANT],
            ".": [_VACANT],
            "#": [EDGE],
        }
        for rows in _SHAPES.values():
            shape = np.array([list(row) for row in rows])
            for turns in range(4):
                for view in (np.rot90(shape, turns), np.rot90(shape.T, turns)):
                    table[np.ix_(*(meanings[view.flat[at]] for at in _READING_ORDER))] = True
    return table.ravel()


_IS_URGENT = _build_table()


@inlined
def is_urgent(board: Goban, point: int) -> bool:
    code = 0
    for other in neighbours(point) + diagonals(point):
        code = code << 2 | board.colour[other] & 3
    return bool(_IS_URGENT[unsigned(code)])
