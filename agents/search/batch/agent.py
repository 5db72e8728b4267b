"""The `gumbel` agent: `BatchSearch` without noise, which plays many games as it plays one."""

import functools
from typing import Any

import numpy as np

from ....envs import Game, State
from ....envs.compiling.rng import new_rng
from ....envs.compiling.structs import Array
from ....envs.game_arrays import GameArrays
from ....envs.support.checks import whole_number
from ...agent import Choose, check_not_over
from ...nets.loading import ChosenNet
from ..analysis import Analysis, TopMove
from .search import MAX_SIMULATIONS, BatchSearch

# Values are not rescaled, as in a decided game that would make much of noise. The rating scales
# are made of this agent, so these never change.
SELF_PLAY_SETTINGS: dict[str, Any] = {"heuristics": True, "rescale": False, "value_scale": 0.2}


class GumbelAgent:
    """With `sims=1` it plays the net's first choice."""

    def __init__(
        self,
        sims: int = 32,
        net: Any = "",
        precision: str | None = "auto",
        observation: str | None = None,
        any_game: bool = False,
    ) -> None:
        self._simulations = whole_number("sims", sims, 1, MAX_SIMULATIONS)
        self._net = ChosenNet(net, precision, observation, any_game)
        self._rng = new_rng(0)
        self._game: Game | None = None

    def reset(self, game: Game, seed: int = 0) -> None:
        self._game = game
        self._search(GameArrays([game], 1, 1), 1).run()  # refuses other games, and compiles
        self._rng = new_rng(seed)

    def act(self, state: State) -> int:
        return self.explain(state, 0).action

    def explain(self, state: State, top: int) -> Analysis:
        """Its move, and the `top` that were visited most."""
        check_not_over(state)
        if (game := getattr(state, "game", self._game)) is None:
            raise ValueError("this state does not name its game, so call reset(game, seed) first")
        search = self._search(GameArrays([game], 1, 1, [state]), self._simulations)
        search._draw_seeds_from(self._rng)
        (action,), _, (visits,), (value,), (priors,), (values,) = (
            one.tolist() for one in search.run()
        )
        tried = sorted(
            np.flatnonzero(visits).tolist(), key=lambda one: (one != action, -visits[one])
        )[:top]
        moves = (
            TopMove(at, visits[at], (values[at] + 1) / 2, (at,), False, priors[at]) for at in tried
        )
        return Analysis(action, value, self._simulations, tuple(moves), value)

    def batched(self, games: GameArrays) -> Choose:
        return functools.partial(self._choose, self._search(games, self._simulations))

    def _search(self, games: GameArrays, simulations: int) -> BatchSearch:
        net, considered = self._net.for_state(games.example), min(max(simulations // 4, 2), 16)
        return BatchSearch(
            games, net, simulations, noise=False, considered=considered, **SELF_PLAY_SETTINGS
        )

    def _choose(self, search: BatchSearch, chosen: Array, rng: Array, actions: Array) -> None:
        search._draw_seeds_from(rng)
        np.copyto(actions, search.run(self._simulations * chosen).actions, where=chosen)
