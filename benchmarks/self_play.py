"""Games of self-play a second on one core, with the default net in 8 bits and in float32."""

import argparse
import functools
import tempfile
import time
from pathlib import Path

from jigo.agents import load_net
from jigo.agents.training import Recipe, self_play, train
from jigo.envs import ConnectFour, Hex, Othello
from turns import HEADING, compare


def rate(game: object, net: object) -> float:
    started = time.process_time()
    count = len(list(self_play(game, net, Recipe(games=128))))
    return count / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    print(HEADING)
    for game in (ConnectFour(), Hex(), Othello()):
        with tempfile.TemporaryDirectory() as scratch:
            train(game, out=(folder := Path(scratch, "run")), rounds=4, progress=False)
            nets = [load_net(folder, precision) for precision in ("int8", "float32")]
        compare(f"Self-play, {game}", *(functools.partial(rate, game, one) for one in nets), turns)


if __name__ == "__main__":
    main()
