"""Any agent, with a share of random moves."""

import functools

import numpy as np

from ...envs import Game, State
from ...envs.compiling.rng import next_seed
from ...envs.compiling.structs import Array
from ...envs.game import legal_actions
from ...envs.game_arrays import GameArrays
from ...envs.support.checks import finite_number
from ..agent import Agent, Choose, batched_form, check_not_over, known_choices
from .random_agent import seeded_random


class EpsilonAgent:
    def __init__(self, agent: Agent, epsilon: float) -> None:
        if finite_number("epsilon", epsilon, low=0) > 1:
            raise ValueError(f"epsilon is a share of the moves, from 0 to 1, not {epsilon!r}")
        self.agent, self._epsilon, self._rng = agent, epsilon, seeded_random(0)

    def reset(self, game: Game, seed: int = 0) -> None:
        self.agent.reset(game, seed)
        self._rng.seed(f"epsilon {seed}")  # the agent may draw from that very seed

    def act(self, state: State) -> int:
        check_not_over(state)
        if self._rng.random() < self._epsilon:
            return self._rng.choice(legal_actions(state))
        return self.agent.act(state)

    def choices(self, state: State) -> list[int] | None:
        return legal_actions(state) if self._epsilon else known_choices(self.agent, state)

    def batched(self, games: GameArrays) -> Choose | None:
        choose = batched_form(self.agent, games)
        return choose and functools.partial(self._choose, games, choose)

    def close(self) -> None:
        if hasattr(self.agent, "close"):
            self.agent.close()

    def _choose(
        self, games: GameArrays, choose: Choose, chosen: Array, rng: Array, actions: Array
    ) -> None:
        strays = np.random.default_rng(next_seed(rng)).random(games.count) < self._epsilon
        games.draw_actions(chosen & strays, rng, actions)
        choose(chosen & ~strays, rng, actions)
