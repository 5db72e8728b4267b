"""A position as arrays: PettingZoo's 17 planes, the legal-move mask and the plain board."""

from ..kernels import inlined
from ..structs import Array
from .board import BLACK, POINTS, WHITE, opposite, point_at
from .rules import LEGAL, Position, judge

PLANES = 17


@inlined
def push_frame(position: Position) -> None:
    """After a move, shift in the stones of whoever made it and then the other player's."""
    mover = opposite(position.to_play)
    waiting = position.to_play
    for point in range(POINTS):
        colour = position.board.colour[point]
        frame = (colour == mover) | (colour == waiting) << 1
        position.recent[point] = position.recent[point] << 2 | frame


@inlined
def write_planes(position: Position, player: int, planes: Array) -> None:
    """`planes` has shape (size, size, PLANES)."""
    size = position.board.size
    for row in range(size):
        for column in range(size):
            frames = position.recent[point_at(row, column)]
            for plane in range(PLANES - 1):
                planes[row, column, plane] = frames >> plane & 1
            planes[row, column, PLANES - 1] = player


@inlined
def write_mask(position: Position, history: Array, mask: Array) -> None:
    """`mask` has shape (size * size + 1,). The game must not be over."""
    size = position.board.size
    for row in range(size):
        for column in range(size):
            mask[row * size + column] = judge(position, history, point_at(row, column)) == LEGAL
    mask[size * size] = True


@inlined
def write_stones(position: Position, stones: Array) -> None:
    """`stones` has shape (size, size): 1 for Black, -1 for White, 0 for empty."""
    for row in range(position.board.size):
        for column in range(position.board.size):
            colour = position.board.colour[point_at(row, column)]
            stones[row, column] = (colour == BLACK) - (colour == WHITE)
