"""A `Simulator` for each built-in game, compiled, and one in Python for any other."""

import random
from typing import NamedTuple

import numpy as np

from ...envs.game import State, legal_actions, reward
from ...envs.go import GoState, rules
from ...envs.go.board import BLACK, captures
from ...envs.go.game import kernel_arrays
from ...envs.rng import next_seed, random_below, shuffle
from ...envs.structs import Array, copy_struct
from ...envs.tictactoe import ALL_SQUARES, FLAGS, HAS_LINE, TicTacToeState
from .go_playout import play_to_end
from .simulation import Simulator
from .tree import MAX_DEPTH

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
        return GoSimulator(root, rules.Position.zeros(), history, rng)
    return PythonSimulator(state, random.Random(next_seed(rng)))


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

    def list_moves(self, moves: Array) -> int:
        if HAS_LINE[self.now[0]] or HAS_LINE[self.now[1]]:
            return 0
        free = ALL_SQUARES ^ self.now[0] ^ self.now[1]
        count: int = _SQUARE_COUNT[free]
        for index in range(count):
            moves[index] = _SQUARE_LIST[free, index]
        shuffle(self.rng, moves, 0, count)
        return count

    def play_out(self) -> float:
        player = self.now[2]
        moving, waiting = self.now[player], self.now[1 - player]
        while not HAS_LINE[waiting]:
            free = ALL_SQUARES ^ moving ^ waiting
            if not free:
                return 0.0
            square = _SQUARE_LIST[free, random_below(self.rng, _SQUARE_COUNT[free])]
            moving, waiting, player = waiting, moving | 1 << square, 1 - player
        return 1.0 if player else -1.0


class GoSimulator(NamedTuple):
    root: Array  # (1,) of Position
    now: Array
    history: Array  # each simulation overwrites the entries past the root's
    rng: Array

    def restart(self) -> None:
        copy_struct(self.now[0], self.root[0])

    def play(self, action: int) -> None:
        position = self.now[0]
        rules.make_move(position, self.history, rules.point_of(action, position.board.size))

    def to_play(self) -> int:
        return int(self.now[0].to_play != BLACK)

    def list_moves(self, moves: Array) -> int:
        """Captures, then the other points, each group in random order, and then the pass."""
        position = self.now[0]
        board = position.board
        if rules.is_over(position):
            return 0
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

    def play_out(self) -> float:
        play_to_end(self.now[0], self.rng)
        return float(np.sign(rules.margin(self.now[0])))


class PythonSimulator:
    """Any `State`, through its public methods, with uniformly random playouts."""

    def __init__(self, root: State, rng: random.Random) -> None:
        self._root = self._now = root
        self._rng = rng

    def restart(self) -> None:
        self._now = self._root.copy()

    def play(self, action: int) -> None:
        self._now.play(int(action))

    def to_play(self) -> int:
        return int(self._now.to_play)

    def list_moves(self, moves: Array) -> int:
        actions = legal_actions(self._now) if self._now.outcome is None else []
        self._rng.shuffle(actions)
        moves[: len(actions)] = actions
        return len(actions)

    def play_out(self) -> float:
        while (outcome := self._now.outcome) is None:
            self._now.play(self._rng.choice(legal_actions(self._now)))
        return reward(outcome, 0)
