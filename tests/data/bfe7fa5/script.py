"""Live games and agents: python script.py compiled|plain GAMES out|resume FOLDER"""

import random
import sys
from dataclasses import dataclass, field, replace

import numpy as np
from nim import Nim

from jigo.arena.tournament import run_tournament
from jigo.envs import IllegalMove, Outcome


@dataclass(frozen=True)
class Misere(Nim):
    def margin(self, position):
        return 1 - 2 * position.turn


@dataclass
class Heap:
    game: object
    taken: tuple = field(default=())

    @property
    def moves(self):
        return list(self.taken)

    @property
    def left(self):
        return self.game.heap - sum(self.taken) - len(self.taken)

    @property
    def to_play(self):
        return len(self.taken) % 2

    @property
    def outcome(self):
        return None if self.left else Outcome(1 - self.to_play, "took the last")

    def legal_mask(self):
        return np.arange(3) < self.left

    def play(self, action):
        if action not in range(min(3, self.left)):
            raise IllegalMove(f"cannot take {action + 1}")
        self.taken += (int(action),)

    def observe(self, player):
        return np.array([self.left], np.float32)

    def copy(self):
        return replace(self)


@dataclass(frozen=True)
class PlainNim:
    heap: int = 9

    def new_state(self):
        return Heap(self)


class Careless:
    def __init__(self, share):
        self.share = share

    def reset(self, game, seed):
        self.rng = random.Random(seed)

    def act(self, state):
        legal = np.flatnonzero(state.legal_mask()).tolist()
        return self.rng.choice(legal) if self.rng.random() < self.share else legal[-1]


def take_one(observation):
    return 0


if __name__ == "__main__":
    kind, games, keyword, folder = sys.argv[1:]
    game = Misere() if kind == "compiled" else PlainNim()
    agents = {"careless": Careless(0.5), "one": take_one, "search": "mcts:sims=8"}
    run_tournament(game, agents, games=int(games), seed=5, jobs=1, **{keyword: folder})
