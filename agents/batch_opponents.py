"""The opponents of a vector environment: agents, batched policies, and pools of them."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..envs import Game, Resignation, State
from ..envs.adapters.episode import LAYOUTS, lay_out
from ..envs.adapters.vector import RESIGNS
from ..envs.batches.games import Games, as_actions
from ..envs.batches.go import GoGames
from ..envs.batches.tictactoe import TicTacToeGames
from ..envs.checks import one_of
from ..envs.compiling.structs import Array
from ..envs.game import checked_action
from ..envs.go.board import Board
from ..envs.tictactoe import SQUARES, TicTacToeState
from .agent import Agent
from .basic.levels import HeuristicAgent
from .basic.minimax import MinimaxAgent
from .basic.mlp import MlpAgent
from .basic.random_agent import RandomAgent
from .basic.ranking import best_actions, open_positions
from .go.heuristics import choose_actions
from .outside.user_agents import AgentWithoutReset, adopt
from .specs import make_agent

# choose(chosen, rng, actions) writes the chosen games' actions.
Choose = Callable[[Array, Array, Array], None]


class BatchedPolicy:
    """An agent made from `policy(observations, masks) -> actions`, which is given NumPy batches.

    `observation` is their layout. By default it is that of the environment that it plays in.
    """

    def __init__(self, policy: Callable[[Array, Array], Any], observation: str | None = None):
        one_of("observation", observation, (*LAYOUTS, None))
        self.policy, self.layout = policy, observation

    def reset(self, game: Game, seed: int = 0) -> None:
        pass

    def act(self, state: State) -> int:
        planes = lay_out(state.observe(state.to_play)[None], self.layout or "dict")
        return int(as_actions(self.policy(planes, state.legal_mask()[None]), 1)[0])


def as_pool(opponent: Any) -> list[Any]:
    pool = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
    if not pool:
        raise ValueError("a pool needs at least one opponent")
    return pool


def as_agent(opponent: Any, layout: str) -> Agent:
    if isinstance(opponent, BatchedPolicy):
        return BatchedPolicy(opponent.policy, opponent.layout or layout)
    return make_agent(opponent) if isinstance(opponent, str) else adopt(opponent)


class BatchOpponents:
    """Each game draws one member of the pool when it begins."""

    def __init__(self, games: Games, opponent: Any, layout: str) -> None:
        self._games = games
        self._members = [_Member(games, one, layout) for one in as_pool(opponent)]
        self._drawn = np.zeros(games.count, np.int64)

    def begin(self, chosen: Array, random: np.random.Generator) -> None:
        if len(self._members) > 1:
            self._drawn[chosen] = random.integers(len(self._members), size=chosen.sum())
        for member, own in zip(self._members, self._shares(chosen), strict=True):
            member.begin(own, random)

    def choose(self, chosen: Array, rng: Array, actions: Array) -> bool:
        for member, own in zip(self._members, self._shares(chosen), strict=True):
            member.choose(own, rng, actions)
        return all(member.compiled for member in self._members)

    def close(self) -> None:
        for member in self._members:
            member.close()

    def _shares(self, chosen: Array) -> Sequence[Array]:
        if len(self._members) == 1:
            return [chosen]
        return [chosen & (self._drawn == number) for number in range(len(self._members))]


class _Member:
    def __init__(self, games: Games, opponent: Any, layout: str) -> None:
        self._games, self._opponent, self._layout = games, opponent, layout
        self._agent = agent = as_agent(opponent, layout)
        agent.reset(games.game, 0)  # one that cannot play this game says so now
        self.compiled = _compiled(agent, games)
        # Our agents go by the position alone. A user's may remember, so each game gets its own.
        kind = type(agent)
        self._is_shared = kind.__module__.startswith("jigo.") and kind is not AgentWithoutReset
        self._own_agents: dict[int, Agent] = {}

    def begin(self, chosen: Array, random: np.random.Generator) -> None:
        if self.compiled or not chosen.any():
            return
        if self._is_shared:
            self._agent.reset(self._games.game, int(random.integers(2**31)))
            return
        for index in np.flatnonzero(chosen).tolist():
            if index not in self._own_agents:
                is_spec = isinstance(self._opponent, str)
                self._own_agents[index] = (
                    make_agent(self._opponent) if is_spec else copy.deepcopy(self._agent)
                )
            self._own_agents[index].reset(self._games.game, int(random.integers(2**31)))

    def choose(self, chosen: Array, rng: Array, actions: Array) -> None:
        games, agent = self._games, self._agent
        if self.compiled:
            self.compiled(chosen, rng, actions)
        elif not isinstance(agent, BatchedPolicy):
            for index in np.flatnonzero(chosen).tolist():
                try:
                    action = self._own_agents.get(index, agent).act(games.state(index))
                    actions[index] = checked_action(action, games.actions)
                except Resignation:
                    actions[index] = RESIGNS
        elif count := int(chosen.sum()):
            planes, masks = games.new_observations()
            games.observe(games.to_play, chosen, games.nobody, planes, masks)
            answer = agent.policy(lay_out(planes[chosen], agent.layout or "dict"), masks[chosen])
            actions[chosen] = as_actions(answer, count)
            if (actions[chosen] < 0).any():
                checked_action(int(actions[chosen].min()), games.actions)

    def close(self) -> None:
        if isinstance(self._opponent, str) and hasattr(self._agent, "close"):
            self._agent.close()


def _compiled(agent: Agent, games: Games) -> Choose | None:
    """The same player as a kernel, for the built-in agents that do not search."""
    if type(agent) is RandomAgent:
        return games.draw_actions
    if type(agent) is HeuristicAgent and isinstance(games, GoGames):
        return functools.partial(_play_level, games, agent.level)
    if isinstance(games, TicTacToeGames):
        if type(agent) is MinimaxAgent and agent.is_exact_and_random:
            return functools.partial(games.draw_advised, advice=_minimax_advice())
        if type(agent) is MlpAgent:
            advice = _advice(lambda state: [agent.act(state)])
            return functools.partial(games.draw_advised, advice=advice)
    return None


def _play_level(games: GoGames, level: int, chosen: Array, rng: Array, actions: Array) -> None:
    choose_actions(games.positions, games.histories, chosen, Board.zeros(), rng, level, actions)


@functools.cache
def _minimax_advice() -> Array:
    return _advice(best_actions)


def _advice(choices: Callable[[TicTacToeState], list[int]]) -> Array:
    advice = np.zeros(2 ** (2 * SQUARES), np.uint16)
    for state in open_positions():
        moving, waiting = state.marks[state.to_play], state.marks[1 - state.to_play]
        advice[moving << SQUARES | waiting] = sum(1 << square for square in choices(state))
    return advice
