"""The time and peak memory of `report`, on a made-up round robin of many agents."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from jigo.arena.runs.folder import GAMES_FILE, RunFolder
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.schedule import fixtures
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.ratings import expected_score

SPAN = 3000
FORMATS = ("", "--json", "--csv out", "--markdown out", "--latex out", "--html out")


def write_run(folder: Path, agents: int, games: int, openings: int | None) -> None:
    elos = {f"agent{number}": SPAN * number / agents for number in range(agents)}
    specs = dict.fromkeys(elos, "random")
    settings = Settings({"name": "tictactoe"}, specs, games, 0, openings=openings)
    RunFolder(folder).write_settings(settings, folder)
    rng = random.Random(0)
    with (folder / GAMES_FILE).open("w") as file:
        for fixture in fixtures(settings.pairs, games, 0):
            first, second = fixture.players
            winner = int(rng.random() > expected_score(elos[first] - elos[second]))
            file.write(GameRecord(*fixture, rng.sample(range(9), 7), winner, "line", 0).to_line())


def measure(folder: Path, flags: str) -> tuple[float, float]:
    """Seconds of processor time, and megabytes."""
    command = [sys.executable, "-m", "arena", "report", ".", *flags.split()]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"report {flags} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--games", type=int, default=2, help="for each pair")
    parser.add_argument("--openings", type=int)
    options = parser.parse_args()
    print("| Format | Seconds | MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder), options.agents, options.games, options.openings)
        for flags in FORMATS:
            seconds, megabytes = measure(Path(folder), flags)
            title = f"`{flags.split()[0]}`" if flags else "The terminal"
            print(f"| {title} | {seconds:.0f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
