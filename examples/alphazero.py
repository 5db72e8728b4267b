"""The loop inside `train`, for those who outgrow its keywords. Run it again, and it goes on.

python examples/alphazero.py [ROUNDS [GAMES]]
"""

import sys
from pathlib import Path

import torch
from connect_four import ConnectFour
from torch import nn

from jigo.agents import make_agent
from jigo.agents.training import Learner, Recipe, ReplayBuffer, TrainingRun, self_play
from jigo.arena.evaluation import evaluate

GAME, FOLDER = ConnectFour(), Path("runs/alphazero")
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 30
GAMES = int(sys.argv[2]) if sys.argv[2:] else 128  # in a round
RECIPE = Recipe.alphazero(games=GAMES, simulations=32)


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


def loss(outputs, batch):
    values, logits = outputs
    return {
        "value": nn.functional.mse_loss(values, batch.values),
        "policy": nn.functional.cross_entropy(logits, batch.policies),
    }


def main():
    torch.manual_seed(0)
    where = {"resume" if FOLDER.exists() else "out": FOLDER}
    with TrainingRun(GAME, Net(), recipe=RECIPE, rounds=ROUNDS, **where) as run:
        learner = Learner(run.module, run.recipe, loss)
        buffer = ReplayBuffer(GAME, run.net, run.recipe, run.workers)
        for round in run.rounds(learner, buffer):
            # Other threads play the new games, while this one learns from the earlier ones.
            playing = self_play(GAME, round.player, run.recipe, round.seed, run.workers)
            batches = buffer.batches(round.seed, round.uses)
            losses = learner.learn(batches, round.rate_share, round.seed)
            played = list(playing)
            buffer.add(played)
            length = sum(len(game.moves) for game in played) / len(played)
            run.save_round(played, losses | {"moves a game": length})

    agent = make_agent("mcts-value:sims=50", net=run.net)
    for rival in ("random", "mcts:sims=1000"):
        pair = evaluate(GAME, agent, rival, games=min(GAMES, 100), openings=2)
        print(f"{pair.score:.0f}% of the points against {rival}")


if __name__ == "__main__":
    main()
