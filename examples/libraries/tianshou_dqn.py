"""Tianshou's DQN against a random player, on the AEC environment."""

import logging

import numpy as np
import pettingzoo
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from jigo.arena.tournament import run_tournament  # any import from Jigo registers its ids


def make_env() -> PettingZooEnv:
    # Tianshou takes the final info's text for NaNs.
    return PettingZooEnv(pettingzoo.make("aec", "jigo/tictactoe-v0", empty_infos=True))


logging.getLogger("tianshou").setLevel(logging.ERROR)  # it remarks on two rewards at every step
torch.manual_seed(0)
np.random.seed(0)  # Tianshou explores with NumPy's global generator
env, net = make_env(), Net(state_shape=(3, 3, 2), action_shape=9, hidden_sizes=[128, 128])
env.action_space.seed(0)
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.1)
learner = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    n_step_return_horizon=3,
    gamma=0.9,
    target_update_freq=100,
)
players = MultiAgentOffPolicyAlgorithm(
    algorithms=[learner, RandomPlayer(env.action_space)], env=env
)
collector = Collector(
    players, DummyVectorEnv([make_env] * 8), VectorReplayBuffer(20_000, 8), exploration_noise=True
)
players.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=12_000,
        collection_step_num_env_steps=64,
        update_step_num_gradient_steps_per_sample=0.1,
        batch_size=128,
        show_progress=False,
    )
)


def play(seen: dict) -> int:
    values = net(seen["observation"][None])[0][0]
    return int(values.masked_fill(torch.from_numpy(seen["action_mask"]) == 0, -torch.inf).argmax())


print(run_tournament(agents={"random": "random", "tianshou": play}, games=400))
