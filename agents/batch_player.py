"""Any agent as the player of one seat in many games."""

import copy
from typing import Any

import numpy as np

from ..envs import Resignation
from ..envs.adapters.vector import RESIGNS
from ..envs.compiling.structs import Array
from ..envs.game import checked_action
from ..envs.game_arrays import GameArrays, as_actions
from ..envs.layouts import lay_out
from .agent import Agent, batched_form, is_our_own
from .basic.epsilon import EpsilonAgent
from .outside.batched_policy import BatchedPolicy
from .outside.user_agents import AgentWithoutReset, adopt
from .search.searcher import Searcher
from .specs import make_agent


def as_agent(given: Any, layout: str = "dict") -> Agent:
    agent = make_agent(given) if isinstance(given, str) else adopt(given)
    if isinstance(agent, BatchedPolicy):
        return BatchedPolicy(agent.policy, agent.layout or layout)
    return agent


def close_if_made_here(given: Any, agent: Agent) -> None:
    if isinstance(given, str) and hasattr(agent, "close"):
        agent.close()  # an outside engine has a process


def may_remember(agent: Agent) -> bool:
    """Our own go by the position alone."""
    if isinstance(agent, EpsilonAgent):
        return may_remember(agent.agent)
    return not is_our_own(agent) or type(agent) is AgentWithoutReset


class BatchPlayer:
    """`agent` is what was made of `given`. With `keeps_trees`, a search has one for each game."""

    def __init__(
        self, games: GameArrays, given: Any, agent: Agent, keeps_trees: bool = False
    ) -> None:
        self._games, self.given, self.agent = games, given, agent
        agent.reset(games.game, 0)  # one that cannot play this game says so now
        self.compiled = batched_form(agent, games)
        self._is_shared = not (may_remember(agent) or (keeps_trees and isinstance(agent, Searcher)))
        self._own_agents: dict[int, Agent] = {}

    def begin(self, chosen: Array, random: np.random.Generator) -> None:
        if self.compiled or not chosen.any():
            return
        if self._is_shared:
            self.agent.reset(self._games.game, int(random.integers(2**31)))
            return
        for index in np.flatnonzero(chosen).tolist():
            if index not in self._own_agents:
                self._own_agents[index] = self._twin()
            self._own_agents[index].reset(self._games.game, int(random.integers(2**31)))

    def choose(self, chosen: Array, rng: Array, actions: Array) -> None:
        """Unless it is `compiled`, an action may be illegal, or `RESIGNS`."""
        games, agent = self._games, self.agent
        if self.compiled:
            self.compiled(chosen, rng, actions)
        elif not isinstance(agent, BatchedPolicy):
            for index in np.flatnonzero(chosen).tolist():
                try:
                    action = self.agent_of(index).act(games.state(index))
                    actions[index] = checked_action(action, games.actions)
                except Resignation:
                    actions[index] = RESIGNS
        elif count := int(chosen.sum()):
            planes, masks = games.new_observations()
            games.observe(games.to_play, chosen, games.nobody, planes, masks)
            seen = lay_out(planes[chosen], agent.layout or "dict", games.layout)
            actions[chosen] = as_actions(agent.policy(seen, masks[chosen]), count)
            if (actions[chosen] < 0).any():
                checked_action(int(actions[chosen].min()), games.actions)

    def agent_of(self, index: int) -> Agent:
        return self._own_agents.get(index, self.agent)

    def _twin(self) -> Agent:
        if isinstance(self.agent, Searcher):
            return copy.copy(self.agent)  # `reset` replaces all that it must not share
        return make_agent(self.given) if isinstance(self.given, str) else copy.deepcopy(self.agent)
