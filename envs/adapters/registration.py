"""The environment ids. Entry points are strings, so nothing loads until it is made."""

import gymnasium
import pettingzoo


def register_environments() -> None:
    pettingzoo.register("aec", "jigo/tictactoe-v0", "jigo.envs.adapters.aec:tictactoe_env")
    pettingzoo.register("aec", "jigo/go-v0", "jigo.envs.adapters.aec:go_env")
    pettingzoo.register("aec", "jigo/game-v0", "jigo.envs.adapters.aec:game_env")
    for name in ("TicTacToe", "Go", "Game"):
        module = f"jigo.agents.opponents:{name.lower()}"
        # No wrappers: they would hide `action_masks`.
        gymnasium.register(
            f"jigo/{name}-v0",
            f"{module}_env",
            vector_entry_point=f"{module}_vector_env",
            order_enforce=False,
            disable_env_checker=True,
        )
