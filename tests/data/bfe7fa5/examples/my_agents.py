"""Two agents to copy: a function and a class.

python -m arena --agents examples/my_agents.py:first_free examples/my_agents.py:Greedy random
"""

import random
from typing import Any

import numpy as np

from jigo.envs import Game, State


def first_free(observation: dict[str, Any]) -> int:
    """A function gets PettingZoo's observation dictionary."""
    return int(observation["action_mask"].argmax())


class Greedy:
    """Wins at once if it can, unless it is `careless` this move, and otherwise plays at random."""

    def __init__(self, careless: float = 0.0) -> None:
        self.careless = careless

    def reset(self, game: Game, seed: int) -> None:
        self.rng = random.Random(seed)

    def act(self, state: State) -> int:
        legal = np.flatnonzero(state.legal_mask()).tolist()
        if self.rng.random() >= self.careless:
            for action in legal:
                after = state.copy()
                after.play(action)
                if after.outcome and after.outcome.winner == state.to_play:
                    return action
        return self.rng.choice(legal)
