"""What the searches are told of Go. `search.hooks` says what each method is for."""

import math

import numpy as np

from ...envs.compiling.kernels import inlined
from ...envs.compiling.rng import shuffle
from ...envs.compiling.structs import Array
from ...envs.go import Go, GoState, turns
from ...envs.go.board import BLACK, POINTS, captures, opposite
from ...envs.go.knowledge import heavy_playout, light_playout, passing
from ...envs.go.knowledge.planes import write_planes
from ...envs.go.knowledge.priors import guess_worth
from ...envs.go.knowledge.tactics import stones_in_atari
from ...envs.go.state import territory
from ...envs.go.turns import Position
from ...envs.hooks import add_hooks

_HEAD_START_PER_STONE, _MOST_STONES_COUNTED = 3.0, 8
# By the ko point, the passes and the colour to move: a small number scattered over 64 bits.
_TURN_KEYS = np.arange(16 * POINTS, dtype=np.int64) * 0x2545F4914F6CDD1D


@add_hooks(Go)
class GoHooks:
    net_kind = "go"
    rave_exploration = 0.0  # the priors and the playouts make up for it
    refused_action = staticmethod(passing.refused_move)
    revise_ranking = staticmethod(passing.place_the_pass)

    @staticmethod
    def final_targets(state: GoState) -> tuple[float, Array]:
        """What a net learns of a finished game beside its result: Black's lead and ownership."""
        return _squash(state.score(), state.game.board_size), territory(state)

    def early_result(self, position: Position) -> float:
        if passing.wins_by_passing(position):
            return 1.0 if position.to_play == BLACK else -1.0
        return math.nan

    def order_moves(
        self, position: Position, moves: Array, rng: Array, history: Array, mask: Array
    ) -> int:
        """Captures, then the other points, each group in random order, and then the pass."""
        board = position.board
        count = capture_count = 0
        for slot in range(board.empty_count):
            point = board.empties[slot]
            if turns.judge(position, history, point) == turns.LEGAL:
                moves[count] = turns.action_of(point, board.size)
                if captures(board, point, position.to_play):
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

    def head_start(self, position: Position, action: int) -> float:
        """A few playouts a move cannot tell even a large capture from luck."""
        point = turns.point_of(action, position.board.size)
        if point == turns.PASS:
            return 0.0
        stones = stones_in_atari(position.board, point, opposite(position.to_play))
        return _HEAD_START_PER_STONE * min(stones, _MOST_STONES_COUNTED)

    def play_out(self, position: Position, rng: Array, history: Array, mask: Array) -> float:
        light_playout.play_to_end(position, rng)
        return float(np.sign(turns.margin(position)))

    def trace_out(
        self, position: Position, rng: Array, credits: Array, history: Array, mask: Array
    ) -> float:
        heavy_playout.play_to_end(position, rng, credits)
        return float(np.sign(turns.margin(position)))

    def prior_value(self, position: Position, action: int, scratch: Position) -> float:
        return guess_worth(position, turns.point_of(action, position.board.size), scratch.board)

    def estimate_margin(self, position: Position) -> float:
        return turns.margin(position)

    def squashed_lead(self, position: Position) -> float:
        return _squash(turns.margin(position), position.board.size)

    def barred_action(self, position: Position) -> int:
        return -1 if passing.may_pass(position) else position.board.size**2

    def cache_key(self, position: Position) -> int:
        """It leaves out the last two moves, which the net does see, to catch transpositions."""
        turn = (position.board.ko_point * 4 + position.passes) * 4 + position.to_play
        return int(position.stones_key ^ _TURN_KEYS[turn])

    def write_planes(
        self, position: Position, planes: Array, order: Array, history: Array, scratch: Position
    ) -> None:
        write_planes(position, history, scratch.board, planes, order)


@inlined
def _squash(points: float, size: int) -> float:
    return points / (abs(points) + size)
