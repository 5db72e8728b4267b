"""Connect Four, Hex and Othello beside OpenSpiel's search, and beside pgx's and EnvPool's steps.

All run on one core. In pgx and EnvPool, Hex has the swap rule. EnvPool writes an observation for
each player, where the others write only the mover's.
"""

import argparse
import functools

import envpool

import batches
import speed
from jigo.envs import ConnectFour, Hex, Othello
from turns import HEADING, compare

# Each game's name in OpenSpiel, pgx and EnvPool.
GAMES = {
    ConnectFour(): ("connect_four", "connect_four", "ConnectFour-v1"),
    Hex(11): ("hex(board_size=11)", "hex", "Hex-v1"),
    Othello(): ("othello", "othello", "Othello-v1"),
}


def envpool_steps(name: str, size: int) -> batches.Step:
    """A step that only restarts a finished game is counted as a move, which favours EnvPool."""
    env = envpool.make(name, env_type="gymnasium", num_envs=size, num_threads=1, seed=0)
    info = env.reset()[1]

    def step() -> tuple[int, float]:
        nonlocal info
        (*_, info), seconds = batches.timed(env.step, batches.choose(info["legal_action_mask"]))
        return size, seconds

    return batches.settled(step, env.action_space.n)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    print(HEADING)
    for game, (openspiel_name, pgx_name, envpool_name) in GAMES.items():
        searches = speed.jigo_search(game), speed.openspiel_search(openspiel_name)
        rates = (functools.partial(speed.rate, side, 0.5) for side in searches)
        compare(f"{game}: `mcts` simulations v OpenSpiel's", *rates, turns)
        for size in (256, 4096):
            ours = batches.batch_steps(game, size)
            for peer, theirs in (
                ("pgx", batches.pgx_steps(pgx_name, size)),
                ("EnvPool", envpool_steps(envpool_name, size)),
            ):
                rates = (functools.partial(batches.rate, side, 0.2) for side in (ours, theirs))
                compare(f"{game}, {size:,} games: `Batch` steps v {peer}'s", *rates, turns)


if __name__ == "__main__":
    main()
