"""PPO with self-play on the vector environment, in one file. Needs torch.

python examples/ppo.py                                   # tic-tac-toe
python examples/ppo.py --game go --size 7 --minutes 7
"""

import argparse
import copy
import time

import gymnasium
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from jigo.agents import BatchedPolicy
from jigo.arena.tournament import run_tournament  # any import from Jigo registers its ids

GAMES, STEPS = 256, 16  # a rollout
EPOCHS, MINIBATCH = 2, 512
LEARNING_RATE, CLIP, LAMBDA = 2e-3, 0.2, 0.9
ENTROPY = {"tictactoe": 0.15, "go": 0.02}  # tic-tac-toe's self-play soon repeats itself
SNAPSHOT_EVERY, SNAPSHOTS = 10, 2


class Net(nn.Module):
    def __init__(self, planes: int, size: int, actions: int, width: int = 32) -> None:
        super().__init__()
        self.stem = nn.Conv2d(planes, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(3))
        self.points = nn.Conv2d(width, 1, 1)
        self.overall = nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 2))
        self.has_pass = actions > size * size

    def forward(
        self, boards: torch.Tensor, masks: torch.Tensor
    ) -> tuple[Categorical, torch.Tensor]:
        features = self.stem(boards.contiguous(memory_format=torch.channels_last)).relu()
        for layer in self.layers:
            features = features + layer(features).relu()
        value, passing = self.overall(features.mean((2, 3))).unbind(1)
        logits = self.points(features).flatten(1)
        if self.has_pass:
            logits = torch.cat([logits, passing[:, None]], 1)
        return Categorical(logits=logits.masked_fill(~masks, -1e9), validate_args=False), value


def as_player(net: Net, greedy: bool = False) -> BatchedPolicy:
    def choose(boards: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            policy, _ = net(torch.from_numpy(boards), torch.from_numpy(masks))
        return (policy.mode if greedy else policy.sample()).numpy()

    return BatchedPolicy(choose, observation="channels_first")


@torch.no_grad()
def collect(env: gymnasium.vector.VectorEnv, net: Net, boards: np.ndarray) -> tuple:
    """A rollout with its advantages and returns, flattened, and the boards that follow it."""
    steps = []
    for _ in range(STEPS):
        seen = torch.from_numpy(boards), torch.from_numpy(env.action_masks())
        policy, values = net(*seen)
        actions = policy.sample()
        boards, rewards, ended, _, _ = env.step(actions.numpy())
        outcome = torch.from_numpy(rewards), torch.from_numpy(~ended)
        steps.append((*seen, actions, policy.log_prob(actions), values, *outcome))
    *columns, values, rewards, goes_on = map(torch.stack, zip(*steps, strict=True))
    later_value = net(torch.from_numpy(boards), torch.from_numpy(env.action_masks()))[1]
    advantages, later = torch.zeros_like(values), 0
    for step in reversed(range(STEPS)):
        later = rewards[step] + goes_on[step] * (later_value + LAMBDA * later) - values[step]
        advantages[step], later_value = later, values[step]
    return [column.flatten(0, 1) for column in (*columns, advantages, advantages + values)], boards


def improve(net: Net, optimiser: torch.optim.Optimizer, rollout: list, entropy: float) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(GAMES * STEPS).split(MINIBATCH):
            boards, masks, actions, before, advantages, returns = (part[rows] for part in rollout)
            policy, values = net(boards, masks)
            ratios = (policy.log_prob(actions) - before).exp()
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
            loss = (values - returns).square() - gain - entropy * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(net.parameters(), 1.0)
            optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description="PPO with self-play")
    parser.add_argument("--game", choices=["tictactoe", "go"], default="tictactoe")
    parser.add_argument("--size", type=int, default=7)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--games", type=int, default=400, help="against each opponent at the end")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.manual_seed(options.seed)

    is_go = options.game == "go"
    env = gymnasium.make_vec(
        "jigo/Go-v0" if is_go else "jigo/TicTacToe-v0",
        GAMES,
        observation="channels_first",
        autoreset_mode="SameStep",
        **({"board_size": options.size} if is_go else {}),
    )
    net = Net(*env.single_observation_space.shape[:2], env.single_action_space.n)
    optimiser = torch.optim.Adam(net.parameters(), LEARNING_RATE)
    boards, _ = env.reset(seed=options.seed)
    snapshots, updates, started = [], 0, time.monotonic()
    while (progress := (time.monotonic() - started) / (60 * options.minutes)) < 1:
        if updates % SNAPSHOT_EVERY == 0:
            # Mostly itself as it learns. Its past selves keep it from going round in circles.
            snapshots = [*snapshots, as_player(copy.deepcopy(net))][-SNAPSHOTS:]
            env.set_opponent([as_player(net), as_player(net), *snapshots, "random"])
            print(f"{progress:4.0%}: {updates * GAMES * STEPS:,} moves", flush=True)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        rollout, boards = collect(env, net, boards)
        improve(net, optimiser, rollout, ENTROPY[options.game])
        updates += 1

    rivals = ["level1", "level2", "level3"] if is_go else ["random", "minimax"]
    agents = {"ppo": as_player(net, greedy=True), **{rival: rival for rival in rivals}}
    print(run_tournament(env.game, agents, games=options.games, gauntlet=True, anchor=rivals[0]))


if __name__ == "__main__":
    main()
