"""A training run on disk. See docs/training.md for the format.

The checkpoint is written last, in one step. Whatever it does not cover is made again on resuming.
"""

import csv
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor

from ...envs import Game, Go
from ...envs.files import write_whole
from ..nets.loading import KEPT_NETS, NET_FILE
from ..nets.weight_files import LABEL_KEY, make_label, read_label
from .plan import Plan
from .plan_file import PLAN_FILE, write_plan
from .self_play import PlayedGame

CHECKPOINT_FILE = "checkpoint.safetensors"
START_FILE = "start.onnx"
LOG_FILE = "log.csv"
PLOT_FILE = "progress.png"
EVENTS_FOLDER = "tensorboard"
_CHECKPOINT = "checkpoint"
_COLUMNS = ("moves", "values", "kept", "policies")

Log = list[dict[str, float]]  # a row for each finished round


def create(folder: Path, plan: Plan, rounds: int, start: bytes | None = None) -> None:
    if (folder / PLAN_FILE).exists():
        raise ValueError(
            f"{folder} already holds a training run: continue it with --resume, or resume="
        )
    (folder / "games").mkdir(parents=True, exist_ok=True)
    if start is not None:
        write_whole(folder / START_FILE, start)
    write_plan(folder, plan, rounds)


def save_games(folder: Path, round_number: int, games: Sequence[PlayedGame], game: Game) -> None:
    """Where they were not played by the rules of `game` itself, they are Go with a komi each."""
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(played, name).ravel() for played in games])
        for name in _COLUMNS
    }
    arrays["lengths"] = np.array([len(played.moves) for played in games])
    rules = [played.game for played in games if isinstance(played.game, Go)]
    rules = [] if all(go == game for go in rules) else rules
    arrays["rules"] = np.array([(go.board_size, go.komi, go.max_moves) for go in rules], float)
    content = io.BytesIO()
    np.savez(content, **arrays)  # compressing would keep a GPU waiting
    write_whole(_games_path(folder, round_number), content.getvalue())


def load_games(folder: Path, round_number: int, game: Game | None = None) -> list[PlayedGame]:
    """`game` is for a file that holds no rules of its own."""
    path = _games_path(folder, round_number)
    try:
        with np.load(path) as file:
            arrays = {name: file[name] for name in (*_COLUMNS, "lengths", "rules")}
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot read the games in {path}: {error}") from None
    games, first_move, first_policy = [], 0, 0
    for index, length in enumerate(arrays["lengths"].tolist()):
        if len(arrays["rules"]):
            size, komi, limit = arrays["rules"][index].tolist()
            game = Go(int(size), komi, max_moves=int(limit))
        assert game is not None
        actions = len(game.new_state().legal_mask())
        rows = slice(first_move, first_move := first_move + length)
        moves, values, kept = (arrays[name][rows] for name in _COLUMNS[:3])
        cells = slice(first_policy, first_policy := first_policy + int(kept.sum()) * actions)
        policies = arrays["policies"][cells].reshape(-1, actions)
        games.append(PlayedGame(game, moves, values, kept, policies))
    return games


def save_round(
    folder: Path, tensors: dict[str, Tensor], net: bytes, log: Log, keeps_net: bool
) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list({name: None for row in log for name in row}))
    writer.writeheader()
    writer.writerows(log)
    write_whole(folder / LOG_FILE, table.getvalue().encode())
    write_whole(folder / NET_FILE, net)
    if keeps_net:
        (folder / KEPT_NETS).mkdir(exist_ok=True)
        write_whole(folder / KEPT_NETS / f"{len(log):05}.onnx", net)
    metadata = {LABEL_KEY: make_label(_CHECKPOINT, {"log": log})}
    write_whole(folder / CHECKPOINT_FILE, safetensors.torch.save(tensors, metadata))


def load_checkpoint(folder: Path) -> tuple[dict[str, Tensor], Log]:
    """Both are empty if no round has finished."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return {}, []
    try:
        with safetensors.safe_open(path, "pt") as file:
            label = read_label(path, (file.metadata() or {}).get(LABEL_KEY, ""), [_CHECKPOINT])
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, label["log"]
    except (safetensors.SafetensorError, KeyError) as error:
        raise ValueError(f"{path} is cut off, or is not a checkpoint ({error})") from None


def _games_path(folder: Path, round_number: int) -> Path:
    return folder / "games" / f"{round_number:05}.npz"
