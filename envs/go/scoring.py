"""Area scoring. Every stone on the board counts as alive."""

from ..compiling.kernels import inlined
from .board import BLACK, EDGE, EMPTY, POINTS, WHITE, Goban, neighbours


@inlined
def area_lead(board: Goban) -> int:
    """Black's stones and territory less White's, before komi."""
    for slot in range(board.empty_count):
        board.counted[board.empties[slot]] = False
    lead = board.stone_lead
    for slot in range(board.empty_count):
        if not board.counted[board.empties[slot]]:
            area, reached = _flood_region(board, board.empties[slot])
            lead += area * ((reached == BLACK) - (reached == WHITE))
    return lead


@inlined
def mark_owners(board: Goban) -> None:
    """Fill `board.owner`: a colour for its stones and territory, and EMPTY for neutral points."""
    for point in range(POINTS):
        board.owner[point] = board.colour[point]
        board.counted[point] = False
    for slot in range(board.empty_count):
        if not board.counted[board.empties[slot]]:
            area, reached = _flood_region(board, board.empties[slot])
            for index in range(area if reached in (BLACK, WHITE) else 0):
                board.owner[board.region[index]] = reached


@inlined
def _flood_region(board: Goban, start: int) -> tuple[int, int]:
    """Mark one empty region as counted. Returns its area and the colours it reaches, as bits."""
    board.region[0] = start
    board.counted[start] = True
    area, explored, reached = 1, 0, 0
    while explored < area:
        for neighbour in neighbours(board.region[explored]):
            colour = board.colour[neighbour]
            if colour != EMPTY:
                reached |= colour * (colour != EDGE)
            elif not board.counted[neighbour]:
                board.counted[neighbour] = True
                board.region[area] = neighbour
                area += 1
        explored += 1
    return area, reached
