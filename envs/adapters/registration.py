"""The environment ids. Entry points are strings, so nothing loads until it is made."""

import gymnasium
import pettingzoo

from ..catalogue import SHIPPED_GAMES


def register_environments() -> None:
    _register("game", "Game", {})
    for name, shipped in SHIPPED_GAMES.items():
        _register(name.replace("-", "_"), shipped.kind.__name__, {"shipped": name})


def _register(aec_name: str, gymnasium_name: str, options: dict[str, str]) -> None:
    pettingzoo.register(
        "aec", f"jigo/{aec_name}-v0", "jigo.envs.adapters.aec:make_env", kwargs=options
    )
    # No wrappers: they would hide `action_masks`.
    gymnasium.register(
        f"jigo/{gymnasium_name}-v0",
        "jigo.agents.opponents:make_env",
        vector_entry_point="jigo.agents.opponents:make_vector_env",
        order_enforce=False,
        disable_env_checker=True,
        kwargs=options,
    )
