"""A paper's figure: two ways to train PPO on 9x9 Go, three seeds each, Elo against steps.

It needs torch and pandas, and writes two_methods.png and two_methods.csv.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import gymnasium
import pandas as pd
import torch
from matplotlib.figure import Figure
from ppo import ENTROPY, GAMES, LEARNING_RATE, STEPS, Net, as_player, collect, improve

from jigo.arena.evaluation import compare, rate
from jigo.envs import Go

SEEDS = (0, 1, 2)


def self_play(net: Net, progress: float) -> object:
    return as_player(net)


def curriculum(net: Net, progress: float) -> object:
    return {"random": 1 - progress, "level1": 0.5, "level2": progress}


METHODS = {"self-play": self_play, "curriculum": curriculum}


def train(method: str, seed: int, options: argparse.Namespace) -> dict:
    """One run. Returns its ratings by step."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env = gymnasium.make_vec(
        "jigo/Go-v0", GAMES, board_size=9, observation="channels_first", autoreset_mode="SameStep"
    )
    net = Net(*env.single_observation_space.shape[:2], env.single_action_space.n)
    optimiser = torch.optim.Adam(net.parameters(), LEARNING_RATE)
    (boards, _), ratings = env.reset(seed=seed), {}
    for checkpoint in range(options.checkpoints):
        env.set_opponent(METHODS[method](net, checkpoint / options.checkpoints), wait=True)
        for _ in range(options.updates):
            rollout, boards = collect(env, net, boards)
            improve(net, optimiser, rollout, ENTROPY["go"])
        step = (checkpoint + 1) * options.updates * GAMES * STEPS
        ratings[step] = rate(Go(9), as_player(net), games=options.games, seed=seed)
        print(f"{method}, seed {seed}, {step:,} steps: {ratings[step].text}", flush=True)
    return ratings


def draw(table: pd.DataFrame, path: object, **labels: str) -> None:
    """A line for each method's mean, in a band from its lowest seed to its highest."""
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for method, rows in table.groupby("method"):
        elo = rows.groupby("step")["elo"].agg(["mean", "min", "max"])
        axes.plot(elo.index, elo["mean"], marker="o", label=method)
        axes.fill_between(elo.index, elo["min"], elo["max"], alpha=0.2)
    axes.set(**labels)
    axes.legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare two methods on the scale go9-1")
    parser.add_argument("--checkpoints", type=int, default=4)
    parser.add_argument("--updates", type=int, default=8, help="between two checkpoints")
    parser.add_argument("--games", type=int, default=200, help="for each rating")
    options = parser.parse_args()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        started = {
            (method, seed): pool.submit(train, method, seed, options)
            for method in METHODS
            for seed in SEEDS
        }
    runs = {key: run.result() for key, run in started.items()}
    table = pd.concat(
        rating.to_pandas().assign(method=method, seed=seed, step=step)
        for (method, seed), ratings in runs.items()
        for step, rating in ratings.items()
    )
    table.to_csv("two_methods.csv", index=False)
    draw(table, "two_methods.png", xlabel="Environment steps", ylabel="Elo on go9-1")
    last = table["step"].max()
    print(compare({method: [runs[method, seed][last] for seed in SEEDS] for method in METHODS}))


if __name__ == "__main__":
    main()
