"""Go's legal moves: one at random, or all in the order for a search to try them."""

from ...compiling.kernels import inlined
from ...compiling.rng import random_below, shuffle
from ...compiling.structs import Array, unsigned
from ..board import captures, opposite
from ..turns import LEGAL, PASS, Position, action_of, is_legal, judge
from .tactics import stones_in_atari

# A few playouts a move cannot tell even a large capture from luck.
_HEAD_START_PER_STONE, _MOST_STONES_COUNTED = 3.0, 8


@inlined
def random_action(position: Position, history: Array, rng: Array) -> int:
    board = position.board
    while True:
        slot = random_below(rng, board.empty_count + 1)
        point = unsigned(PASS if slot == board.empty_count else board.empties[slot])
        if is_legal(position, history, point):
            return action_of(point, board.size)


@inlined
def captures_first(
    position: Position, history: Array, rng: Array, moves: Array, head_starts: Array
) -> int:
    """Captures, then the other points, each group in random order, and then the pass."""
    board = position.board
    count = capture_count = 0
    for slot in range(board.empty_count):
        point = board.empties[slot]
        if judge(position, history, point) == LEGAL:
            moves[count] = action = action_of(point, board.size)
            if captures(board, point, position.to_play):
                stones = stones_in_atari(board, point, opposite(position.to_play))
                head_starts[action] = _HEAD_START_PER_STONE * min(stones, _MOST_STONES_COUNTED)
                moves[count], moves[capture_count] = moves[capture_count], moves[count]
                capture_count += 1
            count += 1
    shuffle(rng, moves, 0, capture_count)
    shuffle(rng, moves, capture_count, count)
    moves[count] = board.size**2
    # Ties go to the earlier move. When every move wins, the pass that ends the game should.
    if position.passes:
        moves[count], moves[capture_count] = moves[capture_count], moves[count]
    return count + 1
