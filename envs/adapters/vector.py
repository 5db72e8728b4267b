"""One seat of many games, as a Gymnasium vector environment."""

import warnings
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ..batches.batch import new_games, refusal
from ..batches.games import as_actions
from ..checks import one_of
from ..compiling.rng import new_rng
from ..compiling.structs import Array
from ..game import Game
from ..rendering.renderer import Renderer, render_metadata
from .episode import lay_out, make_observation_space, mask_warning

RESIGNS = -1  # as an opponent's action


class Opponents(Protocol):
    """Whoever sits in the other seats."""

    def begin(self, chosen: Array, random: np.random.Generator) -> None:
        """The chosen games are new."""

    def choose(self, chosen: Array, rng: Array, actions: Array) -> bool:
        """Write an action for each chosen game. True if the actions are sure to be legal."""

    def close(self) -> None: ...


class OneSeatVectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`opponents` must be set before the first `reset`."""

    opponents: Opponents

    def __init__(
        self,
        game: Game,
        num_envs: int,
        seat: int | str = "random",
        observation: str = "dict",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int = 1,
        render_mode: str | None = None,
        screen_height: int | None = None,
    ) -> None:
        one_of("seat", seat, (0, 1, "random"))
        one_of("render_mode", render_mode, ("ansi", "rgb_array", None))
        self.game, self.games = game, new_games(game, num_envs, threads)
        self.num_envs, self.layout, self.render_mode = self.games.count, observation, render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**render_metadata(), "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = make_observation_space(game, observation)
        self.single_action_space = gymnasium.spaces.Discrete(self.games.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._seat_choice, self._renderer = seat, Renderer(render_mode, screen_height)
        self._seats, self._ended = np.zeros(num_envs, np.int8), np.zeros(num_envs, np.bool_)
        self._illegal, self._replies = np.zeros(num_envs, np.bool_), np.zeros(num_envs, np.int64)
        self._masks = np.zeros((num_envs, self.games.actions), np.bool_)
        self._rng = new_rng(0)
        self._is_ready = self._has_warned = False

    @property
    def seats(self) -> Array:
        """The learner's seat in each game."""
        return self._seats.copy()

    def action_masks(self) -> Array:
        return self._masks.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options={"reset_mask": flags}` restarts only some of the games."""
        if isinstance(seed, list | tuple):  # one for each game, as Gymnasium's own take
            seed = int(np.random.SeedSequence([one or 0 for one in seed]).generate_state(1)[0])
        super().reset(seed=seed)
        chosen = np.array((options or {}).get("reset_mask", self.games.everyone))
        if (
            chosen.shape != (self.num_envs,)
            or chosen.dtype != np.bool_
            or set(options or ()) - {"reset_mask"}
        ):
            raise ValueError(f"the only option is reset_mask: {self.num_envs} booleans")
        chosen |= not self._is_ready
        self._is_ready, self._rng = False, new_rng(int(self.np_random.integers(2**63)))
        self._begin(chosen)
        self._open(chosen)
        self._ended &= ~chosen
        self._is_ready = True
        return self._observe(self._ended)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        games, ended = self.games, self._ended
        is_stuck = self.autoreset_mode is AutoresetMode.DISABLED and ended.any()
        if is_stuck or not self._is_ready:
            raise gymnasium.error.ResetNeeded("a game is not in progress: call reset()")
        actions, moving = as_actions(actions, self.num_envs), ~ended
        rewards, done = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, np.bool_)
        if games.flag_illegal(actions, moving, self._illegal):
            self._object_to(actions)
            rewards[self._illegal], done[self._illegal] = -1, True
            moving &= ~done
        self._is_ready = False  # unless the opponents' moves go well
        games.play(actions, moving, rewards, done)
        self._begin(ended)
        rewards -= self._let_opponents_move(~done & (games.to_play != self._seats), done)
        final: dict[str, Any] = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._ended = done.copy()
        elif done.any():
            final = self._final_info(done)
            self._begin(done)
            self._open(done)
        self._is_ready = True
        observations, info = self._observe(self._ended)
        return observations, rewards, done, games.nobody.copy(), info | final

    def render(self) -> tuple[Any, ...]:
        return tuple(self._renderer.render(self.games.state(i)) for i in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self.opponents.close()

    def _begin(self, chosen: Array) -> None:
        self.games.restart(chosen)
        seats = self._seat_choice
        if seats == "random":  # flipping a seat at random is the same as drawing it
            bits = self.np_random.bit_generator.random_raw(self.num_envs // 8 + 1).view(np.int8)
            self._seats ^= bits[: self.num_envs] & chosen.view(np.int8)
        else:
            self._seats[:] = seats
        self.opponents.begin(chosen, self.np_random)

    def _open(self, chosen: Array) -> None:
        done = np.zeros(self.num_envs, np.bool_)
        self._let_opponents_move(chosen & (self._seats == 1), done)
        if done.any():
            raise ValueError("the opponent ended a game before the learner's first move")

    def _let_opponents_move(self, chosen: Array, done: Array) -> Array:
        """Returns the opponents' rewards."""
        games, replies = self.games, self._replies
        rewards = np.zeros(self.num_envs, np.float32)
        if not self.opponents.choose(chosen, self._rng, replies):
            resigned = chosen & (replies == RESIGNS)
            rewards[resigned], done[resigned] = -1, True
            chosen = chosen & ~resigned
            if games.flag_illegal(replies, chosen, self._illegal):
                index = int(self._illegal.argmax())
                error = refusal(games, index, replies[index])
                error.add_note("This came from the opponent's move, not the learner's.")
                raise error
        games.play(replies, chosen, rewards, done)
        return rewards

    def _object_to(self, actions: Array) -> None:
        """An action outside the space is a bug. Any other illegal one loses the game."""
        outside = self._illegal & ((actions < 0) | (actions >= self.games.actions))
        if outside.any():
            raise refusal(self.games, int(outside.argmax()), actions[outside.argmax()])
        if not self._has_warned:
            self._has_warned, index = True, int(self._illegal.argmax())
            warnings.warn(mask_warning(refusal(self.games, index, actions[index])), stacklevel=3)

    def _observe(self, ended: Array, chosen: Array | None = None) -> tuple[Any, dict[str, Any]]:
        planes, masks = self.games.new_observations()
        chosen = self.games.everyone if chosen is None else chosen
        self.games.observe(self._seats, chosen, ended, planes, masks)
        self._masks = masks
        if self.layout == "dict":
            return {"observation": planes, "action_mask": masks.view(np.int8)}, {}
        info = {"action_mask": masks.view(np.int8), "_action_mask": self.games.everyone.copy()}
        return lay_out(planes, self.layout), info

    def _final_info(self, done: Array) -> dict[str, Any]:
        last, final = self._observe(done, done)[0], np.full(self.num_envs, None, object)
        for index in np.flatnonzero(done).tolist():
            is_dict = self.layout == "dict"
            final[index] = {key: last[key][index] for key in last} if is_dict else last[index]
        return {
            "final_obs": final,
            "_final_obs": done.copy(),
            "final_info": {},
            "_final_info": done.copy(),
        }
