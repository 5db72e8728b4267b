"""One whole ablation: Connect Four with and without random openings, three seeds each.

It needs the train extra and pandas, and writes into runs/ablation. Run it again, and it goes on.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
from two_methods import draw

from jigo.agents.training import Recipe, train
from jigo.arena.evaluation import compare, rate
from jigo.envs import ConnectFour

GAME, FOLDER, SEEDS = ConnectFour(), Path("runs/ablation"), (0, 1, 2)
RECIPES = {"random openings": Recipe(), "from the start": Recipe(random_openings=0.0)}


def learning_curve(method: str, seed: int, options: argparse.Namespace) -> object:
    folder, rounds = FOLDER / f"{method} {seed}", options.rounds
    settings = {"rounds": rounds, "keep_every": max(rounds // 4, 1), "jobs": 1, "progress": False}
    settings["resume" if folder.exists() else "out"] = folder
    train(GAME, recipe=RECIPES[method], seed=seed, **settings)
    return rate(GAME, folder, options.games, seed, progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=32)
    parser.add_argument("--games", type=int, default=400, help="for each rating")
    options = parser.parse_args()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        started = {
            method: [pool.submit(learning_curve, method, seed, options) for seed in SEEDS]
            for method in RECIPES
        }
    curves = {method: [run.result() for run in runs] for method, runs in started.items()}
    table = pd.concat(
        curve.to_pandas().assign(method=method) for method in curves for curve in curves[method]
    )
    draw(table, FOLDER / "curves.png", xlabel="Games of self-play", ylabel="Elo on connect4-1")
    print(compare(curves))


if __name__ == "__main__":
    main()
