"""One seat of many games, as a Gymnasium vector environment."""

import warnings
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ..compiling.rng import new_rng
from ..compiling.structs import Array
from ..contract import admit
from ..game import Game
from ..game_arrays import GameArrays, as_actions
from ..layouts import lay_out
from ..rendering.renderer import Renderer, render_metadata
from ..support.checks import one_of, true_or_false, whole_number
from .episode import has_picture, make_observation_space, mask_warning, starting_state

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
        max_episode_steps: int | None = None,
        empty_infos: bool = False,
    ) -> None:
        one_of("seat", seat, (0, 1, "random"))
        one_of("render_mode", render_mode, ("ansi", "rgb_array", None))
        admit(game)
        self.game, self.games = game, GameArrays([game], num_envs, threads)
        self._has_empty_infos = true_or_false("empty_infos", empty_infos)
        self._step_limit = (
            None
            if max_episode_steps is None
            else whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self._steps = np.zeros(num_envs, np.int64)
        self.num_envs, self.layout, self.render_mode = self.games.count, observation, render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            **render_metadata(has_picture(game)),
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = make_observation_space(game, observation)
        self.single_action_space = gymnasium.spaces.Discrete(self.games.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._seat_choice, self._renderer = seat, Renderer(render_mode, screen_height)
        self._seats, self._ended = np.zeros(num_envs, np.int8), np.zeros(num_envs, np.bool_)
        self._illegal, self._replies = np.zeros(num_envs, np.bool_), np.zeros(num_envs, np.int64)
        self._masks = np.zeros((num_envs, self.games.actions), np.bool_)
        self._over = self._ended.copy()  # those that have ended, and not by the limit on steps
        self._rng = new_rng(0)
        self._is_ready = self._has_warned = False

    @property
    def seats(self) -> Array:
        """The learner's seat in each game."""
        return self._seats.copy()

    def action_masks(self) -> Array:
        """Shape (n, actions), bool: the learner's legal actions."""
        return self._masks.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options` may give `moves` to begin with, and a `reset_mask` of the games to restart."""
        if isinstance(seed, list | tuple):  # one for each game, as Gymnasium's own take
            seeds = [one for one in seed if one is not None]
            seed = int(np.random.SeedSequence(seeds).generate_state(1)[0]) if seeds else None
        chosen = np.array((options or {}).get("reset_mask", self.games.everyone))
        unknown = set(options or ()) - {"reset_mask", "moves"}
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_ or unknown:
            raise ValueError(f"the options are moves, and reset_mask: {self.num_envs} booleans")
        moves = starting_state(self.game, options).moves[len(self.games.example.moves) :]
        super().reset(seed=seed)
        chosen |= not self._is_ready
        self._is_ready, self._rng = False, new_rng(int(self.np_random.integers(2**63)))
        self._begin(chosen)
        for action in moves:
            self._replies[:] = action
            self.games.play(self._replies, chosen, np.zeros(len(chosen), "f"), chosen.copy())
        self._open(chosen)
        self._ended, self._over = self._ended & ~chosen, self._over & ~chosen
        self._is_ready = True
        return self._observe(self._over)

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
        self._let_opponents_move(rewards, done)
        truncated = games.nobody.copy()
        if self._step_limit is not None:
            self._steps += ~ended
            truncated = self._steps >= self._step_limit
        final: dict[str, Any] = {}
        self._over, self._ended = done.copy(), done | truncated
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final_info(self._ended)
            self._begin(self._ended)
            self._open(self._ended)
            self._over = self._ended = games.nobody
        self._is_ready = True
        observations, info = self._observe(self._over)
        return observations, rewards, done, truncated, info | final

    def render(self) -> tuple[Any, ...]:
        return tuple(self._renderer.render(self.games.state(i)) for i in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self.opponents.close()

    def _begin(self, chosen: Array) -> None:
        self.games.restart(chosen)
        seats = self._seat_choice
        if seats == "random":  # arithmetic, as a masked assignment is several times slower
            bits = self.np_random.bit_generator.random_raw(self.num_envs // 8 + 1).view(np.int8)
            self._seats ^= (self._seats ^ bits[: self.num_envs]) & chosen.view(np.int8)
        else:
            self._seats[:] = seats
        if self._step_limit is not None:
            self._steps[chosen] = 0
        self.opponents.begin(chosen, self.np_random)

    def _open(self, chosen: Array) -> None:
        done = ~chosen
        self._let_opponents_move(np.zeros(self.num_envs, np.float32), done)
        if (done & chosen).any():
            raise ValueError("the opponent ended a game before the learner's first move")

    def _let_opponents_move(self, rewards: Array, done: Array) -> None:
        """Until the learner is to move in every game that is not `done`."""
        games, replies = self.games, self._replies
        theirs = np.zeros(self.num_envs, np.float32)
        while np.count_nonzero(chosen := (games.to_play != self._seats) > done):  # `any` is slower
            if not self.opponents.choose(chosen, self._rng, replies):
                resigned = chosen & (replies == RESIGNS)
                theirs[resigned], done[resigned] = -1, True
                chosen = chosen & ~resigned
                if games.flag_illegal(replies, chosen, self._illegal):
                    index = int(self._illegal.argmax())
                    error = games.refusal(index, replies[index])
                    error.add_note("This came from the opponent's move, not the learner's.")
                    raise error
            games.play(replies, chosen, theirs, done)
        rewards -= theirs

    def _object_to(self, actions: Array) -> None:
        """An action outside the space is a bug. Any other illegal one loses the game."""
        outside = self._illegal & ((actions < 0) | (actions >= self.games.actions))
        if outside.any():
            raise self.games.refusal(int(outside.argmax()), actions[outside.argmax()])
        if not self._has_warned:
            self._has_warned, index = True, int(self._illegal.argmax())
            warnings.warn(mask_warning(self.games.refusal(index, actions[index])), stacklevel=3)

    def _observe(self, ended: Array, chosen: Array | None = None) -> tuple[Any, dict[str, Any]]:
        planes, masks = self.games.new_observations()
        chosen = self.games.everyone if chosen is None else chosen
        self.games.observe(self._seats, chosen, ended, planes, masks)
        self._masks = masks
        if self.layout == "dict":
            return {"observation": planes, "action_mask": masks.view(np.int8)}, {}
        info = (
            {}
            if self._has_empty_infos
            else {"action_mask": masks.view(np.int8), "_action_mask": self.games.everyone.copy()}
        )
        return lay_out(planes, self.layout, self.games.layout), info

    def _final_info(self, done: Array) -> dict[str, Any]:
        last, final = self._observe(self._over, done)[0], np.full(self.num_envs, None, object)
        for index in np.flatnonzero(done).tolist():
            is_dict = self.layout == "dict"
            final[index] = {key: last[key][index] for key in last} if is_dict else last[index]
        return {
            "final_obs": final,
            "_final_obs": done.copy(),
            "final_info": {},
            "_final_info": done.copy(),
        }
