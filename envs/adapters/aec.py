"""Any `Game` as a PettingZoo AEC environment.

PettingZoo's own games sit inside three wrappers that cost more than a move does here, so this
class does their work itself.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.env_logger import EnvLogger

from ..catalogue import SHIPPED_GAMES
from ..contract import admit
from ..game import (
    Game,
    IllegalMove,
    Observation,
    State,
    checked_action,
    observation_dict,
    reward,
)
from ..rendering.renderer import Frame, Renderer, render_metadata
from ..state import RulesState, masked_observation, runs_compiled
from ..support.checks import true_or_false
from .action_space import QuickDiscrete
from .episode import (
    count_actions,
    final_info,
    has_picture,
    illegal_move_info,
    make_observation_space,
    starting_state,
)


class GameEnv(AECEnv[str, Observation, Any]):
    """The PettingZoo AEC environment. Make one by its id.

    The arguments of `pettingzoo.make` are the game's own, `render_mode`, `screen_height` in pixels
    and `empty_infos`. An observation is a dictionary of `observation` and `action_mask`.

    Examples:
        >>> env = pettingzoo.make("aec", "jigo/tictactoe-v0")
        >>> env.reset(options={"moves": [4]})
        >>> env.agent_selection, env.game_state.moves
        ('player_2', [4])
    """

    def __init__(
        self,
        game: Game,
        name: str = "jigo_game_v0",
        players: tuple[str, str] = ("player_0", "player_1"),
        render_mode: str | None = None,
        screen_height: int | None = None,
        empty_infos: bool = False,
    ) -> None:
        admit(game)
        self.game, self._has_empty_infos = game, true_or_false("empty_infos", empty_infos)
        self.metadata = {
            "name": name,
            "is_parallelizable": False,
            **render_metadata(has_picture(game)),
        }
        self.render_mode = render_mode
        self.possible_agents = list(players)
        self._num_actions = count_actions(game)
        self.observation_spaces = {agent: make_observation_space(game) for agent in players}
        self.action_spaces = {agent: QuickDiscrete(self._num_actions) for agent in players}
        self._renderer = Renderer(render_mode, screen_height)
        self._seats = {agent: seat for seat, agent in enumerate(players)}
        self._begin(game.new_state())
        self._observe: Callable[[Any, int], Observation] = (
            masked_observation if runs_compiled(self._state) else observation_dict
        )

    @property
    def game_state(self) -> State:
        """A copy of the position, as `agent.act` takes it."""
        return self._state.copy()

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(starting_state(self.game, options))
        if seed is not None:
            # The games hold no chance, so the seed goes to `action_space(agent).sample`.
            seeds = np.random.SeedSequence(seed).generate_state(2).tolist()
            for space, space_seed in zip(self.action_spaces.values(), seeds, strict=True):
                space.seed(space_seed)
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        # A generator saves the method call that PettingZoo's iterator class makes each turn.
        for _ in range(min(max_iter, sys.maxsize)):
            if not self.agents:
                return
            self._stepped = False
            yield self.agent_selection
            if not self._stepped:
                raise RuntimeError("each turn of a loop over agent_iter() needs step() or reset()")

    def observe(self, agent: str) -> Observation:
        observation = self._observe(self._state, self._seats[agent])
        if self._ended:
            observation["action_mask"].fill(0)
        return observation

    def step(self, action: Any) -> None:
        self._stepped = True
        if self._ended:
            self._retire(action)
            return
        state = self._state
        try:
            is_checked = isinstance(state, RulesState)  # a plain game may take -1 for an action
            state.play(action if is_checked else checked_action(action, self._num_actions))
        except IllegalMove as error:
            checked_action(action, self._num_actions)  # outside the space is a bug, not a move
            self._forfeit(error)
            return
        self.agent_selection = self.possible_agents[state.to_play]
        if (outcome := state.outcome) is not None:
            self._end([reward(outcome, seat) for seat in (0, 1)], final_info(outcome))
        if self.render_mode == "human":
            self.render()

    def render(self) -> Frame:
        return self._renderer.render(self._state)

    def close(self) -> None:
        self._renderer.close()

    def _begin(self, state: State) -> None:
        first, second = self.agents = self.possible_agents.copy()
        self._state = state
        self._ended = False
        self._stepped = True
        self.agent_selection = self.agents[state.to_play]
        self.rewards = {first: 0.0, second: 0.0}
        self._cumulative_rewards = {first: 0.0, second: 0.0}
        self.terminations = {first: False, second: False}
        self.truncations = {first: False, second: False}
        self.infos = {first: {}, second: {}}

    def _end(self, rewards: list[float], info: dict[str, Any]) -> None:
        self._ended = True
        for agent, amount in zip(self.agents, rewards, strict=True):
            self.rewards[agent] = self._cumulative_rewards[agent] = amount
            self.terminations[agent] = True
            # A wrapper may have put entries of its own there.
            self.infos[agent] = self.infos[agent] | ({} if self._has_empty_infos else info)

    def _retire(self, action: Any) -> None:
        """An agent's last step. Both agents end together, so `_was_dead_step` need not search."""
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return
        if action is not None:
            raise ValueError("the game is over, so the only valid action is None")
        agent = self.agent_selection
        self.agents.remove(agent)
        del self.rewards[agent], self._cumulative_rewards[agent], self.infos[agent]
        del self.terminations[agent], self.truncations[agent]
        for other in self.agents:
            self.agent_selection = other
            self.rewards[other] = 0.0

    def _forfeit(self, error: IllegalMove) -> None:
        """End the game just as PettingZoo's `TerminateIllegalWrapper` does."""
        EnvLogger.warn_on_illegal_move()
        rewards = [-1.0 if seat == self._state.to_play else 0.0 for seat in (0, 1)]
        self._end(rewards, illegal_move_info(error))
        self.truncations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[0]


def make_env(shipped: str | None = None, **options: Any) -> GameEnv:
    if shipped is None:
        return GameEnv(**options)
    entry = SHIPPED_GAMES[shipped]
    options = {**entry.aec_defaults, **options}
    if "screen_scaling" in options:  # as PettingZoo's Connect Four says how large a picture is
        options["screen_height"] = 86 * options.pop("screen_scaling")
    name = f"jigo_{shipped.replace('-', '_')}_v0"
    return GameEnv(entry.take_game(options), name, entry.agents, **options)
