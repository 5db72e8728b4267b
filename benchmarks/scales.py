"""Rebuild a shipped rating scale from its rungs, or see how far ratings on it can be trusted.

Each rung plays the next and the one after that. `--held-out` rates other agents from each of the
rungs near them alone, since strength is not quite transitive.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from jigo.arena.evaluation import load_scale, rate
from jigo.arena.rating.match import Match
from jigo.arena.rating.rating import rating_from
from jigo.arena.rating.scale import SHIPPED, fitted_scale
from jigo.arena.runs.games import describe_game
from jigo.arena.runs.schedule import derive_seed
from jigo.arena.stats.bradley_terry import Scores
from jigo.arena.stats.intervals import Z
from jigo.arena.stats.ratings import rate_field
from jigo.envs import ConnectFour, Go, Hex, Othello, TicTacToe

SEED = 2026


def searches(*budgets: int) -> list[str]:
    return [f"mcts:sims={budget}" for budget in budgets]


def nets(net: str, epsilons: tuple[float, ...], budgets: tuple[int, ...]) -> list[str]:
    weakened = (f"1,epsilon={share}" for share in epsilons)
    return [f"gumbel:net={net},sims={budget}" for budget in (*weakened, *budgets)]


# The rules, the random opening moves, and the rungs from the weakest up.
SCALES = {
    "tictactoe-1": (
        TicTacToe(),
        0,
        ["random", *(f"minimax:epsilon={share}" for share in (0.75, 0.5, 0.25)), "minimax"],
    ),
    "go9-1": (
        Go(9),
        2,
        [
            "random",
            *(f"level1:epsilon={share}" for share in (0.8, 0.5, 0.2)),
            "level1",
            *(f"level2:epsilon={share}" for share in (0.35, 0.2, 0.08)),
            "level2",
            "level3:epsilon=0.1",
            "level3",
            *nets("go-1", (0.19, 0.12, 0.05), (1, 6, 16, 48)),
            *nets("go-2", (), (48, 200)),
        ],
    ),
    "connect4-1": (
        ConnectFour(),
        4,
        [
            "random",
            *searches(8, 16, 32, 64, 128, 256, 512, 1024),
            *nets("connect-four-1", (0.1,), (1, 16, 200)),
        ],
    ),
    "hex7-1": (
        Hex(7),
        2,
        [
            "random",
            *searches(6, 12, 20, 32, 48, 72, 110, 160, 240, 360, 540, 800, 1200),
            *nets("hex-1", (0.2, 0.1), (1, 64)),
        ],
    ),
    "othello8-1": (
        Othello(),
        4,
        [
            "random",
            *searches(3, 6, 12, 24, 48, 96, 192),
            *nets("othello-1", (0.3, 0.2, 0.12, 0.05), (1, 4, 8, 16, 32, 64)),
        ],
    ),
}


def play(name: str, upper: int, lower: int, games: int) -> tuple[float, float, float]:
    game, openings, specs = SCALES[name]
    seed = derive_seed(SEED, specs[upper], specs[lower])
    with Match(game, specs[upper], specs[lower], openings, seed) as match:
        match.play(games)
        return tuple(float(column[0]) for column in match.counts.observations()[0][2:])


def rebuild(name: str, games: int, jobs: int) -> None:
    game, openings, specs = SCALES[name]
    matches = [
        (name, lower + step, lower, games // step)
        for lower, step in itertools.product(range(len(specs)), (1, 2))
        if lower + step < len(specs)
    ]
    with ProcessPoolExecutor(jobs) as pool:
        results = list(pool.map(play, *zip(*matches, strict=True)))
    scores = Scores(*np.array([match[1:3] for match in matches]).T, *np.array(results).T)
    ratings = rate_field(specs, specs[0], scores)
    rated = [ratings[spec] for spec in specs]
    scale = fitted_scale(name, describe_game(game), openings, specs, rated, scores)
    (SHIPPED / f"{name}.json").write_text(scale.to_json())


def show(name: str) -> None:
    scale = load_scale(name)
    elos, spread = list(scale.rungs.values()), scale.covariance
    print("| Rung | Elo | Above the last |\n|---|---|---|")
    for place, spec in enumerate(scale.rungs):
        elo = f"{elos[place]:.0f} ± {Z * spread[place, place] ** 0.5:.0f}"
        gap = np.diff(np.eye(len(elos)), axis=0, prepend=np.eye(1, len(elos)))[place]
        step = f"{gap @ elos:.0f} ± {Z * (gap @ spread @ gap) ** 0.5:.0f}"
        print(f"| `{spec}` | {elo} | {step} |" if place else f"| `{spec}` | 0 | |")


def hold_out(name: str, spec: str, games: int) -> None:
    game, scale = SCALES[name][0], load_scale(name)
    whole, rungs, cells = rate(game, spec, seed=SEED, scale=scale), list(scale.rungs), []
    distances = abs(np.array(list(scale.rungs.values())) - whole.elo)
    for place in sorted(distances.argsort()[:4].tolist()):
        with Match(game, spec, rungs[place], scale.openings, SEED) as match:
            match.play(games)
            alone = rating_from(spec, scale, {rungs[place]: match})
        cells.append(f"{alone.elo:.0f} at {scale.rungs[rungs[place]]:.0f}")
    print(f"| `{spec}` | {whole.text} | {whole.rung_error:.0f} | {', '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", choices=SCALES)
    parser.add_argument("--rebuild", action="store_true", help="write the scale's file again")
    parser.add_argument("--held-out", nargs="+", default=[], metavar="SPEC")
    parser.add_argument("--games", type=int, default=400, help="for each pair of neighbours")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if options.rebuild:
        rebuild(options.scale, options.games, options.jobs)
    show(options.scale)
    if options.held_out:
        print("\n| Agent | `rate` | `rung_error` | From one rung alone |\n|---|---|---|---|")
    for spec in options.held_out:
        hold_out(options.scale, spec, options.games)


if __name__ == "__main__":
    main()
