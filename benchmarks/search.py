"""The searches: speed, threads, deadlines, cancelling and memory. Needs two idle cores."""

import argparse
import functools
import json
import resource
import subprocess
import sys
import time

from jigo.agents import Budget, make_agent
from jigo.agents.outside.gtp_engine import Engine
from jigo.envs import Go
from turns import HEADING, compare

SEARCHES = ("mcts", "rave", "mcts-value")


def search(spec: str, size: int, budget: Budget | None = None) -> tuple[int, float]:
    """The simulations and the seconds of a search of the empty board."""
    agent = make_agent(spec)
    agent.reset(Go(size), 0)
    started = time.perf_counter()
    simulations = agent.analyse(Go(size).new_state(), budget).simulations
    return simulations, time.perf_counter() - started


def rate(spec: str, size: int) -> float:
    simulations, seconds = search(spec, size)
    return simulations / seconds


def pachi_rate(program: str) -> float:
    engine = Engine([program, "-d0", "--nojoseki", "-t", "=10000", "threads=1"], 120)
    for command in ("boardsize 9", "clear_board", "komi 7.5"):
        engine.ask(command)
    started = time.perf_counter()
    engine.ask("genmove b")
    return 10_000 / (time.perf_counter() - started)


def worst_overrun(name: str, size: int) -> float:
    """Over the first moves of a game, so that reusing a tree is timed too."""
    agent, state, worst = make_agent(name), Go(size).new_state(), 0.0
    agent.reset(state.game, 0)
    for seconds in (0.001, 0.01, 1.5, 0.001, 0.1, 0.3, 0.02, 0.05):
        started = time.perf_counter()
        action = agent.analyse(state, Budget(seconds=seconds)).action
        worst = max(worst, time.perf_counter() - started - seconds)
        state.play(action)
    return worst


def worst_cancel(worker: subprocess.Popen, name: str, size: int) -> float:
    def send(**message: object) -> None:
        print(json.dumps({"requestId": "a", **message}), file=worker.stdin, flush=True)

    delays = []
    for wait in (1.0, 0, 0.01, 0.1, 0.3):
        send(type="choose", game="go", size=size, agent=f"{name}:seconds=100")
        time.sleep(wait)
        started = time.perf_counter()
        send(type="cancel")
        assert json.loads(worker.stdout.readline())["type"] == "result"
        delays.append(time.perf_counter() - started)
    return max(delays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--pachi", metavar="PROGRAM", help="a build of the Go engine Pachi")
    options = parser.parse_args()
    rate_of, turns = functools.partial(functools.partial, rate), options.turns
    print(HEADING)
    if options.pachi:
        compare("`rave` v Pachi, 9x9", rate_of("rave", 9), lambda: pachi_rate(options.pachi), turns)
    for name in SEARCHES:
        sides = (rate_of(f"{name}:seconds=0.5,threads={threads}", 9) for threads in (2, 1))
        compare(f"`{name}`, 9x9: two threads v one", *sides, turns)
    sides = (rate_of(f"mcts:sims={count}", 19) for count in (1_000_000, 100_000))
    compare("`mcts`, 19x19: 1,000,000 simulations v 100,000", *sides, 1)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB\n")

    print("| Search | Worst overrun, ms | Worst answer to a cancel, ms |\n|---|---|---|")
    command, pipe = [sys.executable, "-m", "arena", "worker"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as worker:
        worst_cancel(worker, "mcts", 9)  # it is still starting
        for name in SEARCHES:
            overrun = max(worst_overrun(name, size) for size in (9, 19))
            cancel = max(worst_cancel(worker, name, size) for size in (9, 19))
            print(f"| `{name}` | {1000 * overrun:.1f} | {1000 * cancel:.1f} |", flush=True)
    print("\n| Level | Simulations, 9x9 | 13x13 |\n|---|---|---|")
    for level in ("level4", "level5", "level6"):
        print(f"| `{level}` | {search(level, 9)[0]:,} | {search(level, 13)[0]:,} |")


if __name__ == "__main__":
    main()
