"""Eyes, liberties, self-atari and ladders."""

from ...compiling.kernels import inlined, subroutine
from ...compiling.structs import copy_struct, signed, unsigned
from ..board import (
    EDGE,
    EMPTY,
    NO_POINT,
    Goban,
    captures,
    chain_after,
    colours_around,
    diagonals,
    in_atari,
    is_first_of_chain,
    is_one_point,
    is_suicide,
    last_liberty,
    neighbours,
    opposite,
    place_stone,
)

_LARGEST_DEAD_SHAPE = 6


@inlined
def is_playable(board: Goban, point: int, colour: int) -> bool:
    """Whether the empty `point` is legal under simple ko."""
    return point != board.ko_point and not is_suicide(board, point, colour)


@inlined
def is_own_eye(board: Goban, point: int, colour: int) -> bool:
    """Walled in by `colour`, with too few enemies on the diagonals to make the eye false."""
    if not colours_around(board, point)[1] & colour:
        return False
    enemies, on_edge = 0, False
    for diagonal in diagonals(point):
        enemies += board.colour[diagonal] == opposite(colour)
        on_edge |= board.colour[diagonal] == EDGE
    return enemies + on_edge < 2


@inlined
def count_around(board: Goban, point: int, colour: int) -> int:
    count = 0
    for neighbour in neighbours(point):
        count += board.colour[neighbour] == colour
    return count


@inlined
def chain_size(board: Goban, stone: int) -> int:
    return signed(board.chain_size[board.chain[stone]])


@subroutine
def count_liberties(board: Goban, stone: int, enough: int) -> tuple[int, int, int]:
    """A chain's liberties, counted as far as `enough` (4 at most), and the first two of them."""
    count = 0
    first = second = third = unsigned(NO_POINT)
    for _ in range(chain_size(board, stone)):
        for point in neighbours(stone):
            is_new = (point != first) & (point != second) & (point != third)
            if is_new & (board.colour[point] == EMPTY):
                count += 1
                if count == enough:
                    return count, first, second
                first, second, third = point, first, second
        stone = unsigned(board.next_stone[stone])
    return count, first, second


@subroutine
def is_self_atari(board: Goban, point: int, colour: int) -> bool:
    """Whether a stone would take nothing and be left with one liberty, or none."""
    if count_around(board, point, EMPTY) >= 2:
        return False
    return is_one_point(chain_after(board, point, colour)[0]) and not captures(board, point, colour)


@inlined
def is_safe(board: Goban, point: int, colour: int) -> bool:
    """Legal under simple ko, and no self-atari."""
    return point != board.ko_point and not is_self_atari(board, point, colour)


@subroutine
def makes_dead_shape(board: Goban, point: int, colour: int) -> bool:
    """Whether the chain that a stone would make leaves only one eye to whoever captures it."""
    size = chain_after(board, point, colour)[1]
    if size <= 3 or size > _LARGEST_DEAD_SHAPE:
        return size <= 3
    most_links = link_ends = count_around(board, point, colour)
    around = neighbours(point)
    for side in range(4):
        stone = around[side]
        if board.colour[stone] == colour and is_first_of_chain(board, around, side):
            for _ in range(chain_size(board, stone)):
                links = count_around(board, stone, colour) + (stone in around)
                most_links, link_ends = max(most_links, links), link_ends + links
                stone = unsigned(board.next_stone[stone])
    # The pyramid and the cross are stars. The square, bulky five and rabbit six hold a loop.
    has_loop = link_ends == 2 * size
    return most_links + has_loop == size - 1


@inlined
def is_sensible(board: Goban, point: int, colour: int) -> bool:
    """For a legal point: it fills no eye, and gives up no stones except to kill."""
    if is_own_eye(board, point, colour):
        return False
    return not is_self_atari(board, point, colour) or makes_dead_shape(board, point, colour)


@subroutine
def counter_capture(board: Goban, stone: int) -> int:
    """Where to take an enemy chain that touches the chain of `stone`, or NO_POINT."""
    enemy = opposite(board.colour[stone])
    for _ in range(chain_size(board, stone)):
        for neighbour in neighbours(stone):
            if (board.colour[neighbour] == enemy) & in_atari(board, neighbour):
                liberty = last_liberty(board, neighbour)
                if liberty != board.ko_point:
                    return liberty
        stone = unsigned(board.next_stone[stone])
    return unsigned(NO_POINT)


@inlined
def stones_in_atari(board: Goban, point: int, colour: int) -> int:
    """How many stones of `colour` have `point` as their last liberty."""
    stones = 0
    around = neighbours(point)
    for side in range(4):
        stone = around[side]
        is_short = (board.colour[stone] == colour) & in_atari(board, stone)
        if is_short and is_first_of_chain(board, around, side):
            stones += chain_size(board, stone)
    return stones


@subroutine
def cannot_escape(board: Goban, stone: int, scratch: Goban) -> bool:
    """Whether a chain in atari dies in a ladder although it moves first."""
    copy_struct(scratch, board)
    return _loses_ladder(scratch, stone)


@subroutine
def starts_ladder(board: Goban, stone: int, atari: int, scratch: Goban) -> bool:
    """Whether playing on `atari`, one of a chain's two liberties, catches the chain."""
    attacker = opposite(board.colour[stone])
    if not is_playable(board, atari, attacker):
        return False
    copy_struct(scratch, board)
    place_stone(scratch, atari, attacker)
    return in_atari(scratch, stone) and _loses_ladder(scratch, stone)


@subroutine
def _loses_ladder(board: Goban, stone: int) -> bool:
    """Plays out one line on `board`: the attacker always blocks the roomier side."""
    defender = signed(board.colour[stone])
    for _ in range(board.empty_count):
        if counter_capture(board, stone) != NO_POINT:
            return False
        liberty = last_liberty(board, stone)
        if not is_safe(board, liberty, defender):
            return True
        place_stone(board, liberty, defender)
        count, block, other = count_liberties(board, stone, 3)
        if count != 2:
            return count < 2
        if count_around(board, other, EMPTY) > count_around(board, block, EMPTY):
            block = other
        if not is_playable(board, block, opposite(defender)):
            return False
        place_stone(board, block, opposite(defender))
        if not in_atari(board, stone):
            return False
    return False
