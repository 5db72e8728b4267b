"""sb3-contrib's MaskablePPO on tic-tac-toe, with no wrapper. Needs sb3-contrib.

python examples/maskable_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from jigo.arena.tournament import run_tournament

if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 60_000
    # With "jigo.envs:" in front, each process imports the package that registers the id.
    env = make_vec_env(
        "jigo.envs:jigo/TicTacToe-v0",
        n_envs=2,
        seed=0,
        env_kwargs={"opponent": ["random", "minimax"]},
        vec_env_cls=SubprocVecEnv,
    )
    model = MaskablePPO("MultiInputPolicy", env, 2e-3, n_steps=512, batch_size=256, ent_coef=0.02)
    model.learn(steps).save("tictactoe_ppo.zip")
    env.close()

    agents = ["sb3:path=tictactoe_ppo.zip,name=ppo", "random", "minimax"]
    print(run_tournament(agents=agents, gauntlet=True, anchor="random"))
