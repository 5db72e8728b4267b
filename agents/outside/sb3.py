"""The `sb3` agent: a checkpoint of Stable-Baselines3 or sb3-contrib."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.game import observation_dict
from ...envs.support.checks import true_or_false
from ..nets.weight_files import check_size
from ..users.loading import blamed_on
from .policies import PolicyAgent

MAX_BYTES = 1024 * 2**20


class Sb3Agent(PolicyAgent):
    """`vecnormalize` names a file from `VecNormalize.save`. Both are pickles, which run code.

    `norm_obs` is False if `VecNormalize` scaled only the rewards, so that no such file is needed.
    """

    def __init__(
        self,
        path: str,
        deterministic: bool = True,
        vecnormalize: str | None = None,
        observation: str | None = None,
        norm_obs: bool = True,
    ) -> None:
        super().__init__(deterministic, observation)
        if not true_or_false("norm_obs", norm_obs) and vecnormalize is not None:
            raise ValueError("give either vecnormalize or norm_obs=false")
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
            self._policy = _new_policy(data)
            self._policy.load_state_dict(weights["policy"])
        _check_can_play(self._policy)
        self._policy.set_training_mode(False)
        self._policy.requires_grad_(False)
        self._statistics = None
        if vecnormalize is not None:
            space = self._policy.observation_space
            self._statistics = _load_statistics(Path(vecnormalize).expanduser(), space)
        elif norm_obs and _may_have_seen_normalised_observations(data):
            advice = "name the file from VecNormalize.save with vecnormalize=FILE"
            other = "or give norm_obs=false if only the rewards were scaled"
            raise ValueError(f"{file} was trained under VecNormalize: {advice}, {other}")

    def _outputs(self, state: State, layout: str) -> list[Array]:
        policy, seen = self._policy, self._observe(state, layout)
        if self._statistics is not None:
            seen = self._statistics.normalize_obs(seen)
        batch = policy.obs_to_tensor(seen)[0]
        if hasattr(policy, "q_net"):  # DQN
            scores = policy.q_net(batch)
        elif hasattr(policy, "quantile_net"):  # QRDQN
            scores = policy.quantile_net(batch).mean(dim=1)
        elif hasattr(policy, "get_distribution"):
            scores = policy.get_distribution(batch).distribution.logits
        else:  # ARS
            scores = policy.action_net(policy.extract_features(batch, policy.features_extractor))
        return [scores.numpy()]

    def _observe(self, state: State, layout: str) -> Any:
        seen, space = dict(observation_dict(state, state.to_play)), self._policy.observation_space
        if isinstance(space, spaces.Dict):
            if "observation" in space.spaces:
                shape = space["observation"].shape or ()
                seen["observation"] = self._laid_out(state, shape, layout)
            return {key: seen[key] for key in space.spaces}
        # Gymnasium's FlattenObservation joins the dictionary's arrays in the order of their keys.
        joined = np.concatenate([seen[key].ravel() for key in sorted(seen)])
        return joined if joined.shape == space.shape else self._laid_out(state, space.shape, layout)


def _new_policy(data: dict[str, Any]) -> Any:
    # ARS has no optimiser, so its policies take no schedule.
    schedule = [] if "n_delta" in data else [lambda _: 0.0]
    arguments = data["observation_space"], data["action_space"], *schedule
    return data["policy_class"](*arguments, **data["policy_kwargs"])


def _check_can_play(policy: Any) -> None:
    space = policy.observation_space
    if not isinstance(policy.action_space, spaces.Discrete):
        raise ValueError(f"its actions are {policy.action_space}, and a game's are Discrete")
    if not isinstance(space, spaces.Box | spaces.Dict):
        raise ValueError(f"its observations are {space}, and a game's are a Box or a Dict")
    if isinstance(space, spaces.Dict) and set(space.keys()) - {"observation", "action_mask"}:
        offered = "a game has only 'observation' and 'action_mask'"
        raise ValueError(f"it observes {list(space.keys())}, and {offered}")
    advice = "write a class with reset and act that calls its predict"
    if hasattr(policy, "lstm_actor"):
        raise ValueError(f"a RecurrentPPO model needs a memory of the game: {advice}")
    heads = ("q_net", "quantile_net", "get_distribution", "action_net")
    if not any(hasattr(policy, head) for head in heads):
        raise ValueError(f"its {type(policy).__name__} gives no scores for actions: {advice}")


def _load_statistics(file: Path, space: Any) -> Any:
    from stable_baselines3.common.vec_env import VecNormalize

    check_size(file, MAX_BYTES)
    with blamed_on(f"loading {file}"):
        statistics = pickle.loads(file.read_bytes())  # VecNormalize.load wants an environment
    if not isinstance(statistics, VecNormalize):
        raise ValueError(f"{file} was not written by VecNormalize.save")
    found, wanted = _shapes(statistics.observation_space), _shapes(space)
    if found != wanted:
        raise ValueError(f"{file} is for other observations: {found}, and not {wanted}")
    return statistics


def _shapes(space: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.spaces.items()}
    return space.shape


def _may_have_seen_normalised_observations(data: dict[str, Any]) -> bool:
    """SB3 keeps the original only under `VecNormalize`, and that gives no whole numbers."""
    if data.get("_last_original_obs") is None:
        return False
    last = data.get("_last_obs")  # None in a model that was loaded, and saved again
    parts = last.values() if isinstance(last, dict) else [last]
    return any(part is None or (part % 1).any() for part in parts)
