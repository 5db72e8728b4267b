"""Turns, passes, the three ko rules and the end of the game.

Superko compares 64-bit Zobrist keys. `history[n]` is the key after n moves; it lives outside the
position because it has no fixed length, and callers keep room in it for one more move.
"""

import numpy as np

from ..compiling.kernels import inlined
from ..compiling.structs import Array, Struct, field, unsigned
from .board import (
    BLACK,
    EMPTY,
    NO_POINT,
    POINTS,
    STRIDE,
    WHITE,
    Goban,
    captures,
    clear,
    in_atari,
    is_first_of_chain,
    is_suicide,
    neighbours,
    opposite,
    place_stone,
    point_at,
)
from .scoring import area_lead

KO_RULES = ("positional", "situational", "simple")
POSITIONAL, SITUATIONAL, SIMPLE = range(3)
LEGAL, OCCUPIED, SUICIDE, KO, SUPERKO = range(5)
PASS = NO_POINT

_STONE_KEYS = np.random.RandomState(0).randint(2**63, size=(WHITE + 1, POINTS), dtype=np.int64)
_WHITE_TO_PLAY_KEY = _STONE_KEYS[0, 0]
_FILTER_BYTES = 1024


class Position(Struct):
    board: Goban = field(Goban.dtype)
    komi: float = field(np.float64)
    ko_rule: int = field(np.int64)
    max_moves: int = field(np.int64)
    move_count: int = field(np.int64)
    to_play: int = field(np.int64)  # a colour
    passes: int = field(np.int64)  # in a row
    last_point: int = field(np.uint16)
    previous_point: int = field(np.uint16)  # the move before the last
    stones_key: int = field(np.int64)
    # A bit for each key in the history, so that most moves need not search it.
    key_filter: Array = field(np.uint8, _FILTER_BYTES)
    # By point: the colours that have stood there. A stone that is new there repeats nothing.
    ever_held: Array = field(np.uint8, POINTS)
    # By point: two bits for each of the last eight positions. See `features`.
    recent: Array = field(np.uint16, POINTS)


@inlined
def start(position: Position, history: Array, size: int) -> None:
    """Set up the empty board in a position that has only its komi, ko rule and move limit."""
    clear(position.board, size)
    position.to_play = BLACK
    _remember(position, history)


@inlined
def set_stones(position: Position, history: Array, stones: Array, to_play: int) -> bool:
    """Replace the board by `stones`: 1 for Black, -1 for White. False if a chain cannot breathe."""
    board = position.board
    clear(board, len(stones))
    position.passes = position.stones_key = 0
    for row in range(board.size):
        for column in range(board.size):
            if stones[row, column]:
                point, colour = point_at(row, column), BLACK if stones[row, column] > 0 else WHITE
                if captures(board, point, colour) or is_suicide(board, point, colour):
                    return False
                place_stone(board, point, colour)
                position.stones_key ^= _STONE_KEYS[colour, point]
                position.ever_held[point] |= colour
    position.to_play = to_play
    position.last_point = position.previous_point = PASS
    position.recent[:] = 0
    _remember(position, history)
    return True


@inlined
def point_of(action: int, size: int) -> int:
    if action == size * size:
        return unsigned(PASS)
    return point_at(action // size, action % size)


@inlined
def action_of(point: int, size: int) -> int:
    return size * size if point == PASS else (point // STRIDE - 1) * size + point % STRIDE - 1


@inlined
def is_over(position: Position) -> bool:
    return position.passes >= 2 or position.move_count >= position.max_moves


@inlined
def margin(position: Position) -> float:
    return area_lead(position.board) - position.komi


@inlined
def judge(position: Position, history: Array, point: int) -> int:
    """LEGAL, or why the player to move may not put a stone on `point`."""
    board = position.board
    if board.colour[point] != EMPTY:
        return OCCUPIED
    if point == board.ko_point:
        return KO
    if is_suicide(board, point, position.to_play):
        return SUICIDE
    if position.ko_rule != SIMPLE and position.ever_held[point] & position.to_play:
        key = _history_key(position, _stones_key_after(position, point), opposite(position.to_play))
        byte, bit = _filter_slot(key)
        if position.key_filter[byte] & bit:
            for earlier in range(position.move_count + 1):
                if history[earlier] == key:
                    return SUPERKO
    return LEGAL


@inlined
def is_legal(position: Position, history: Array, point: int) -> bool:
    return point == PASS or judge(position, history, point) == LEGAL


@inlined
def make_move(position: Position, history: Array, point: int) -> None:
    """Play a legal point, or PASS."""
    if point != PASS:
        position.stones_key = _stones_key_after(position, point)
        position.ever_held[point] |= position.to_play
    make_unrecorded_move(position, point)
    _remember(position, history)


@inlined
def make_unrecorded_move(position: Position, point: int) -> None:
    """`make_move` for playouts. From here on the position knows simple ko, but not superko."""
    if point == PASS:
        position.passes += 1
        position.board.ko_point = NO_POINT
    else:
        position.passes = 0
        place_stone(position.board, point, position.to_play)
    position.previous_point, position.last_point = position.last_point, point
    position.to_play = opposite(position.to_play)
    position.move_count += 1


@inlined
def _stones_key_after(position: Position, point: int) -> int:
    board = position.board
    enemy = opposite(position.to_play)
    key: int = position.stones_key ^ _STONE_KEYS[position.to_play, point]
    around = neighbours(point)
    for side in range(4):
        stone = around[side]
        is_taken = (board.colour[stone] == enemy) & in_atari(board, stone)
        if is_taken and is_first_of_chain(board, around, side):
            for _ in range(board.chain_size[board.chain[stone]]):
                key ^= _STONE_KEYS[enemy, stone]
                stone = board.next_stone[stone]
    return key


@inlined
def _history_key(position: Position, stones_key: int, to_play: int) -> int:
    turn_matters = position.ko_rule == SITUATIONAL and to_play == WHITE
    return stones_key ^ _WHITE_TO_PLAY_KEY if turn_matters else stones_key


@inlined
def _filter_slot(key: int) -> tuple[int, int]:
    return (key >> 3) & (_FILTER_BYTES - 1), 1 << (key & 7)


@inlined
def _remember(position: Position, history: Array) -> None:
    key = _history_key(position, position.stones_key, position.to_play)
    history[position.move_count] = key
    byte, bit = _filter_slot(key)
    position.key_filter[byte] |= bit
