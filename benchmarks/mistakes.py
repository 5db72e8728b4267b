"""Connect Four: a net's share of mistakes against its CPU time, beside Jigo 0.2's.

A mistake is a move whose exact result is worse than the best move's. POSITIONS is a table with tabs
and the columns `set`, `moves` (columns from 1) and `results` (W, D, L or a dot for each column).
If there is no such file, BitBully makes one.
"""

import argparse
import csv
import itertools
import random
import statistics
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from timed_runs import STARTING_SECONDS, timed_run

from jigo.agents import make_agent
from jigo.arena.stats.intervals import Z
from jigo.envs import ConnectFour
from jigo.envs.game import replay

SETS = ["end-easy", "middle-easy", "begin-easy", "middle-medium", "begin-medium", "begin-hard"]
STAGES = {"begin": (1, 14), "middle": (15, 28), "end": (29, 38)}  # moves played
POSITIONS_A_SET = 500
SIMULATIONS = 600
SHARES_OF_T = {"T / 16": 1 / 16, "T / 8": 1 / 8, "T / 4": 1 / 4, "T": 1}


def make_positions(path: Path) -> None:
    """From random moves that allow no win at once, in sets by the moves played and left."""
    import bitbully

    solver, draws, rows = bitbully.BitBully(), random.Random(1), {name: {} for name in SETS}
    while wanted := [name for name in SETS if len(rows[name]) < POSITIONS_A_SET]:
        stage, board, moves = draws.choice(wanted).partition("-")[0], bitbully.Board(), ""
        for _ in range(count := draws.randint(*STAGES[stage])):
            if safe := [
                one for one in board.legal_moves() if not board.play_on_copy(one).can_win_next()
            ]:
                board.play(column := draws.choice(safe))
                moves += str(column + 1)
        left = solver.score_to_moves_left(solver.mtdf(board), board)
        name = f"{stage}-{'easy' if left < 14 else 'medium' if left < 28 else 'hard'}"
        if len(moves) == count and name in wanted:
            scores = map(solver.score_all_moves(board).get, range(7))
            marks = ("." if one is None else "DWL"[(one > 0) - (one < 0)] for one in scores)
            rows[name][moves] = "".join(marks)
    lines = (f"{name}\t{moves}\t{marks}\n" for name in SETS for moves, marks in rows[name].items())
    path.write_text("".join(["set\tmoves\tresults\n", *lines]))


def mistakes(net: object, rows: list[dict[str, str]]) -> list[float]:
    """In percent, for each set."""
    agent, found = make_agent(f"mcts-value:sims={SIMULATIONS}", net=str(net)), {}
    agent.reset(ConnectFour(), 0)
    for row in rows:
        action = agent.act(replay(ConnectFour(), [int(one) - 1 for one in row["moves"]]))
        best = max(row["results"], key=".LDW".index)
        found.setdefault(row["set"], []).append(100 * (row["results"][action] != best))
    return [statistics.fmean(found[name]) for name in SETS]


def report(title: str, net: object, seconds: float, rows: list[dict[str, str]]) -> float:
    shares = mistakes(net, rows)
    cells = [title, f"{seconds / 60:.1f}", *(f"{one:.1f}" for one in shares)]
    mean = statistics.fmean(shares)
    error = (statistics.fmean(one * (100 - one) for one in shares) / len(rows)) ** 0.5
    print(f"| {' | '.join(cells)} | {mean:.2f} ± {Z * error:.2f} |", flush=True)
    return mean


def plot(points: dict[str, list[tuple[float, float]]], path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (label, pairs), marker in zip(points.items(), "osD", strict=False):
        axes.plot(*zip(*pairs, strict=True), marker, label=label)
    axes.axhline(2.1, color="grey", linestyle="--", label="AlphaZero.jl, after 15 GPU hours")
    axes.set(xscale="log", xlabel="CPU minutes of training, from nothing", ylim=(0, None))
    axes.set(ylabel="Mistakes, %", title=f"Connect Four at {SIMULATIONS} simulations")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs/benchmarks"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13], help="T takes one")
    parser.add_argument("--net", help="only measure this one")
    options = parser.parse_args()
    if not options.positions.exists():
        make_positions(options.positions)
    with options.positions.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    print(f"| Run | CPU minutes | {' | '.join(SETS)} | Mean |\n{'|---' * (len(SETS) + 3)}|")
    if options.net:
        report(options.net, options.net, 0, rows)
        return
    whole = timed_run(old := options.runs / "four-release", "connect-four", is_release=True)
    points = {"Jigo 0.3": [], "Jigo 0.2": []}
    points["Jigo 0.2"] += [(whole / 60, report("Jigo 0.2", old, whole, rows))]
    for (title, share), seed in itertools.product(SHARES_OF_T.items(), options.seeds):
        if share < 1 or seed == options.seeds[0]:
            folder = options.runs / f"four-{share:g}-{seed}"
            minutes = (whole * share - STARTING_SECONDS) / 60
            seconds = timed_run(folder, "connect-four", "--minutes", minutes, "--seed", seed)
            mean = report(f"{title}, seed {seed}", folder, seconds, rows)
            points["Jigo 0.3"].append((seconds / 60, mean))
    plot(points, options.runs / "mistakes.png")


if __name__ == "__main__":
    main()
