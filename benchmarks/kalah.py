"""Kalah, which has extra turns and declares no board."""

from dataclasses import dataclass

from jigo.envs import Rules, Shapes

PITS, SEEDS = 6, 4
SIDE = PITS + 1  # a player's pits, and then their store


@dataclass(frozen=True)
class Kalah(Rules):
    def shapes(self):
        return Shapes(PITS, (2 * SIDE,), [("seeds", "i2", (2 * SIDE,)), ("turn", "i1")])

    def start(self, position):
        position.seeds[:] = ([SEEDS] * PITS + [0]) * 2

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        for pit in range(PITS):
            mask[pit] = position.seeds[position.turn * SIDE + pit] > 0

    def play(self, position, action):
        seeds, first = position.seeds, position.turn * SIDE
        hole, store = first + action, first + PITS
        left, seeds[hole] = seeds[hole], 0
        while left > 0:
            hole = (hole + 1) % (2 * SIDE)
            if hole != (store + SIDE) % (2 * SIDE):
                seeds[hole], left = seeds[hole] + 1, left - 1
        if first <= hole < store and seeds[hole] == 1 and seeds[2 * PITS - hole] > 0:
            seeds[store] += 1 + seeds[2 * PITS - hole]
            seeds[hole], seeds[2 * PITS - hole] = 0, 0
        if hole != store:
            position.turn ^= 1

    def in_pits(self, position, player):
        count = 0
        for pit in range(PITS):
            count += position.seeds[player * SIDE + pit]
        return count

    def is_over(self, position):
        return self.in_pits(position, 0) == 0 or self.in_pits(position, 1) == 0

    def margin(self, position):
        return 2 * (self.in_pits(position, 0) + position.seeds[PITS] - PITS * SEEDS)

    def write_observation(self, position, player, observation):
        for hole in range(2 * SIDE):
            observation[hole] = position.seeds[(hole + player * SIDE) % (2 * SIDE)] / SEEDS
