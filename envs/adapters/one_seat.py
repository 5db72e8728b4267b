"""Any `Game` as a Gymnasium environment: the learner has one seat, an opponent the other."""

import warnings
from typing import Any, Protocol

import gymnasium
import numpy as np

from ..declared import layout_of
from ..game import (
    RESIGNATION,
    Game,
    IllegalMove,
    Mask,
    Observation,
    Outcome,
    Resignation,
    State,
    checked_action,
    observation_dict,
    reward,
)
from ..layouts import lay_out
from ..rendering.renderer import Frame, Renderer, render_metadata
from ..state import RulesState
from ..support.checks import one_of, true_or_false
from .episode import (
    count_actions,
    final_info,
    has_picture,
    illegal_move_info,
    make_observation_space,
    mask_warning,
    starting_state,
)


class Opponent(Protocol):
    def reset(self, game: Game, seed: int) -> None: ...

    def act(self, state: State) -> int: ...


class OneSeatEnv(gymnasium.Env[Observation, Any]):
    metadata = render_metadata()

    def __init__(
        self,
        game: Game,
        opponent: Opponent,
        seat: int | str,
        render_mode: str | None,
        screen_height: int | None,
        observation: str,
        empty_infos: bool = False,
    ) -> None:
        one_of("seat", seat, (0, 1, "random"))
        self.game, self._has_empty_infos = game, true_or_false("empty_infos", empty_infos)
        self.metadata, self.render_mode = render_metadata(has_picture(game)), render_mode
        self.observation_space = make_observation_space(game, observation)
        self._num_actions = count_actions(game)
        self.action_space = gymnasium.spaces.Discrete(self._num_actions)
        self.seat = 0  # the learner's, in this episode
        self._opponent, self.layout = opponent, observation
        self._seat_choice = seat
        self._renderer = Renderer(render_mode, screen_height)
        self._state = game.new_state()
        self._given = layout_of(self._state)
        self._playing = False
        self._outcome: Outcome | None = None  # the state's, or the opponent's resignation
        self._has_warned = False

    @property
    def game_state(self) -> State:
        """A copy of the position, as `agent.act` takes it."""
        return self._state.copy()

    def action_masks(self) -> Mask:
        """The learner's legal actions, under the name that MaskablePPO looks for."""
        return np.logical_and(self._state.legal_mask(), self._playing)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = starting_state(self.game, options)
        self._playing = False
        choice = self._seat_choice
        self.seat = int(self.np_random.integers(2) if choice == "random" else choice)
        self._opponent.reset(self.game, int(self.np_random.integers(2**31)))
        self._show()
        self._let_opponent_move()
        if self._outcome is not None:
            raise ValueError(
                "the opponent ended the game before the learner's first move; start from other "
                "moves, or give the learner the seat that is to play"
            )
        self._playing = True
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no game is in progress: call reset()")
        try:
            self._play(action)
        except IllegalMove as error:
            checked_action(action, self._num_actions)  # outside the space is a bug
            self._warn_once(error)
            return self._end(-1.0, illegal_move_info(error))
        self._show()
        self._let_opponent_move()
        if (outcome := self._outcome) is not None:
            return self._end(reward(outcome, self.seat), final_info(outcome))
        return self._observe(), 0.0, False, False, {}

    def render(self) -> Frame:
        return self._renderer.render(self._state)

    def close(self) -> None:
        self._renderer.close()

    def _play(self, action: Any) -> None:
        is_checked = isinstance(self._state, RulesState)  # a plain game may take -1 for an action
        self._state.play(action if is_checked else checked_action(action, self._num_actions))

    def _let_opponent_move(self) -> None:
        state = self._state
        while state.outcome is None and state.to_play != self.seat:
            try:
                self._play(self._opponent.act(state.copy()))
            except Resignation:
                self._outcome = Outcome(self.seat, RESIGNATION)
                return
            except Exception as error:
                self._playing = False  # or the next step would move for the opponent
                error.add_note("This came from the opponent's move, not the learner's.")
                raise
            self._show()
        self._outcome = state.outcome

    def _observe(self) -> Any:
        if self.layout != "dict":
            return lay_out(self._state.observe(self.seat)[None], self.layout, self._given)[0]
        observation = observation_dict(self._state, self.seat)
        if not self._playing:
            observation["action_mask"].fill(0)
        return observation

    def _end(
        self, payment: float, info: dict[str, Any]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._playing = False
        return self._observe(), payment, True, False, {} if self._has_empty_infos else info

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _warn_once(self, error: IllegalMove) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(mask_warning(error), stacklevel=3)
