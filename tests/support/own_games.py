"""Games as users write them: a flat observation, forced passes, and extra turns."""

import sys
from dataclasses import asdict, dataclass

import numpy as np

from helpers import ROOT
from jigo.envs import Rules, Shapes

sys.path.insert(0, str(ROOT / "examples"))  # ahead of the stored release, which has that name too
from connect_four import ConnectFour

__all__ = ["ConnectFour", "Kalah", "Othello", "TakeAway", "interpreted", "variant"]

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


@dataclass(frozen=True)
class TakeAway(Rules):
    heap: int = 21

    def shapes(self):
        return Shapes(3, (self.heap + 1,), [("taken", "i2"), ("turn", "i1")])

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        for action in range(3):
            mask[action] = position.taken + action < self.heap

    def play(self, position, action):
        position.taken += action + 1
        position.turn = 1 - position.turn

    def is_over(self, position):
        return position.taken == self.heap

    def margin(self, position):
        return 2 * position.turn - 1

    def write_observation(self, position, player, observation):
        observation[self.heap - position.taken] = 1


def flanked(board, row, column, down, right, disc):
    count = 1
    while 0 <= row + count * down < 8 and 0 <= column + count * right < 8:
        found = board[row + count * down, column + count * right]
        if found != -disc:
            return count - 1 if found == disc else 0
        count += 1
    return 0


@dataclass(frozen=True)
class Othello(Rules):
    """With OpenSpiel's actions: 64 is the pass, and is legal only when nothing else is."""

    def shapes(self):
        return Shapes(65, (8, 8, 1), [("board", "i1", (8, 8)), ("turn", "i1")], np.int8, (-1, 1))

    def start(self, position):
        position.board[3:5, 3:5] = [[-1, 1], [1, -1]]

    def to_play(self, position):
        return position.turn

    def is_legal(self, board, square, disc=1):
        row, column = divmod(square, 8)
        counts = [flanked(board, row, column, down, right, disc) for down, right in DIRECTIONS]
        return board[row, column] == 0 and max(counts) > 0

    def write_mask(self, position, mask):
        for square in range(64):
            mask[square] = self.is_legal(position.board, square, disc=1 - 2 * position.turn)
        mask[64] = not mask.any()

    def play(self, position, action):
        (row, column), disc = divmod(action, 8), 1 - 2 * position.turn
        if action < 64:
            for down, right in DIRECTIONS:
                for step in range(1 + flanked(position.board, row, column, down, right, disc)):
                    position.board[row + step * down, column + step * right] = disc
        position.turn ^= 1

    def is_over(self, position):
        for square in range(64):
            if self.is_legal(position.board, square) or self.is_legal(position.board, square, -1):
                return False
        return True

    def margin(self, position):
        return position.board.sum()

    def write_observation(self, position, player, observation):
        for square in range(64):
            observation[square // 8, square % 8, 0] = position.board.flat[square] * (1 - 2 * player)


@dataclass(frozen=True)
class Kalah(Rules):
    """Without captures. A last seed that falls in the mover's store earns another turn."""

    pits: int = 3
    seeds: int = 2

    @property
    def holes(self):
        return 2 * self.pits + 2

    def shapes(self):
        return Shapes(self.pits, (self.holes,), [("seeds", "i2", (self.holes,)), ("turn", "i1")])

    def start(self, position):
        position.seeds = ([self.seeds] * self.pits + [0]) * 2

    @staticmethod
    def total(seeds, first, count):
        total = 0
        for hole in range(first, first + count):
            total += seeds[hole]
        return total

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        for pit in range(self.pits):
            mask[pit] = position.seeds[position.turn * (self.pits + 1) + pit] > 0

    def play(self, position, action):
        first = position.turn * (self.pits + 1)
        hole = first + action
        seeds, position.seeds[hole] = position.seeds[hole], 0
        for _ in range(seeds):
            hole = (hole + 1) % self.holes
            position.seeds[hole] += 1
        if hole != first + self.pits:
            position.turn ^= 1

    def is_over(self, position):
        seeds, pits = position.seeds, self.pits
        return self.total(seeds, 0, pits) == 0 or self.total(seeds, pits + 1, pits) == 0

    def margin(self, position):
        return 2 * self.total(position.seeds, 0, self.pits + 1) - 2 * self.pits * self.seeds

    def write_observation(self, position, player, observation):
        for hole in range(self.holes):
            observation[hole] = position.seeds[(hole + player * (self.pits + 1)) % self.holes]


def variant(game, **members):
    """The game with some of its class replaced."""
    return type("Variant", (type(game),), members)(**asdict(game))


def interpreted(game):
    return variant(game, compiled=False)
