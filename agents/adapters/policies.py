"""Trained policies as agents: `sb3` for Stable-Baselines3 checkpoints, and `onnx`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.checks import true_or_false
from ...envs.game import observation_dict
from ...envs.structs import Array
from ..agent import check_not_over
from ..nets.onnx_net import OnnxModel
from ..nets.views import observation_views
from ..user_agents import blamed_on
from ..weight_files import check_size

MAX_BYTES = 1024 * 2**20


class PolicyAgent(ABC):
    """Plays the legal move with the highest output, or draws one from their softmax."""

    def __init__(self, deterministic: bool) -> None:
        self._deterministic = true_or_false("deterministic", deterministic)
        self._rng = np.random.default_rng(0)

    @abstractmethod
    def _scores(self, state: State) -> list[Array]:
        """The model's outputs for a batch of this one position."""

    def reset(self, game: Game, seed: int = 0) -> None:
        self.act(game.new_state())
        self._rng = np.random.default_rng(seed)

    def act(self, state: State) -> int:
        check_not_over(state)
        mask, outputs = np.asarray(state.legal_mask(), np.bool_), self._scores(state)
        scores = next((output.ravel() for output in outputs if output.size == len(mask)), None)
        if scores is None:
            shapes = ", ".join(str(output.shape) for output in outputs)
            raise ValueError(f"it gives {shapes}, and not a score for each of {len(mask)} actions")
        if np.isnan(scores[mask]).any():
            raise ValueError("it gives NaN")
        legal = np.flatnonzero(mask)
        noise = 0 if self._deterministic else self._rng.gumbel(size=len(legal))
        return int(legal[(scores[legal] + noise).argmax()])


class OnnxAgent(PolicyAgent):
    """The model takes a batch of observations, and may take their masks as a second input."""

    def __init__(self, path: str, deterministic: bool = True) -> None:
        super().__init__(deterministic)
        self._model = OnnxModel(Path(path).expanduser(), most_inputs=2)

    def _scores(self, state: State) -> list[Array]:
        shapes = [tuple(one.shape[1:]) for one in self._model.inputs]
        mask = np.asarray(state.legal_mask())
        batches = [
            mask if len(shapes) == 2 and shape == mask.shape else _laid_out(state, shape)
            for shape in shapes
        ]
        return self._model(*(batch[None] for batch in batches))


class Sb3Agent(PolicyAgent):
    """PPO, A2C, DQN or MaskablePPO. Loading a checkpoint runs code in it, as SB3 uses pickles."""

    def __init__(self, path: str, deterministic: bool = True) -> None:
        super().__init__(deterministic)
        file = Path(path).expanduser()
        file = file if file.exists() else Path(f"{file}.zip")  # SB3 adds it when saving
        check_size(file, MAX_BYTES)
        try:
            from stable_baselines3.common.save_util import load_from_zip_file
        except ImportError:
            raise ValueError("it needs SB3: pip install sb3-contrib") from None
        with blamed_on(f"loading {file}"):
            data: Any
            data, weights, _ = load_from_zip_file(file, device="cpu")
            spaces, options = (
                (data["observation_space"], data["action_space"]),
                data["policy_kwargs"],
            )
            self._policy = data["policy_class"](*spaces, lambda _: 0.0, **options)
            self._policy.load_state_dict(weights["policy"])
        self._policy.set_training_mode(False)
        self._policy.requires_grad_(False)

    def _scores(self, state: State) -> list[Array]:
        policy, seen = self._policy, dict(observation_dict(state, state.to_play))
        space = policy.observation_space
        if hasattr(space, "spaces"):
            seen["observation"] = _laid_out(state, space["observation"].shape)
            batch = policy.obs_to_tensor({key: seen[key] for key in space.spaces})[0]
        else:
            batch = policy.obs_to_tensor(_laid_out(state, space.shape))[0]
        if hasattr(policy, "q_net"):
            return [policy.q_net(batch).numpy()]
        return [policy.get_distribution(batch).distribution.logits.numpy()]


def _laid_out(state: State, shape: tuple[Any, ...]) -> Array:
    """The observation as it is, channels first or flat: whichever has `shape`."""
    views = observation_views(state)
    for view in views:
        sizes = zip(shape, view.shape, strict=False)
        if len(shape) == len(view.shape) and all(a == b or type(a) is not int for a, b in sizes):
            return view.planes(state)
    offered = " or ".join(str(view.shape) for view in views)
    raise ValueError(f"it takes observations of shape {shape}, and this game's are {offered}")
