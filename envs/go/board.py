"""Stones, chains and captures: all that a playout needs, and nothing about turns or history.

Every size of board sits in the top left of one padded, one-dimensional grid, so a neighbour is
always a constant away and the edge needs no test. An index into that grid is a "point".
"""

import numpy as np

from ..compiling.kernels import inlined
from ..compiling.structs import Array, Struct, field, unsigned

MAX_SIZE = 19
STRIDE = MAX_SIZE + 1  # one column of edge serves the rows on both sides of it
POINTS = (MAX_SIZE + 2) * STRIDE + 1
NO_POINT = 0

# Colours are bits, so AND and OR ask a question of four neighbours at once.
BLACK, WHITE, EDGE, EMPTY = 1, 2, 3, 4

# A chain counts a liberty once for each of its stones that touches it. One integer packs that
# count, the sum of those points and the sum of their squares, so one addition updates all three.
_COUNT_BITS, _SUM_BITS = 11, 20
_COUNT_MASK, _SUM_MASK = 2**_COUNT_BITS - 1, 2**_SUM_BITS - 1
_GRID = np.arange(POINTS, dtype=np.int64)
_LIBERTY = 1 + (_GRID << _COUNT_BITS) + (_GRID**2 << (_COUNT_BITS + _SUM_BITS))

# For a set of sides, as bits in the order of `neighbours`: the step to the lowest of them.
_FIRST_SIDE = np.array(
    [(0, -STRIDE, -1, 1, STRIDE)[(sides & -sides).bit_length()] for sides in range(16)]
)


class Goban(Struct):
    size: int = field(np.int64)
    ko_point: int = field(np.uint16)  # where the next player may not retake, or NO_POINT
    empty_count: int = field(np.uint16)
    stone_lead: int = field(np.int64)  # Black's stones less White's

    # By point.
    colour: Array = field(np.uint8, POINTS)
    chain: Array = field(np.uint16, POINTS)  # the stone that stands for the chain; else the point
    next_stone: Array = field(np.uint16, POINTS)  # a chain is a circular list
    empty_slot: Array = field(np.uint16, POINTS)  # an empty point's place in `empties`

    # By the stone that stands for a chain. Elsewhere they hold rubbish, which saves branches.
    liberties: Array = field(np.int64, POINTS)
    chain_size: Array = field(np.uint16, POINTS)

    empties: Array = field(np.uint16, MAX_SIZE**2)  # the first `empty_count`, in no order

    # Working space for scoring and for masks.
    region: Array = field(np.uint16, MAX_SIZE**2)
    counted: Array = field(np.uint8, POINTS)
    owner: Array = field(np.uint8, POINTS)


@inlined
def point_at(row: int, column: int) -> int:
    return unsigned((row + 1) * STRIDE + column + 1)


@inlined
def neighbours(point: int) -> tuple[int, int, int, int]:
    return (
        unsigned(point - STRIDE),
        unsigned(point - 1),
        unsigned(point + 1),
        unsigned(point + STRIDE),
    )


@inlined
def diagonals(point: int) -> tuple[int, int, int, int]:
    return (
        unsigned(point - STRIDE - 1),
        unsigned(point - STRIDE + 1),
        unsigned(point + STRIDE - 1),
        unsigned(point + STRIDE + 1),
    )


@inlined
def opposite(colour: int) -> int:
    return BLACK + WHITE - colour


@inlined
def clear(board: Goban, size: int) -> None:
    board.size = size
    board.ko_point = NO_POINT
    board.empty_count = board.stone_lead = 0
    for point in range(POINTS):
        board.colour[point] = EDGE
        board.chain[point] = point
    for row in range(size):
        for column in range(size):
            _make_empty(board, point_at(row, column))


@inlined
def in_atari(board: Goban, stone: int) -> bool:
    return is_one_point(board.liberties[board.chain[stone]])


@inlined
def last_liberty(board: Goban, stone: int) -> int:
    """The one liberty of a chain in atari."""
    return only_point(board.liberties[board.chain[stone]])


@inlined
def is_one_point(liberties: int) -> bool:
    """Packed liberties are all one point, or none, exactly when their variance is zero."""
    count, total, squares = _unpack(liberties)
    return count * squares == total * total


@inlined
def only_point(liberties: int) -> int:
    count, total, _ = _unpack(liberties)
    return unsigned(unsigned(total) // unsigned(count))


@inlined
def chain_after(board: Goban, point: int, colour: int) -> tuple[int, int]:
    """The packed liberties and the size of the chain that a stone would make, before captures."""
    liberties, size = 0, 1
    around = neighbours(point)
    for side in range(4):
        neighbour = around[side]
        if board.colour[neighbour] == EMPTY:
            liberties += _LIBERTY[neighbour]
        elif board.colour[neighbour] == colour:
            liberties -= _LIBERTY[point]
            if is_first_of_chain(board, around, side):
                liberties += board.liberties[board.chain[neighbour]]
                size += board.chain_size[board.chain[neighbour]]
    return liberties, size


@inlined
def is_first_of_chain(board: Goban, around: tuple[int, int, int, int], side: int) -> bool:
    """False if the chain on this side of a point also touches it on an earlier side."""
    seen = False
    for earlier in range(side):
        seen |= board.chain[around[earlier]] == board.chain[around[side]]
    return not seen


@inlined
def colours_around(board: Goban, point: int) -> tuple[int, int]:
    """The colour bits that any neighbour has, and those that all four have."""
    up, left, right, down = neighbours(point)
    colour = board.colour
    return (
        colour[up] | colour[left] | colour[right] | colour[down],
        colour[up] & colour[left] & colour[right] & colour[down],
    )


@inlined
def captures(board: Goban, point: int, colour: int) -> bool:
    """Whether a stone on the empty `point` would take any stones."""
    found = False
    for neighbour in neighbours(point):
        found |= (board.colour[neighbour] == opposite(colour)) & in_atari(board, neighbour)
    return found


@inlined
def lends_liberty(board: Goban, neighbour: int, colour: int) -> bool:
    """Whether `neighbour` is an enemy in atari, to take, or a friend out of atari, to join."""
    helper = opposite(colour) if in_atari(board, neighbour) else colour
    return bool(board.colour[neighbour] == helper)


@inlined
def is_suicide(board: Goban, point: int, colour: int) -> bool:
    if colours_around(board, point)[0] & EMPTY:
        return False
    lives = False
    for neighbour in neighbours(point):
        lives |= lends_liberty(board, neighbour, colour)
    return not lives


@inlined
def place_stone(board: Goban, point: int, colour: int) -> None:
    """Play on an empty point that is no suicide, and take what that captures."""
    _fill_empty(board, point, colour)
    own_liberties = 0
    sides_to_visit = 0
    around = neighbours(point)
    # Which neighbours are stones is unpredictable, so this loop is written without branches.
    for side in range(4):
        neighbour = around[side]
        found = board.colour[neighbour]
        remaining = board.liberties[board.chain[neighbour]] - _LIBERTY[point]
        board.liberties[board.chain[neighbour]] = remaining
        own_liberties += _LIBERTY[neighbour] * (found == EMPTY)
        is_captured = (found == opposite(colour)) & (remaining == 0)
        sides_to_visit |= ((found == colour) | is_captured) << side
    board.liberties[point] = own_liberties

    board.ko_point = NO_POINT
    empty_before = board.empty_count
    while sides_to_visit:
        neighbour = unsigned(point + _FIRST_SIDE[sides_to_visit])
        sides_to_visit &= sides_to_visit - 1
        if board.colour[neighbour] == colour:
            _merge(board, board.chain[point], board.chain[neighbour])
        else:
            _remove_chain(board, neighbour)
    if board.empty_count == empty_before + 1:
        taken = board.empties[empty_before]
        chain = board.chain[point]
        if board.chain_size[chain] == 1 and board.liberties[chain] == _LIBERTY[taken]:
            board.ko_point = taken


@inlined
def _unpack(packed: int) -> tuple[int, int, int]:
    sums = packed >> _COUNT_BITS
    return packed & _COUNT_MASK, sums & _SUM_MASK, sums >> _SUM_BITS


@inlined
def _fill_empty(board: Goban, point: int, colour: int) -> None:
    board.empty_count -= 1
    moved = board.empties[board.empty_count]
    board.empties[board.empty_slot[point]] = moved
    board.empty_slot[moved] = board.empty_slot[point]
    board.colour[point] = colour
    board.next_stone[point] = point
    board.chain_size[point] = 1
    board.stone_lead += opposite(colour) - colour


@inlined
def _make_empty(board: Goban, point: int) -> None:
    board.colour[point] = EMPTY
    board.chain[point] = point
    board.empty_slot[point] = board.empty_count
    board.empties[board.empty_count] = point
    board.empty_count += 1


@inlined
def _merge(board: Goban, one: int, other: int) -> None:
    if one == other:
        return
    sizes = board.chain_size
    kept, absorbed = (one, other) if sizes[one] > sizes[other] else (other, one)
    board.liberties[kept] += board.liberties[absorbed]
    sizes[kept] += sizes[absorbed]
    stone = absorbed
    for _ in range(sizes[absorbed]):
        board.chain[stone] = kept
        stone = board.next_stone[stone]
    links = board.next_stone
    links[kept], links[absorbed] = links[absorbed], links[kept]


@inlined
def _remove_chain(board: Goban, stone: int) -> None:
    colour = board.colour[stone]
    count = board.chain_size[board.chain[stone]]
    board.stone_lead -= count * (opposite(colour) - colour)
    for _ in range(count):
        _make_empty(board, stone)
        for neighbour in neighbours(stone):
            board.liberties[board.chain[neighbour]] += _LIBERTY[stone]
        stone = board.next_stone[stone]
