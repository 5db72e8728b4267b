"""The light Go playout: answer an atari, or else play at random outside one's own eyes."""

from ...compiling.kernels import inlined
from ...compiling.rng import random_below
from ...compiling.structs import Array, unsigned
from ..board import (
    EMPTY,
    Goban,
    in_atari,
    is_suicide,
    last_liberty,
    lends_liberty,
    neighbours,
)
from ..turns import PASS, Position, is_over, make_unrecorded_move
from .tactics import is_own_eye

# Playouts know only simple ko, so a longer cycle has to be cut off.
MOVES_PER_POINT = 3


@inlined
def play_to_end(position: Position, rng: Array) -> None:
    for _ in range(MOVES_PER_POINT * position.board.size**2):
        if is_over(position):
            break
        make_unrecorded_move(position, choose_point(position, rng))


@inlined
def choose_point(position: Position, rng: Array) -> int:
    point = _answer_atari(position.board, position.last_point, position.to_play)
    return point if point != PASS else _random_point(position.board, position.to_play, rng)


@inlined
def _answer_atari(board: Goban, last_point: int, colour: int) -> int:
    """Take the last stone if it is in atari, or run with a chain that it put in atari."""
    if last_point == PASS:
        return unsigned(PASS)
    if in_atari(board, last_point):
        liberty = last_liberty(board, last_point)
        if liberty != board.ko_point:
            return liberty
    for stone in neighbours(last_point):
        if (board.colour[stone] == colour) & in_atari(board, stone):
            liberty = last_liberty(board, stone)
            if _escapes(board, liberty, colour):
                return liberty
    return unsigned(PASS)


@inlined
def _escapes(board: Goban, liberty: int, colour: int) -> bool:
    """Whether extending finds two new liberties, a friend out of atari, or a capture."""
    room = 0
    for neighbour in neighbours(liberty):
        room += (board.colour[neighbour] == EMPTY) + 2 * lends_liberty(board, neighbour, colour)
    return room >= 2 and liberty != board.ko_point and not is_own_eye(board, liberty, colour)


@inlined
def _random_point(board: Goban, colour: int, rng: Array) -> int:
    """A uniform choice among the playable points, or PASS. No point is tried twice."""
    for untried in range(board.empty_count, 0, -1):
        slot = unsigned(random_below(rng, untried))
        point: int = board.empties[slot]
        if not (
            point == board.ko_point
            or is_own_eye(board, point, colour)
            or is_suicide(board, point, colour)
        ):
            return point
        set_aside(board, slot, untried)
    return unsigned(PASS)


@inlined
def set_aside(board: Goban, slot: int, untried: int) -> None:
    """Swap an empty point to the end of the first `untried`, so that it is not drawn again."""
    last = unsigned(untried - 1)
    point, other = board.empties[slot], board.empties[last]
    board.empties[slot], board.empties[last] = other, point
    board.empty_slot[other], board.empty_slot[point] = slot, last
