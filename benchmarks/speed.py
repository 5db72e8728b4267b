"""Jigo beside PettingZoo and OpenSpiel, in work per CPU second on one core."""

import argparse
import functools
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import pettingzoo
import pyspiel

from jigo.agents import make_agent
from jigo.envs import Game, Go, TicTacToe
from turns import HEADING, compare

SIMULATIONS = 1000
EXPLORATION = 1.4

Work = Callable[[], int]  # does a piece of work, and says how many steps or simulations that was


def aec_game(env_id: str, sample_from_space: bool, **options: Any) -> Work:
    """One game of the usual loop: `agent_iter`, `last`, a random legal move and `step`."""
    env = pettingzoo.make("aec", env_id, **options)
    rng = random.Random(0)

    def play() -> int:
        env.reset()
        moves = 0
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            mask = observation["action_mask"]
            if sample_from_space:
                env.step(env.action_space(agent).sample(mask))
            else:
                legal = mask.nonzero()[0]
                env.step(legal[rng.randrange(len(legal))])
            moves += 1
        return moves

    return play


def jigo_search(game: Game) -> Work:
    agent: Any = make_agent(f"mcts:sims={SIMULATIONS},c={EXPLORATION}")
    agent.reset(game, 0)
    return lambda: agent.analyse(game.new_state()).simulations


def openspiel_search(name: str) -> Work:
    game = pyspiel.load_game(name)
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    bot = pyspiel.MCTSBot(
        game, evaluator, EXPLORATION, SIMULATIONS, 1000, solve=False, seed=0, verbose=False
    )
    return lambda: bot.mcts_search(game.new_initial_state()).explore_count


def comparisons() -> Iterator[tuple[str, Work, Work]]:
    envs = [("tic-tac-toe", "jigo/tictactoe-v0", "classic/tictactoe-v3", {})]
    envs += [(f"Go {n}x{n}", "jigo/go-v0", "classic/go-v6", {"board_size": n}) for n in (9, 19)]
    for title, from_space in (("AEC moves", False), ("AEC with space.sample", True)):
        for name, ours, peer, options in envs:
            yield (
                f"{title}, {name}",
                aec_game(ours, from_space, **options),
                aec_game(peer, from_space, **options),
            )
    yield "Simulations, tic-tac-toe", jigo_search(TicTacToe()), openspiel_search("tic_tac_toe")
    for n in (9, 19):
        yield (
            f"Simulations, Go {n}x{n}",
            jigo_search(Go(n)),
            openspiel_search(f"go(board_size={n})"),
        )


def rate(work: Work, seconds: float) -> float:
    started, done = time.process_time(), 0
    while (spent := time.process_time() - started) < seconds:
        done += work()
    return done / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.5, help="the least time for a turn")
    options = parser.parse_args()
    print(HEADING)
    for title, *sides in comparisons():
        for work in sides:
            work()  # compile and warm up
        rates = (functools.partial(rate, work, options.seconds) for work in sides)
        compare(title, *rates, options.turns)


if __name__ == "__main__":
    main()
