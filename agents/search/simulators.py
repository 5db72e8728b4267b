"""A `Simulator` for each built-in game, compiled, and one in Python for any other."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined
from ...envs.compiling.rng import next_seed, random_below, shuffle
from ...envs.compiling.structs import Array, copy_struct, signed
from ...envs.game import State, legal_actions, reward
from ...envs.go import GoState, rules
from ...envs.go.board import BLACK, Board, captures, opposite
from ...envs.go.game import kernel_arrays
from ...envs.tictactoe import ALL_SQUARES, FLAGS, HAS_LINE, SQUARES, TicTacToeState
from ..go import heavy_playout, light_playout
from ..go.passing import is_pass_on_offer, may_pass, wins_by_passing
from ..go.planes import write_planes
from ..go.priors import guess_worth
from ..go.tactics import stones_in_atari
from .cache import NO_KEY
from .simulator import Simulator
from .tree import MAX_DEPTH

_HEAD_START_PER_STONE, _MOST_STONES_COUNTED = 3.0, 8
_SPREAD = 0x2545F4914F6CDD1D  # an odd number that scatters a small one over 64 bits

# By a set of squares: how many there are, and the squares themselves, first in their row.
_SQUARE_COUNT = FLAGS.sum(axis=1)
_SQUARE_LIST = np.argsort(~FLAGS, axis=1, kind="stable").astype(np.uint8)


def new_simulator(state: State, rng: Array) -> Simulator:
    # Exact types: a subclass may have changed the rules.
    if type(state) is TicTacToeState:
        marks = np.array([state.marks[0], state.marks[1], state.to_play])
        return TicTacToeSimulator(marks, marks.copy(), rng)
    if type(state) is GoState:
        root, history = kernel_arrays(state, MAX_DEPTH)
        return GoSimulator(root, rules.Position.zeros(), Board.zeros(), history, rng)
    return PythonSimulator(state, rng)


class TicTacToeSimulator(NamedTuple):
    root: Array  # (3,): X's marks, O's marks, the player to move
    now: Array
    rng: Array

    def restart(self) -> None:
        for index in range(3):
            self.now[index] = self.root[index]

    def play(self, action: int) -> None:
        self.now[self.now[2]] |= 1 << action
        self.now[2] ^= 1

    def to_play(self) -> int:
        return int(self.now[2])

    def known_result(self) -> float:
        if HAS_LINE[self.now[0]] or HAS_LINE[self.now[1]]:
            return 1.0 if self.now[2] else -1.0
        return 0.0 if self.now[0] | self.now[1] == ALL_SQUARES else math.nan

    def list_moves(self, moves: Array) -> int:
        free = ALL_SQUARES ^ self.now[0] ^ self.now[1]
        count: int = _SQUARE_COUNT[free]
        for index in range(count):
            moves[index] = _SQUARE_LIST[free, index]
        shuffle(self.rng, moves, 0, count)
        return count

    def head_start(self, action: int) -> float:
        return 0.0

    def play_out(self) -> float:
        return _finish_tictactoe(self.now, self.rng)

    def trace_out(self, credits: Array) -> float:
        result = _finish_tictactoe(self.now, self.rng)
        for square in range(SQUARES):
            credits[square] = (self.now[0] >> square & 1) - (self.now[1] >> square & 1)
        return result

    def guess_worth(self, action: int) -> float:
        return 0.0

    def lead(self) -> float:
        return 0.0

    def barred_move(self) -> int:
        return -1

    def cache_key(self) -> int:
        return int(1 + (self.now[0] << SQUARES | self.now[1]))

    def write_planes(self, planes: Array, order: Array) -> None:
        """The mover's marks, the other's, and the empty squares."""
        own, theirs = self.now[self.now[2]], self.now[1 - self.now[2]]
        for square in range(SQUARES):
            plane = 0 if own >> square & 1 else 1 if theirs >> square & 1 else 2
            planes[plane * SQUARES + order[square]] = 1


@inlined
def _finish_tictactoe(now: Array, rng: Array) -> float:
    player = now[2]
    moving, waiting = now[player], now[1 - player]
    while not HAS_LINE[waiting] and moving | waiting != ALL_SQUARES:
        free = ALL_SQUARES ^ moving ^ waiting
        square = _SQUARE_LIST[free, random_below(rng, _SQUARE_COUNT[free])]
        moving, waiting, player = waiting, moving | 1 << square, 1 - player
    now[player], now[1 - player] = moving, waiting
    return (1.0 if player else -1.0) if HAS_LINE[waiting] else 0.0


class GoSimulator(NamedTuple):
    root: Array  # (1,) of Position
    now: Array
    scratch: Array  # (1,) of Board, for reading ladders
    history: Array  # each simulation overwrites the entries past the root's
    rng: Array

    def restart(self) -> None:
        copy_struct(self.now[0], self.root[0])

    def play(self, action: int) -> None:
        position = self.now[0]
        rules.make_move(position, self.history, rules.point_of(action, position.board.size))

    def to_play(self) -> int:
        return int(self.now[0].to_play != BLACK)

    def known_result(self) -> float:
        position = self.now[0]
        if rules.is_over(position) or wins_by_passing(position):
            return float(np.sign(rules.margin(position)))
        return math.nan

    def list_moves(self, moves: Array) -> int:
        """Captures, then the other points, each group in random order, and then the pass."""
        position = self.now[0]
        board = position.board
        count = capture_count = 0
        for slot in range(board.empty_count):
            point = board.empties[slot]
            if rules.judge(position, self.history, point) == rules.LEGAL:
                moves[count] = rules.action_of(point, board.size)
                if captures(board, point, position.to_play):
                    moves[count], moves[capture_count] = moves[capture_count], moves[count]
                    capture_count += 1
                count += 1
        shuffle(self.rng, moves, 0, capture_count)
        shuffle(self.rng, moves, capture_count, count)
        moves[count] = board.size**2
        # Ties go to the earlier move. When every move wins, the pass that ends the game should.
        if position.passes:
            moves[count], moves[capture_count] = moves[capture_count], moves[count]
        return count + 1

    def head_start(self, action: int) -> float:
        """A few playouts a move cannot tell even a large capture from luck."""
        position = self.now[0]
        point = rules.point_of(action, position.board.size)
        if point == rules.PASS:
            return 0.0
        stones = stones_in_atari(position.board, point, opposite(position.to_play))
        return _HEAD_START_PER_STONE * min(stones, _MOST_STONES_COUNTED)

    def play_out(self) -> float:
        light_playout.play_to_end(self.now[0], self.rng)
        return float(np.sign(rules.margin(self.now[0])))

    def trace_out(self, credits: Array) -> float:
        heavy_playout.play_to_end(self.now[0], self.rng, credits)
        return float(np.sign(rules.margin(self.now[0])))

    def guess_worth(self, action: int) -> float:
        position = self.now[0]
        return guess_worth(position, rules.point_of(action, position.board.size), self.scratch[0])

    def lead(self) -> float:
        return squash_lead(rules.margin(self.now[0]), self.now[0].board.size)

    def barred_move(self) -> int:
        return -1 if may_pass(self.now[0]) else int(self.now[0].board.size ** 2)

    def cache_key(self) -> int:
        """It leaves out the last two moves, which the net does see, to catch transpositions."""
        position = self.now[0]
        turn = (signed(position.board.ko_point) * 4 + position.passes) * 4 + position.to_play
        return signed(position.stones_key ^ turn * _SPREAD)

    def write_planes(self, planes: Array, order: Array) -> None:
        write_planes(self.now[0], self.history, self.scratch[0], planes, order)


@inlined
def squash_lead(points: float, size: int) -> float:
    return points / (abs(points) + size)


def observe(state: State) -> Array:
    return np.asarray(state.observe(state.to_play))


class PythonSimulator:
    """Any `State`, through its public methods, with uniformly random playouts."""

    def __init__(self, root: State, rng: Array, encode: Callable[[State], Array] = observe) -> None:
        self._root = self._now = root
        self._rng = random.Random(next_seed(rng))
        self._encode = encode

    def restart(self) -> None:
        self._now = self._root.copy()

    def play(self, action: int) -> None:
        self._now.play(int(action))

    def to_play(self) -> int:
        return int(self._now.to_play)

    def known_result(self) -> float:
        return math.nan if self._now.outcome is None else reward(self._now.outcome, 0)

    def list_moves(self, moves: Array) -> int:
        actions = legal_actions(self._now)
        if not actions:
            raise ValueError("the game is not over, yet it has no legal move")
        self._rng.shuffle(actions)
        moves[: len(actions)] = actions
        return len(actions)

    def head_start(self, action: int) -> float:
        return 0.0

    def play_out(self) -> float:
        while (outcome := self._now.outcome) is None:
            self._now.play(self._rng.choice(legal_actions(self._now)))
        return reward(outcome, 0)

    def trace_out(self, credits: Array) -> float:
        while (outcome := self._now.outcome) is None:
            action = self._rng.choice(legal_actions(self._now))
            credits[action] = credits[action] or 1 - 2 * self._now.to_play
            self._now.play(action)
        return reward(outcome, 0)

    def guess_worth(self, action: int) -> float:
        return 0.0

    def lead(self) -> float:
        return 0.0

    def barred_move(self) -> int:
        now = self._now
        return now.game.board_size**2 if type(now) is GoState and not is_pass_on_offer(now) else -1

    def cache_key(self) -> int:
        return NO_KEY  # the observation may hold any part of the game's history

    def write_planes(self, planes: Array, order: Array) -> None:
        planes[:] = self._encode(self._now).ravel()
