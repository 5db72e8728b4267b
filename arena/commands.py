"""What each command does with its parsed options."""

import json
from argparse import Namespace

from ..envs import Game, Go, TicTacToe
from . import tables
from .tournament import run_tournament


def run(options: Namespace) -> None:
    results = run_tournament(
        _chosen_game(options),
        options.agents,
        games=options.games,
        seed=options.seed,
        jobs=options.jobs,
        out=options.out,
    )
    if options.json:
        print(json.dumps(results.to_dict(), indent=2))
    else:
        tables.show(results.to_dict())


def _chosen_game(options: Namespace) -> Game:
    rules = {
        "board_size": options.size,
        "komi": options.komi,
        "ko": options.ko,
        "max_moves": options.max_moves,
    }
    given = {name: value for name, value in rules.items() if value is not None}
    if options.game == "go":
        return Go(**given)
    if given:
        raise ValueError("--size, --komi, --ko and --max-moves are for Go: add --game go")
    return TicTacToe()
