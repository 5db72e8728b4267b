"""The environment ids. Entry points are strings, so nothing loads until it is made."""

import gymnasium
import pettingzoo


def register_environments() -> None:
    pettingzoo.register("aec", "jigo/tictactoe-v0", "jigo.envs.aec:tictactoe_env")
    pettingzoo.register("aec", "jigo/go-v0", "jigo.envs.aec:go_env")
    for name, factory in (("TicTacToe", "tictactoe_env"), ("Go", "go_env")):
        # No wrappers: they would hide `action_masks`.
        gymnasium.register(
            f"jigo/{name}-v0",
            f"jigo.agents.opponents:{factory}",
            order_enforce=False,
            disable_env_checker=True,
        )
