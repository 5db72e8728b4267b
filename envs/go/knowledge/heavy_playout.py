"""The playout behind `rave`: answer the last move locally if it calls for that, else at random."""

from ...compiling.kernels import inlined, subroutine
from ...compiling.rng import chance, random_below
from ...compiling.structs import Array, unsigned
from ..board import (
    BLACK,
    EMPTY,
    Goban,
    chain_after,
    diagonals,
    in_atari,
    is_suicide,
    last_liberty,
    neighbours,
    only_point,
    opposite,
)
from ..turns import PASS, Position, action_of, is_over, make_unrecorded_move
from .light_playout import MOVES_PER_POINT, set_aside
from .patterns import is_urgent
from .tactics import (
    count_around,
    count_liberties,
    counter_capture,
    is_own_eye,
    is_safe,
    is_self_atari,
    makes_dead_shape,
)

# How often each kind of answer is looked for, in percent. Never always: a rule that is wrong in
# some position would then be wrong in every playout.
VITAL_POINT_RATE = 80
ATARI_RATE = 92
TWO_LIBERTY_RATE = 60
PATTERN_RATE = 90

LEAST_CREDIT = 0.25  # for a move at the end of a playout, against 1 for the first


@inlined
def play_to_end(position: Position, rng: Array, credits: Array) -> None:
    """Finish the game, and fill `credits` as the hook `play_out` does."""
    size = position.board.size
    credit, fade = 1.0, 1 / (position.board.empty_count + 1)
    for _ in range(MOVES_PER_POINT * size**2):
        if is_over(position):
            break
        point = choose_point(position, rng)
        action = unsigned(action_of(point, size))
        if point != PASS and credits[action] == 0:
            credits[action] = credit if position.to_play == BLACK else -credit
        credit = max(credit - fade, LEAST_CREDIT)
        make_unrecorded_move(position, point)


@inlined
def choose_point(position: Position, rng: Array) -> int:
    board, last, colour = position.board, unsigned(position.last_point), position.to_play
    point = unsigned(PASS)
    if last != PASS:
        if chance(rng, ATARI_RATE):
            point = _answer_atari(board, last, colour)
        if point == PASS and chance(rng, VITAL_POINT_RATE):
            point = vital_point(board, last, colour)
        if point == PASS and chance(rng, TWO_LIBERTY_RATE):
            point = _fight_for_liberties(board, last, colour, rng)
        if point == PASS and chance(rng, PATTERN_RATE):
            point = _pattern_point(board, last, colour, rng)
    return point if point != PASS else _random_point(board, colour, rng)


@inlined
def vital_point(board: Goban, last: int, colour: int) -> int:
    """The centre of a small eye space that the last move has closed, or PASS."""
    for start in neighbours(last):
        if board.colour[start] == EMPTY and count_around(board, start, colour) == 0:
            centre = start
            if count_around(board, start, EMPTY) == 1:
                for point in neighbours(start):
                    if board.colour[point] == EMPTY:
                        centre = point
            if _is_centre_of_eye(board, centre, colour):
                return centre
    return unsigned(PASS)


@inlined
def _is_centre_of_eye(board: Goban, centre: int, colour: int) -> bool:
    arms = 0
    for arm in neighbours(centre):
        if board.colour[arm] == EMPTY:
            if count_around(board, arm, EMPTY) > 1 or count_around(board, arm, colour) > 0:
                return False
            arms += 1
    return arms >= 2 and count_around(board, centre, colour) == 0


@inlined
def _answer_atari(board: Goban, last: int, colour: int) -> int:
    """Take the last stone, or save a chain that it put in atari."""
    if in_atari(board, last) and last_liberty(board, last) != board.ko_point:
        return last_liberty(board, last)
    for stone in neighbours(last):
        if (board.colour[stone] == colour) & in_atari(board, stone):
            capture = counter_capture(board, stone)
            if capture != PASS:
                return capture
            if is_safe(board, last_liberty(board, stone), colour):
                return last_liberty(board, stone)
    return unsigned(PASS)


@inlined
def _fight_for_liberties(board: Goban, last: int, colour: int, rng: Array) -> int:
    """Where the last move's chain, or one of ours beside it, would grow from two liberties."""
    choice, options = unsigned(PASS), 0
    for stone in (last, *neighbours(last)):
        if stone == last or board.colour[stone] == colour:
            count, one, other = count_liberties(board, stone, 3)
            if count == 2:
                for liberty in (one, other):
                    if _gains_liberties(board, stone, liberty) and is_safe(board, liberty, colour):
                        options += 1
                        if random_below(rng, options) == 0:
                            choice = liberty
    return choice


@subroutine
def _gains_liberties(board: Goban, stone: int, liberty: int) -> bool:
    chain, gained = board.chain[stone], 0
    for point in neighbours(liberty):
        if board.colour[point] == EMPTY:
            is_new = True
            for neighbour in neighbours(point):
                is_new &= board.chain[neighbour] != chain
            gained += is_new
        elif board.colour[point] == board.colour[stone] and board.chain[point] != chain:
            gained += count_liberties(board, point, 3)[0] - 1
    return gained >= 2


@inlined
def _pattern_point(board: Goban, last: int, colour: int, rng: Array) -> int:
    choice, options = unsigned(PASS), 0
    for point in neighbours(last) + diagonals(last):
        if board.colour[point] == EMPTY and is_urgent(board, point):  # noqa: SIM102
            if is_safe(board, point, colour):
                options += 1
                if options == 1 or random_below(rng, options) == 0:
                    choice = point
    return choice


@inlined
def _random_point(board: Goban, colour: int, rng: Array) -> int:
    for untried in range(board.empty_count, 0, -1):
        slot = unsigned(random_below(rng, untried))
        point = unsigned(board.empties[slot])
        if point != board.ko_point and not is_own_eye(board, point, colour):
            if is_self_atari(board, point, colour):
                point = _instead_of_self_atari(board, point, colour)
            if point != PASS:
                return point
        set_aside(board, slot, untried)
    return unsigned(PASS)


@inlined
def _instead_of_self_atari(board: Goban, point: int, colour: int) -> int:
    """Approach from the other side if that is safe. Else give stones up only to kill, not seki."""
    if is_suicide(board, point, colour):
        return unsigned(PASS)
    liberties, size = chain_after(board, point, colour)
    other = only_point(liberties)
    if size > 1 and is_safe(board, other, colour) and not is_own_eye(board, other, colour):
        return other
    threatens = count_around(board, point, opposite(colour)) > 0 or size > 1
    return point if threatens and makes_dead_shape(board, point, colour) else unsigned(PASS)
