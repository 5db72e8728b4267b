"""AlphaZero in one page, for those who want to change the algorithm.

python examples/alphazero.py [ROUNDS [GAMES]]
"""

import sys
from collections import deque

import numpy as np
import torch
from connect_four import ConnectFour
from torch import nn

from jigo.agents import BatchSearch, make_agent
from jigo.arena.evaluation import evaluate
from jigo.envs import Batch

GAME = ConnectFour()
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 30
GAMES = int(sys.argv[2]) if sys.argv[2:] else 128  # in step
MOVES_A_ROUND, SIMULATIONS, BATCH, USES = 24, 32, 128, 4


class Net(nn.Module):
    def __init__(self, width=32):
        super().__init__()
        layers = []
        for inputs in (2, width, width):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
        features = width * GAME.rows * GAME.columns
        self.body = nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, 64), nn.ReLU())
        self.value, self.policy = nn.Linear(64, 1), nn.Linear(64, GAME.columns)

    def forward(self, boards):
        features = self.body(boards)
        return self.value(features)[:, 0].tanh(), self.policy(features)


def self_play(batch, search, unfinished, buffer):
    """A position joins the buffer when its game ends, with the result for its own mover."""
    for _ in range(MOVES_A_ROUND):
        found = search.run()
        boards, movers = batch.observations.transpose(0, 3, 1, 2).copy(), batch.to_play.copy()
        for game, *position in zip(unfinished, boards, found.policies, movers, strict=True):
            game.append(position)
        rewards = batch.step(found.actions)  # for the player who has just moved
        for index in np.flatnonzero(batch.done):
            for board, policy, mover in unfinished[index]:
                buffer.append(
                    (board, policy, rewards[index] * (1 if mover == movers[index] else -1))
                )
            unfinished[index].clear()


def learn(net, optimiser, buffer, random):
    columns = [torch.from_numpy(np.array(one, np.float32)) for one in zip(*buffer, strict=True)]
    for _ in range(USES * MOVES_A_ROUND * GAMES // BATCH):
        rows = random.integers(len(buffer), size=BATCH)
        boards, policies, results = (column[rows] for column in columns)
        if random.random() < 0.5:  # the game's one symmetry
            boards, policies = boards.flip(3), policies.flip(1)
        values, logits = net(boards)
        loss = (values - results).square().mean() + nn.functional.cross_entropy(logits, policies)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return loss.item()


def main():
    torch.manual_seed(0)
    net, batch, random = Net(), Batch(GAME, GAMES), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(net.parameters(), 2e-3)
    search = BatchSearch(batch, net, SIMULATIONS, observation="channels_first", seed=0)
    unfinished, buffer = [[] for _ in range(GAMES)], deque(maxlen=8 * MOVES_A_ROUND * GAMES)
    for number in range(1, ROUNDS + 1):
        self_play(batch, search, unfinished, buffer)
        if buffer:
            print(f"Round {number}: loss {learn(net, optimiser, buffer, random):.3f}", flush=True)
    agent = make_agent("mcts-value:sims=50,observation=channels_first", net=net)
    for rival in ("random", "mcts:sims=1000"):
        pair = evaluate(GAME, agent, rival, games=min(GAMES, 100), openings=2)
        print(f"{pair.score:.0f}% of the points against {rival}")


if __name__ == "__main__":
    main()
