from dataclasses import dataclass

from jigo.envs import Rules, Shapes


@dataclass(frozen=True)
class Nim(Rules):
    heap: int = 10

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
