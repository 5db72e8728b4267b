"""The net's raw value beside the mean of 1,000 playouts, on positions that it never trained on.

The project's own games are played afresh, on seeds that no training run is likely to draw. An SGF
collection of 9x9 games with results may be added. Drawn games are left out.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np

from jigo.agents import load_net
from jigo.agents.search.simulator import new_simulator
from jigo.agents.training import Recipe, self_play
from jigo.envs import Go, State
from jigo.envs.compiling.kernels import JIT_OPTIONS
from jigo.envs.compiling.rng import new_rng
from jigo.envs.game import replay, reward
from jigo.envs.go.sgf import read_records
from jigo.envs.plain_game import search_rules

PLAYOUTS = 1000
MOVES = (10, 20, 30, 40, 50, 60)
JUDGES = ("Net", "`mcts` playouts", "`rave` playouts")

Played = tuple[Go, list[int], float]  # the rules, the moves and Black's result


@numba.njit(**JIT_OPTIONS)
def mean_result(rules: tuple, simulator: tuple, is_heavy: bool, credits: np.ndarray) -> float:
    total, position, (history, mask, _, rng) = 0.0, simulator.now[0], simulator[3:]
    for _ in range(PLAYOUTS):
        rules.copy_position(position, simulator.root[0])
        if is_heavy:
            total += rules.play_out_with_credits(position, rng, credits, history, mask)
        else:
            total += rules.play_out(position, rng, None, history, mask)
    return total / PLAYOUTS


def own_games(net: object, count: int) -> Iterator[Played]:
    for played in self_play(Go(9), net, Recipe.for_game(Go(9), games=count)):
        end = replay(played.game, played.moves)
        yield played.game, end.moves, reward(end.outcome, 0)


def recorded_games(path: Path) -> Iterator[Played]:
    for record in read_records(path):
        state = record.state()
        yield state.game, state.moves, {"B+": 1, "W+": -1}.get(record.result[:2], 0)


def judge(net: object, state: State, rng: np.ndarray) -> list[tuple[float, float]]:
    """Each judge's value for Black, and its CPU seconds."""
    given, credits = (search_rules(state, rng), new_simulator(state, rng)), np.zeros(82, np.float32)
    verdicts = []
    for ask in (
        lambda: net.value(state) * (1 - 2 * state.to_play),
        lambda: mean_result(*given, False, credits),
        lambda: mean_result(*given, True, credits),
    ):
        started = time.process_time()
        verdicts.append((ask(), time.process_time() - started))
    return verdicts


def report(title: str, net: object, games: list[Played]) -> None:
    rng, everything = new_rng(0), []
    games = [game for game in games if game[2]]
    print(f"\n{title}: {len(games)} decisive games. Winner named, % / mean squared error.\n")
    print(f"| After move | Positions | {' | '.join(JUDGES)} |\n|---|---|---|---|---|")

    def row(label: object, rows: list) -> None:
        values, results = (
            np.array([one[0] for one in rows])[:, :, 0],
            np.array([[one[1]] for one in rows]),
        )
        right, errors = (values * results > 0).mean(0), ((values - results) ** 2).mean(0)
        cells = " | ".join(f"{100 * a:.1f} / {b:.2f}" for a, b in zip(right, errors, strict=True))
        print(f"| {label} | {len(rows):,} | {cells} |", flush=True)

    for move in MOVES:
        going = [
            (replay(game, moves[:move]), result)
            for game, moves, result in games
            if len(moves) > move
        ]
        rows = [(judge(net, state, rng), result) for state, result in going]
        row(move, rows)
        everything += rows
    row("All of these", everything)
    times = np.median([[seconds for _, seconds in verdicts] for verdicts, _ in everything], 0)
    print(f"| Milliseconds | | {' | '.join(f'{1000 * seconds:.2f}' for seconds in times)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--net", default="go")
    parser.add_argument("--games", type=int, default=200, help="of the project's own")
    parser.add_argument("--sgf", type=Path, metavar="FILE")
    options = parser.parse_args()
    net = load_net(options.net)
    if options.games:
        report("Self-play", net, list(own_games(net, options.games)))
    if options.sgf:
        report(options.sgf.name, net, list(recorded_games(options.sgf)))


if __name__ == "__main__":
    main()
