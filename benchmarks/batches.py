"""`Batch` and the vector environment, beside pgx on the CPU and OpenSpiel's step loop.

Every step writes observations and masks. Choosing the actions is not timed. The sides take turns,
on one core, apart from the rows for two threads.
"""

import argparse
import functools
import os
import random
import time
import tracemalloc
from collections.abc import Callable

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
CORES = sorted(os.sched_getaffinity(0))
os.sched_setaffinity(0, CORES[-1:])  # before JAX starts its threads

import gymnasium  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402
import pgx  # noqa: E402
import pyspiel  # noqa: E402
from pgx.experimental import auto_reset  # noqa: E402

from jigo.envs import Batch, Go, TicTacToe  # noqa: E402
from turns import HEADING, compare  # noqa: E402

Step = Callable[[], tuple[int, float]]  # the moves made, and the seconds that they took
RNG = np.random.default_rng(0)
GAMES = {
    "Tic-tac-toe": (TicTacToe(), 4096, "tic_tac_toe", "tic_tac_toe"),
    "Go 9x9": (Go(9), 1024, "go_9x9", "go(board_size=9)"),
    "Go 19x19": (Go(19), 256, "go_19x19", "go(board_size=19)"),
}


def choose(masks: np.ndarray) -> np.ndarray:
    return (RNG.integers(1, 256, masks.shape, np.uint8) * masks.astype(np.uint8)).argmax(1)


def timed(call: Callable, *arguments: object) -> tuple[object, float]:
    started = time.perf_counter()
    return call(*arguments), time.perf_counter() - started


def settled(step: Step, steps: int) -> Step:
    """Empty boards are not typical, so the games get under way first."""
    for _ in range(steps):
        step()
    return step


def batch_steps(game: Go | TicTacToe, size: int, threads: int = 1) -> Step:
    batch = Batch(game, size, threads)
    return settled(lambda: (size, timed(batch.step, choose(batch.masks))[1]), batch.masks.shape[1])


def vector_steps(game: Go | TicTacToe, size: int) -> Step:
    rules = {"board_size": game.board_size} if isinstance(game, Go) else {}
    env = gymnasium.make_vec("jigo/Go-v0" if rules else "jigo/TicTacToe-v0", size, **rules)
    env.reset(seed=0)

    def step() -> tuple[int, float]:
        masks, before = env.action_masks(), env.games.to_play.copy()
        seconds = timed(env.step, choose(masks))[1]
        # The turn changes hands once, or twice; a game that restarts begins with Black to move.
        after = env.games.to_play
        return int(np.where(masks.any(1), 2 - (after != before), after).sum()), seconds

    return settled(step, env.single_action_space.n // 2)


def pgx_steps(name: str, size: int) -> Step:
    env = pgx.make(name)
    keys = jax.random.split(jax.random.PRNGKey(0), size)
    advance, states = jax.jit(jax.vmap(auto_reset(env.step, env.init))), jax.vmap(env.init)(keys)

    def step() -> tuple[int, float]:
        nonlocal states
        actions = jax.device_put(choose(np.asarray(states.legal_action_mask)))
        states, seconds = timed(lambda: jax.block_until_ready(advance(states, actions, keys)))
        return size, seconds

    return settled(step, 2)  # its cost does not depend on the position


def openspiel_steps(name: str) -> Step:
    game = pyspiel.load_game(name)

    def step() -> tuple[int, float]:
        state, moves = game.new_initial_state(), []
        while not state.is_terminal():
            moves.append(random.choice(state.legal_actions()))
            state.apply_action(moves[-1])
        started, state = time.perf_counter(), game.new_initial_state()
        for action in moves:
            state.observation_tensor()
            state.legal_actions()
            state.apply_action(action)
        return len(moves), time.perf_counter() - started

    return step


def rate(step: Step, seconds: float) -> float:
    moves = spent = 0.0
    while spent < seconds:
        made, took = step()
        moves, spent = moves + made, spent + took
    return moves / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.2, help="the least time for a turn")
    options = parser.parse_args()

    def race(title: str, *sides: Step) -> None:
        rates = (functools.partial(rate, side, options.seconds) for side in sides)
        compare(title, *rates, options.turns)

    print(HEADING)
    for title, (game, size, pgx_name, openspiel_name) in GAMES.items():
        batch = batch_steps(game, size)
        race(f"{title}: `Batch` v pgx", batch, pgx_steps(pgx_name, size))
        if title == "Go 9x9":  # pgx is at its best with a batch that fits the cache
            small = batch_steps(game, 128), pgx_steps(pgx_name, 128)
            race(f"{title}, 128 games: `Batch` v pgx", *small)
        race(f"{title}: `Batch` v OpenSpiel", batch, openspiel_steps(openspiel_name))
        race(f"{title}: vector environment v `Batch`", vector_steps(game, size), batch)
    sides = (steps(TicTacToe(), 32_768) for steps in (vector_steps, batch_steps))
    race("Tic-tac-toe, 32,768 games: vector environment v `Batch`", *sides)
    tracemalloc.start()
    large = batch_steps(Go(9), 10_000)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    race("Go 9x9: 10,000 games v 1,000", large, batch_steps(Go(9), 1000))
    race("Go 9x9: 30,000 games v 10,000", batch_steps(Go(9), 30_000), large)
    os.sched_setaffinity(0, CORES)
    for title, size in (("Tic-tac-toe", 262_144), ("Go 9x9", 4096), ("Go 19x19", 1024)):
        sides = (batch_steps(GAMES[title][0], size, threads) for threads in (2, 1))
        race(f"{title}, {size:,} games: two threads v one", *sides)
    print(f"\n10,000 games of 9x9 take {megabytes:.0f} MB at their peak.")


if __name__ == "__main__":
    main()
