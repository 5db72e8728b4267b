"""`mcts` on OpenSpiel's games, beside OpenSpiel's own search, in simulations a CPU second."""

import argparse
import functools

import speed
from jigo.envs import OpenSpielGame
from turns import HEADING, compare

NAMES = (
    "chess",
    "othello",
    "hex",
    "breakthrough",
    "breakthrough(rows=6,columns=6)",
    "clobber",
    "connect_four",
    "tic_tac_toe",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    print(HEADING)
    for name in NAMES:
        sides = speed.jigo_search(OpenSpielGame(name)), speed.openspiel_search(name)
        compare(f"`{name}`", *(functools.partial(speed.rate, side, 0.2) for side in sides), turns)


if __name__ == "__main__":
    main()
