"""The solver's speed, beside BitBully's, and its answers, beside a table of known ones.

POSITIONS is as `mistakes.py` takes it.
"""

import argparse
import csv
import random
import statistics
import time
from pathlib import Path

import bitbully
from mistakes import SETS

from jigo.agents import solve
from jigo.agents.game_specs import load_game
from jigo.agents.solver.solution import Watch, move_values
from jigo.agents.solver.solver import Solver
from jigo.envs import ConnectFour, Hex, Othello, State
from jigo.envs.game import legal_actions, replay

PLAIN = f"{Path(__file__).parents[1]}/examples/connect_four.py:ConnectFour"


def seconds_for(work, *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def solved(state: State) -> object:
    return solve(state, progress=False)


def compare_with_bitbully(rows: list[dict[str, str]], count: int) -> None:
    """Jigo finds all the best moves, and BitBully the exact score. Both begin with empty tables."""
    print("| Set | Jigo, ms | With no hooks | BitBully | Jigo's ratio |\n|---|---|---|---|---|")
    games, peer = [ConnectFour(), load_game(PLAIN)], bitbully.BitBully(opening_book=None)
    for game in games:
        solved(replay(game, moves_of(rows[0])))  # compiles
    for name in ("end-easy", "middle-easy", "middle-medium"):
        times = []
        for moves in [moves_of(row) for row in rows if row["set"] == name][:count]:
            peer.reset_transposition_table()
            times.append([seconds_for(solved, replay(game, moves)) for game in games])
            times[-1].append(seconds_for(peer.mtdf, bitbully.Board(moves)))
        ours, plain, theirs = (1000 * statistics.fmean(one) for one in zip(*times, strict=True))
        print(f"| {name} | {ours:.3g} | {plain:.3g} | {theirs:.3g} | {ours / theirs:.2g}x |")


def check_every_column(rows: list[dict[str, str]], name: str, memory: float) -> None:
    """One table serves them all, and the late positions fill it for the early ones."""
    solver, wrong, columns = Solver(ConnectFour().new_state(), memory), 0, 0
    for row in sorted(rows, key=lambda row: (-len(row["moves"]), row["moves"])):
        if row["set"] == name:
            values = move_values(solver, replay(ConnectFour(), moves_of(row)), Watch())
            wrong += sum(row["results"][action] != "DWL"[one] for action, one in values.items())
            columns += len(values)
    print(f"{name}: {wrong} of {columns:,} columns differ", flush=True)


def time_hex_and_othello(count: int) -> None:
    solve(replay(Hex(5), range(15)))
    print(f"Hex 5x5, every first move: {seconds_for(solved, Hex(5).new_state()):.1f} seconds")
    times = []
    for rng in map(random.Random, range(1000, 1001 + count)):
        state = Othello().new_state()
        while state.outcome is None and (state.game.grid(state.position) == 0).sum() > 16:
            state.play(rng.choice(legal_actions(state)))
        times.append(seconds_for(solved, state))
    mean, most = statistics.fmean(times[1:]), max(times[1:])  # the first compiles
    print(f"Othello, 16 empty squares: {mean:.2f} seconds, and at most {most:.2f}")


def moves_of(row: dict[str, str]) -> list[int]:
    return [int(column) - 1 for column in row["moves"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("positions", type=Path)
    parser.add_argument("--count", type=int, default=100, help="of each kind that is timed")
    parser.add_argument("--check", nargs="+", choices=SETS, help="every column of these sets")
    parser.add_argument("--memory", type=float, default=1024, help="for the check, in MB")
    options = parser.parse_args()
    with options.positions.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for name in options.check or ():
        check_every_column(rows, name, options.memory)
    if not options.check:
        compare_with_bitbully(rows, options.count)
        time_hex_and_othello(options.count)


if __name__ == "__main__":
    main()
