"""RLlib's PPO in self-play on the AEC environment, with one masked policy for both seats."""

import os

import pettingzoo
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

from jigo.arena.tournament import run_tournament  # any import from Jigo registers its ids


class Masked(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        layers = torch.nn.Linear(18, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10)
        self.net = torch.nn.Sequential(torch.nn.Flatten(), *layers)  # nine logits and the value

    def _forward(self, batch: dict, **_: object) -> dict:
        seen = batch[Columns.OBS]
        logits = self.net(seen["observation"].float())[:, :9]
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict, embeddings: object = None) -> torch.Tensor:
        return self.net(batch[Columns.OBS]["observation"].float())[:, 9]


def make_env(_: dict) -> PettingZooEnv:
    return PettingZooEnv(pettingzoo.make("aec", "jigo/tictactoe-v0"))


os.environ |= {"RAY_USAGE_STATS_ENABLED": "0"}
ray.init(num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
register_env("tictactoe", make_env)
algorithm = (
    PPOConfig()
    .environment("tictactoe")
    .env_runners(num_env_runners=0, batch_mode="complete_episodes")
    .multi_agent(policies={"both"}, policy_mapping_fn=lambda *_, **__: "both")
    .rl_module(rl_module_spec=RLModuleSpec(Masked))
    .training(lr=5e-3, train_batch_size=1000, minibatch_size=250, num_epochs=4)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(12):
    algorithm.train()
net = algorithm.get_module("both").net
ray.shutdown()


def play(seen: dict) -> int:
    logits = net(torch.from_numpy(seen["observation"])[None].float())[0, :9]
    return int(logits.masked_fill(torch.from_numpy(seen["action_mask"]) == 0, -torch.inf).argmax())


print(run_tournament(agents={"random": "random", "rllib": play}, games=400))
