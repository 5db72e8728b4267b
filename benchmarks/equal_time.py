"""The default recipe against Jigo 0.2's default run, at equal CPU time."""

import argparse
from pathlib import Path

from timed_runs import KALAH, STARTING_SECONDS, timed_run

from jigo.arena.evaluation import evaluate

GAMES = {"Kalah": KALAH, "Hex 7x7": "hex", "Othello": "othello"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--games", type=int, default=1000)
    options = parser.parse_args()
    print("| Game | CPU minutes of 0.2 | Of 0.3 | The score of 0.3, % |\n|---|---|---|---|")
    for title, game in GAMES.items():
        name, seed = title.split()[0].lower(), options.seed
        old, new = options.runs / f"{name}-release", options.runs / f"{name}-{seed}"
        whole = timed_run(old, game, is_release=True)
        seconds = timed_run(new, game, "--minutes", (whole - STARTING_SECONDS) / 60, "--seed", seed)
        agents = (f"gumbel:sims=32,net={folder}" for folder in (new, old))
        pair = evaluate(game, *agents, options.games, openings=4, seed=seed)
        score = "{:.1f} ({:.1f}-{:.1f})".format(pair.score, *pair.score_interval)
        print(f"| {title} | {whole / 60:.1f} | {seconds / 60:.1f} | {score} |", flush=True)


if __name__ == "__main__":
    main()
