"""The `random` agent."""

import random

from ...envs import Game, State
from ...envs.game import legal_actions
from ...envs.game_arrays import GameArrays
from ..agent import Choose, check_not_over


def seeded_random(seed: int | None) -> random.Random:
    return random.Random(None if seed is None else int(seed))  # it refuses NumPy's integers


class RandomAgent:
    """Uniform over the legal moves, Go's pass included."""

    def __init__(self) -> None:
        self._rng = seeded_random(0)

    def reset(self, game: Game, seed: int = 0) -> None:
        self._rng = seeded_random(seed)

    def act(self, state: State) -> int:
        check_not_over(state)
        return self._rng.choice(legal_actions(state))

    def choices(self, state: State) -> list[int]:
        return legal_actions(state)

    def batched(self, games: GameArrays) -> Choose:
        return games.draw_actions
