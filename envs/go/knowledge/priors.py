"""A first guess at each move's worth, in [-1, 1], which steers `rave` until playouts take over."""

from ...compiling.kernels import inlined
from ...compiling.structs import signed
from ..board import (
    BLACK,
    EMPTY,
    STRIDE,
    WHITE,
    Goban,
    in_atari,
    is_first_of_chain,
    neighbours,
    opposite,
    point_at,
)
from ..turns import PASS, Position
from .passing import is_settled
from .patterns import is_urgent
from .tactics import (
    cannot_escape,
    chain_size,
    count_around,
    count_liberties,
    counter_capture,
    is_own_eye,
    is_self_atari,
    makes_dead_shape,
    starts_ladder,
)

CAPTURE = 0.4
ESCAPE = 0.5
PER_STONE = 0.1  # added to both, for up to five stones
HOPELESS_ESCAPE = -0.5
ATARI = 0.15
LADDER = 0.4
SACRIFICE = -0.4
SELF_ATARI = -1.0
PATTERN = 0.25
CLEANING_UP = 0.3  # touching an enemy stone after a pass, when only dead stones are left to take
BY_DISTANCE = (0.0, 0.3, 0.25, 0.1)  # from the last move
BY_LINE_WHEN_ALONE = (-0.8, -0.4, 0.2, 0.2)


@inlined
def guess_worth(position: Position, point: int, scratch: Goban) -> float:
    board, colour = position.board, position.to_play
    if point == PASS:
        return 1.0 if position.passes or is_settled(board, colour) else -1.0
    if is_own_eye(board, point, colour):
        return -1.0
    if is_self_atari(board, point, colour):
        return SACRIFICE if makes_dead_shape(board, point, colour) else SELF_ATARI
    worth = PATTERN * is_urgent(board, point)
    around = neighbours(point)
    for side in range(4):
        if board.colour[around[side]] in (BLACK, WHITE) and is_first_of_chain(board, around, side):
            worth += _effect_on_chain(board, point, colour, around[side], scratch)
    if position.last_point != PASS:
        distance = _distance(point, position.last_point)
        worth += BY_DISTANCE[distance] if distance < len(BY_DISTANCE) else 0.0
    elif position.passes and count_around(board, point, opposite(colour)):
        worth += CLEANING_UP
    line = line_of(point, board.size)
    if line < len(BY_LINE_WHEN_ALONE) and _is_alone(board, point):
        worth += BY_LINE_WHEN_ALONE[line]
    return min(max(worth, -1.0), 1.0)


@inlined
def line_of(point: int, size: int) -> int:
    """0 on the edge, 1 next to it, and so on."""
    row, column = _row_and_column(point)
    return min(row, column, size - 1 - row, size - 1 - column)


@inlined
def _effect_on_chain(board: Goban, point: int, colour: int, stone: int, scratch: Goban) -> float:
    is_own = board.colour[stone] == colour
    if in_atari(board, stone):
        stakes = PER_STONE * min(chain_size(board, stone), 5)
        if not is_own:
            return CAPTURE + stakes
        if counter_capture(board, stone) == PASS and cannot_escape(board, stone, scratch):
            return HOPELESS_ESCAPE
        return ESCAPE + stakes
    if not is_own and count_liberties(board, stone, 3)[0] == 2:
        return LADDER if starts_ladder(board, stone, point, scratch) else ATARI
    return 0.0


@inlined
def _row_and_column(point: int) -> tuple[int, int]:
    return signed(point) // STRIDE - 1, signed(point) % STRIDE - 1


@inlined
def _distance(one: int, other: int) -> int:
    (row, column), (other_row, other_column) = _row_and_column(one), _row_and_column(other)
    return abs(row - other_row) + abs(column - other_column)


@inlined
def _is_alone(board: Goban, point: int) -> bool:
    """No stone lies within two steps."""
    row, column = _row_and_column(point)
    for near_row in range(max(row - 2, 0), min(row + 3, board.size)):
        reach = 2 - abs(near_row - row)
        for near_column in range(max(column - reach, 0), min(column + reach + 1, board.size)):
            if board.colour[point_at(near_row, near_column)] != EMPTY:
                return False
    return True
