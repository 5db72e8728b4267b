"""Generated games, with transpositions, extra turns and draws, and plain minimax for them."""

from dataclasses import dataclass

from jigo.envs import Rules, Shapes, hook
from jigo.envs.game import legal_actions, reward

ACTIONS = 4


def mix(*numbers):
    mixed = 0
    for number in numbers:
        mixed = (mixed * 48271 + number + 11) * 69621 % 2147483647
    return mixed * mixed % 2147483647 >> 8


@dataclass(frozen=True)
class Maze(Rules):
    """Each move leads to one of a few rooms. `trail` differs from line to line, to no effect."""

    seed: int = 0
    rooms: int = 7
    length: int = 9

    def shapes(self):
        fields = ["salt", "width", "last", "room", "count", "turn", "trail"]
        return Shapes(ACTIONS, (3,), [(name, "i4") for name in fields])

    def start(self, position):
        """The options go into the position, so that all mazes share their compiled code."""
        position.salt, position.width, position.last = self.seed, self.rooms, self.length

    def luck(self, position, purpose):
        return mix(mix(position.salt + 0, position.room + 0), position.count + 0, purpose + 0)

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        for action in range(ACTIONS):
            mask[action] = (self.luck(position, 4) % 15 + 1) >> action & 1

    def play(self, position, action):
        luck = self.luck(position, action)
        position.room, position.count = luck % position.width, position.count + 1
        position.turn ^= luck // 64 % 4 > 0

    def is_over(self, position):
        is_early = position.count > 2 and self.luck(position, 5) % 8 == 0
        return is_early or position.count == position.last

    def margin(self, position):
        return self.luck(position, 6) % 3 - 1

    def write_observation(self, position, player, observation):
        observation[0], observation[1], observation[2] = position.room, position.count, player


@dataclass(frozen=True)
class KeyedMaze(Maze):
    """Its bytes never repeat, so only its key finds a transposition."""

    def play(self, position, action):
        Maze.play(self, position, action)
        position.trail = mix(position.trail + 0, action + 0)

    @hook
    def key(self, position):
        return 1 + 2 * (position.room + position.width * position.count) + position.turn


@dataclass(frozen=True)
class CollidingMaze(Maze):
    @hook
    def key(self, position):
        return 1 + position.room % 2


def minimax(state):
    """The first player's result."""
    if state.outcome is not None:
        return reward(state.outcome, 0)
    return (min if state.to_play else max)(move_results(state).values())


def move_results(state):
    results = {}
    for action in legal_actions(state):
        (child := state.copy()).play(action)
        results[action] = minimax(child)
    return results
