"""What Hex tells the solver. A set of cells is one number here, with a spare bit after each row."""

from typing import Any

from .compiling.kernels import inlined

MAX_BRIDGED_SIZE = 7  # for the board to fit into 63 bits


@inlined
def score_moves(board: Any, size: int, player: int, scores: Any) -> None:
    """Keep a move that joins the edges by bridges, or else those that break every such threat."""
    own = theirs = empty = 0
    for cell in range(size**2):
        stone, bit = board.flat[cell], 1 << cell + cell // size
        own, theirs = own | bit * (stone == 1 + player), theirs | bit * (stone == 2 - player)
        empty |= bit * (stone == 0)
    needed = left = empty
    while left and needed:
        stone, left = left & -left, left & (left - 1)
        needed &= stone | _bridges(size, 1 - player, theirs | stone, empty ^ stone)
    left = needed
    while left:
        stone, left = left & -left, left & (left - 1)
        if _bridges(size, player, own | stone, empty ^ stone) >= 0:
            needed, left = stone, 0
    _scale(size, ~needed, 0.0, scores)
    if needed & (needed - 1):
        for side, stones in ((player, own), (1 - player, theirs)):
            for edge in _edges(size, side):
                _favour_near(size, edge, stones, empty, needed, scores)


@inlined
def _bridges(size: int, player: int, stones: int, empty: int) -> int:
    """Pairs of empty cells by which the player is sure to join the edges, or -1 for none."""
    beside, last = _edges(size, player)
    used, left = 0, stones
    while left:
        group, grown = 0, left & -left
        while grown != group:
            group, grown = grown, _with_neighbours(size, grown) & stones
        liberties, left = _with_neighbours(size, group) & empty & ~used, left & ~group
        if group & beside or _pair(liberties & beside):
            used |= _pair(liberties & beside) * (group & beside == 0)
            ending = _pair(liberties & last & ~used)
            if group & last or ending:
                return used | ending * (group & last == 0)
            beside, stones = beside | liberties, stones & ~group
            left = stones
    return -1


@inlined
def _favour_near(size: int, edge: int, stones: int, empty: int, far: int, scores: Any) -> None:
    """Each empty cell on the way from the edge takes three quarters off a cell's score."""
    beside = edge
    for _ in range(size):
        before = 0
        while before != beside:
            before, beside = beside, beside | _with_neighbours(size, beside & stones)
        far &= ~beside
        if not far:
            return
        _scale(size, far, 0.25, scores)
        beside |= _with_neighbours(size, beside & empty)


@inlined
def _scale(size: int, cells: int, factor: float, scores: Any) -> None:
    for cell in range(size**2):
        scores[cell] *= factor if cells >> cell + cell // size & 1 else 1.0


@inlined
def _edges(size: int, player: int) -> tuple[int, int]:
    width = size + 1
    row, column = (1 << size) - 1, ((1 << width * size) - 1) // ((1 << width) - 1)
    return (column, column << size - 1) if player else (row, row << width * (size - 1))


@inlined
def _with_neighbours(size: int, cells: int) -> int:
    lower, upper = cells | cells >> 1, cells | cells << 1
    return (lower | upper | lower << size + 1 | upper >> size + 1) & (1 << (size + 1) * size) - 1


@inlined
def _pair(cells: int) -> int:
    """The first two, or none if there are fewer."""
    rest = cells & (cells - 1)
    return (cells ^ rest & (rest - 1)) * (rest != 0)
