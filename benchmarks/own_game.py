"""A user's game, Connect Four from examples/: beside OpenSpiel's C++ and pgx, and its compiling."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time

import batches
import speed
from examples import EXAMPLES, ConnectFour
from turns import HEADING, compare

FIRST_USES = {
    "A state": "game.new_state()",
    "`Batch`": "from jigo.envs import Batch; Batch(game, 2).step([0, 1])",
    "`mcts`": "from jigo.agents import make_agent; make_agent('mcts').act(game.new_state())",
}
CHECKING = """import time; from jigo.envs import contract, identity
game.new_state(); started = time.perf_counter()
contract.admit(game); identity.identify(game); print(time.perf_counter() - started)"""


def output_of(code: str, cache: str) -> bytes:
    program = f"from connect_four import ConnectFour; game = ConnectFour(); {code}"
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return subprocess.check_output([sys.executable, "-c", program], cwd=EXAMPLES, env=environment)


def seconds_for(code: str, cache: str) -> float:
    """Of a whole process, with its imports."""
    started = time.perf_counter()
    output_of(code, cache)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    print(HEADING)
    sides = speed.jigo_search(ConnectFour()), speed.openspiel_search("connect_four")
    rates = (functools.partial(speed.rate, side, 0.5) for side in sides)
    compare("`mcts` simulations v OpenSpiel's", *rates, turns)
    for size in (256, 4096):
        sides = batches.batch_steps(ConnectFour(), size), batches.pgx_steps("connect_four", size)
        rates = (functools.partial(batches.rate, side, 0.2) for side in sides)
        compare(f"`Batch` steps v pgx's, {size:,} games", *rates, turns)
    print("\n| First use, in a new process | Compiling, seconds | From the cache |\n|---|---|---|")
    for title, code in FIRST_USES.items():
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (seconds_for(code, cache) for _ in range(4))
        print(f"| {title} | {first:.1f} | {sorted(later)[1]:.1f} |", flush=True)
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (float(output_of(CHECKING, cache)) for _ in range(4))
    print(f"| Its check and its hashes alone | {first:.2f} | {sorted(later)[1]:.2f} |")


if __name__ == "__main__":
    main()
