"""What each command does with its parsed options."""

import importlib.util
import json
import shlex
import tempfile
from argparse import Namespace
from pathlib import Path

from ..envs import Game, Go, TicTacToe
from ..envs.checks import whole_number
from . import tables
from .progress import progress_bar
from .records import new_run_folder
from .text import printable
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


def train(options: Namespace) -> None:
    seed = whole_number("--seed", options.seed, 0, 2**63 - 1)
    steps = whole_number("--steps", options.steps, 10)
    if importlib.util.find_spec("torch") is None:
        raise RuntimeError("training needs torch: pip install torch, or the project's train extra")
    path = options.out or new_run_folder("mlp-") / "mlp.safetensors"
    _check_can_create(path)

    from ..agents.training.mlp import count_best_moves, train_mlp

    with progress_bar("Steps", steps) as advance:
        train_mlp(path, seed, steps, advance)
    right, positions = count_best_moves(path)
    print(f"The net plays a best move in {right:,} of {positions:,} positions. To enter it:")
    print(printable(f"python -m arena --agents minimax {shlex.quote(f'mlp:weights={path}')}"))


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


def _check_can_create(path: Path) -> None:
    """Fail before the training, not after it."""
    if path.exists():
        raise ValueError(f"{path} already exists: give --out the name of a new file")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()
