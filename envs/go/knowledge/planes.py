"""A position as the Go net sees it. Weights files depend on every detail of this."""

from ...compiling.kernels import inlined
from ...compiling.structs import Array, unsigned
from ..board import BLACK, EMPTY, STRIDE, Goban, opposite
from ..turns import LEGAL, PASS, Position, judge, point_of
from .tactics import cannot_escape, chain_size, count_liberties, is_self_atari, starts_ladder

OWN, ENEMY = 0, 4  # four planes each: stones with 1, 2, 3 and more liberties
PLAYABLE, OWN_SELF_ATARI, ENEMY_SELF_ATARI, IN_LADDER, LAST, PREVIOUS, PASSED, KOMI = range(8, 16)
PLANES = 16


@inlined
def write_planes(position: Position, history: Array, scratch: Goban, planes: Array) -> None:
    """`planes` is zero, with shape (PLANES, size, size)."""
    board, colour = position.board, position.to_play
    size = board.size
    komi = (-position.komi if colour == BLACK else position.komi) / size
    for action in range(size * size):
        point = point_of(action, size)
        _put(planes, KOMI, point, min(max(komi, -size), size))
        _put(planes, PASSED, point, position.passes > 0)
        if board.colour[point] == EMPTY:
            _put(planes, PLAYABLE, point, judge(position, history, point) == LEGAL)
            _put(planes, OWN_SELF_ATARI, point, is_self_atari(board, point, colour))
            _put(planes, ENEMY_SELF_ATARI, point, is_self_atari(board, point, opposite(colour)))
        elif board.chain[point] == point:
            liberties, one, other = count_liberties(board, point, 4)
            plane = (OWN if board.colour[point] == colour else ENEMY) + liberties - 1
            is_caught = _is_in_ladder(board, point, liberties, one, other, scratch)
            for _ in range(chain_size(board, point)):
                _put(planes, plane, point, 1)
                _put(planes, IN_LADDER, point, is_caught)
                point = unsigned(board.next_stone[point])
    for plane, move in ((LAST, position.last_point), (PREVIOUS, position.previous_point)):
        if move != PASS:
            _put(planes, plane, move, 1)


@inlined
def _put(planes: Array, plane: int, point: int, value: float) -> None:
    planes[plane, unsigned(point // STRIDE - 1), unsigned(point % STRIDE - 1)] = value


@inlined
def _is_in_ladder(
    board: Goban, stone: int, liberties: int, one: int, other: int, scratch: Goban
) -> bool:
    if liberties == 2:
        return starts_ladder(board, stone, one, scratch) or starts_ladder(
            board, stone, other, scratch
        )
    return liberties == 1 and cannot_escape(board, stone, scratch)
