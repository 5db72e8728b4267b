"""The arena: games a second, two referees, and a million games. Needs two idle cores."""

import argparse
import contextlib
import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time

import psutil

from speed import aec_game
from turns import HEADING, compare

RANDOM = "--agents random random --jobs 1 --games"
SEARCH_GAMES = 100
SEARCHES = f"--game go --agents mcts:sims=1000 mcts:sims=1001 --games {SEARCH_GAMES} --jobs"
RUNS = itertools.count()


def arena(arguments: str) -> tuple[float, float]:
    """The command's seconds, and the peak megabytes of all its processes together."""
    started, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
    command = [sys.executable, "-m", "arena", *arguments.split()]
    process = psutil.Popen(command, stdout=quiet, stderr=quiet)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.5)  # looking more often would take time from the run
    if process.returncode:
        raise SystemExit(f"python -m arena {arguments} failed")
    return time.perf_counter() - started, peak / 1e6


def games_a_second(arguments: str, games: int) -> float:
    return games / arena(f"{arguments} --out run{next(RUNS)}")[0]


def compare_referees(turns: int) -> None:
    """Start-up is timed as the same command with next to nothing to play."""
    seconds = {2: [], 1: []}
    for _, jobs in itertools.product(range(turns), seconds):
        runs = (
            f"{SEARCHES} {jobs}",
            f"{SEARCHES} {jobs} --games 2 --agents mcts:sims=1 mcts:sims=2",
        )
        seconds[jobs].append([arena(run)[0] for run in runs])
    for title, weight in (("whole command", 0), ("less start-up", 1)):
        rates = [
            iter([SEARCH_GAMES / (whole - weight * start) for whole, start in times])
            for times in seconds.values()
        ]
        sides = (functools.partial(next, side) for side in rates)
        compare(f"Go searches, {title}: two referees v one", *sides, turns)


def pettingzoo_games_a_second() -> float:
    play, started = aec_game("classic/tictactoe-v3", False), time.perf_counter()
    for _ in range(1500):
        play()
    return 1500 / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    turns, cores = parser.parse_args().turns, sorted(os.sched_getaffinity(0))
    print(HEADING)
    arena(f"{SEARCHES} 2 --games 1")  # compile
    compare_referees(turns)
    os.sched_setaffinity(0, cores[-1:])
    ours = functools.partial(games_a_second, f"{RANDOM} 100000", 100_000)
    compare("Random tic-tac-toe v a bare PettingZoo loop", ours, pettingzoo_games_a_second, turns)

    print(
        "\n| Games | Run, seconds | Run, MB | Report, seconds | Report, MB |\n|---|---|---|---|---|"
    )
    for games in (100_000, 1_000_000):
        figures = arena(f"{RANDOM} {games} --out {games}") + arena(
            f"report {games} --html {games}.html"
        )
        print(f"| {games:,} | {' | '.join(f'{figure:,.1f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
