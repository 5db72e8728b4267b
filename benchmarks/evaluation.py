"""What testing a policy costs: `evaluate` beside a tournament of the same games, and `rate`."""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from jigo.agents import BatchedPolicy
from jigo.arena.evaluation import evaluate, rate
from jigo.arena.tournament import run_tournament
from jigo.envs import Go
from turns import HEADING, compare

GAMES = 400
RANDOM = np.random.default_rng(0)


def random_moves(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return (RANDOM.random(masks.shape) * masks).argmax(1)


def by_evaluate() -> None:
    evaluate(Go(9), BatchedPolicy(random_moves), "level2", games=GAMES)


def by_tournament() -> None:
    agents = {"policy": BatchedPolicy(random_moves), "level2": "level2"}
    with tempfile.TemporaryDirectory() as out:
        run_tournament(Go(9), agents, games=GAMES, jobs=1, out=out, progress=False)


def by_rate() -> None:
    rate(Go(9), BatchedPolicy(random_moves), games=GAMES)


def games_a_second(play: Callable[[], Any]) -> float:
    started = time.perf_counter()
    play()
    return GAMES / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    for play in (by_evaluate, by_tournament, by_rate):
        play()  # loads the kernels
    tournament = functools.partial(games_a_second, by_tournament)
    print(HEADING)
    for name, play in (("evaluate", by_evaluate), ("rate", by_rate)):
        ours = functools.partial(games_a_second, play)
        compare(f"`{name}` v a tournament", ours, tournament, turns)


if __name__ == "__main__":
    main()
