"""A position as arrays: PettingZoo's 17 planes, and the mask of legal moves."""

import numpy as np

from ..compiling.kernels import inlined
from ..compiling.structs import Array, store_word, unsigned
from .board import EMPTY, STRIDE, opposite, point_at
from .turns import LEGAL, Position, action_of, judge

PLANES = 17
_ROW, _COLUMN = np.uint64(STRIDE), np.uint64(1)  # unsigned, so that the loop over them vectorises
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


@inlined
def push_frame(position: Position) -> None:
    """After a move, shift in the stones of whoever made it and then the other player's."""
    mover = opposite(position.to_play)
    waiting = position.to_play
    for point in range(unsigned((position.board.size + 1) * STRIDE)):
        colour = position.board.colour[point]
        frame = (colour == mover) | (colour == waiting) << 1
        position.recent[point] = position.recent[point] << 2 & 0xFFFF | frame


@inlined
def write_planes(position: Position, player: int, planes: Array) -> None:
    """`planes` is dense, with shape (size, size, PLANES)."""
    size = position.board.size
    for row in range(size):
        for column in range(size):
            frames = position.recent[point_at(row, column)]
            start = (row * size + column) * PLANES
            store_word(planes, start, _BITS_AS_BYTES[unsigned(frames & 255)])
            store_word(planes, start + 8, _BITS_AS_BYTES[unsigned(frames >> 8)])
            planes[row, column, PLANES - 1] = player


@inlined
def write_mask(position: Position, history: Array, mask: Array) -> None:
    """`mask` is all False, with shape (size * size + 1,). The game must not be over."""
    size = position.board.size
    board, colour = position.board, np.uint8(position.to_play)
    # A point with an empty neighbour, where this colour has never stood, is plainly legal.
    is_plain = board.counted
    for point in range(_ROW, np.uint64((size + 1) * STRIDE)):
        around = board.colour[point - _ROW] | board.colour[point + _ROW]
        around |= board.colour[point - _COLUMN] | board.colour[point + _COLUMN]
        is_new = position.ever_held[point] & colour == 0
        is_plain[point] = (board.colour[point] & around & EMPTY != 0) & is_new
    doubtful = 0
    for slot in range(board.empty_count):
        point = unsigned(board.empties[slot])
        mask[unsigned(action_of(point, size))] = True
        board.region[unsigned(doubtful)] = point
        doubtful += not is_plain[point]
    for slot in range(doubtful):
        point = unsigned(board.region[slot])
        mask[unsigned(action_of(point, size))] = judge(position, history, point) == LEGAL
    mask[size * size] = True
