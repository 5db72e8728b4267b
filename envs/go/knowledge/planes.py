"""A position as the Go net sees it. Weights files depend on every detail of this."""

from ...compiling.kernels import inlined
from ...compiling.structs import Array, unsigned
from ..board import BLACK, EMPTY, Goban, opposite
from ..turns import LEGAL, PASS, Position, action_of, judge, point_of
from .tactics import cannot_escape, chain_size, count_liberties, is_self_atari, starts_ladder

OWN, ENEMY = 0, 4  # four planes each: stones with 1, 2, 3 and more liberties
PLAYABLE, OWN_SELF_ATARI, ENEMY_SELF_ATARI, IN_LADDER, LAST, PREVIOUS, PASSED, KOMI = range(8, 16)
PLANES = 16


@inlined
def write_planes(
    position: Position, history: Array, scratch: Goban, planes: Array, order: Array
) -> None:
    """`planes` is flat and zero: PLANES times the points. Action `a` goes to point `order[a]`."""
    board, colour = position.board, position.to_play
    size = board.size
    points = size * size
    komi = (-position.komi if colour == BLACK else position.komi) / size
    for action in range(points):
        point, at = point_of(action, size), order[action]
        planes[KOMI * points + at] = min(max(komi, -size), size)
        planes[PASSED * points + at] = position.passes > 0
        if board.colour[point] == EMPTY:
            planes[PLAYABLE * points + at] = judge(position, history, point) == LEGAL
            planes[OWN_SELF_ATARI * points + at] = is_self_atari(board, point, colour)
            planes[ENEMY_SELF_ATARI * points + at] = is_self_atari(board, point, opposite(colour))
        elif board.chain[point] == point:
            liberties, one, other = count_liberties(board, point, 4)
            plane = (OWN if board.colour[point] == colour else ENEMY) + liberties - 1
            is_caught = _is_in_ladder(board, point, liberties, one, other, scratch)
            for _ in range(chain_size(board, point)):
                at = order[action_of(point, size)]
                planes[plane * points + at] = 1
                planes[IN_LADDER * points + at] = is_caught
                point = unsigned(board.next_stone[point])
    for plane, move in ((LAST, position.last_point), (PREVIOUS, position.previous_point)):
        if move != PASS:
            planes[plane * points + order[action_of(move, size)]] = 1


@inlined
def _is_in_ladder(
    board: Goban, stone: int, liberties: int, one: int, other: int, scratch: Goban
) -> bool:
    if liberties == 2:
        return starts_ladder(board, stone, one, scratch) or starts_ladder(
            board, stone, other, scratch
        )
    return liberties == 1 and cannot_escape(board, stone, scratch)
