"""A plain game that needs no compiling, and whose states do not name it."""

import copy
from dataclasses import dataclass

import numpy as np

from jigo.envs import IllegalMove, Outcome


@dataclass(frozen=True)
class Stones:
    """Take one to three stones. Whoever takes the last wins, but for the options."""

    last_loses: bool = False
    is_reversed: bool = False  # the observation
    shape: tuple[int, ...] = (12,)
    losing_line: tuple[int, ...] = ()  # a rule that hardly any game meets
    is_blind: bool = False

    def new_state(self):
        return StonesState(vars(self))


class StonesState:
    def __init__(self, options):
        self.options, self.left = options, 30
        self.to_play, self.moves, self.outcome = 0, (), None

    def legal_mask(self):
        return np.arange(3) < self.left

    def play(self, action):
        if action not in range(min(3, self.left)):
            raise IllegalMove("too few are left")
        self.left, self.moves = self.left - action - 1, (*self.moves, int(action))
        if self.left == 0:
            loses = self.options["last_loses"] or self.moves == self.options["losing_line"]
            self.outcome = Outcome(self.to_play ^ loses, "no stone is left")
        self.to_play = 1 - self.to_play

    def observe(self, player):
        bits = (self.left * (not self.options["is_blind"]) >> np.arange(5)) & 1
        return np.resize(bits[:: -1 if self.options["is_reversed"] else 1], self.options["shape"])

    def copy(self):
        return copy.copy(self)
