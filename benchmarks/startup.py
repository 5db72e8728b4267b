"""Wall time of whole commands, and the peak memory of their largest referee."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time

import psutil

GO = "--game go --size 9 --agents random mcts:sims=300 mcts:sims=3000 --games 20"
FULL_TREE = "--game go --size 19 --max-moves 2 --agents random mcts:sims=1000000 --games 1"


def measure(arguments: str, folder: str, cache: str) -> tuple[float, float]:
    """Seconds, and megabytes."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "arena", *arguments.split()],
        cwd=folder,
        env={**os.environ, "NUMBA_CACHE_DIR": cache},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max([peak, *(referee.memory_info().rss for referee in process.children())])
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"python -m arena {arguments} failed")
    return time.perf_counter() - started, peak / 1e6


def main() -> None:
    commands = [
        ("`--help`", "--help", "shared"),
        ("No arguments, compiling", "", "shared"),
        ("No arguments, compiled", "", "shared"),
        ("The README's Go tournament, compiling", GO, "shared"),
        ("The README's Go tournament, compiled", GO, "shared"),
        ("A million simulations on 19x19, compiling", FULL_TREE, "empty"),
    ]
    print("| Command | Seconds | Largest referee, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, arguments, cache in commands:
            seconds, megabytes = measure(arguments, folder, f"{folder}/{cache}")
            memory = f"{megabytes:.0f}" if megabytes else "none"
            print(f"| {title} | {seconds:.2f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
