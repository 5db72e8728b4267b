"""A training run on disk. See docs/training.md for the format.

The checkpoint is written last, in one step. Whatever it does not cover is made again on resuming.
"""

import csv
import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor

from ...envs import Game, Outcome
from ...envs.support.files import write_whole
from ..nets.loading import KEPT_NETS, NET_FILE
from ..nets.weight_files import LABEL_KEY, make_label, read_label
from .migration import options_in_format_3
from .openings import changed_options, with_options
from .plan_file import PLAN_FILE
from .playing import PlayedGame

CHECKPOINT_FILE = "checkpoint.safetensors"
START_FILE = "start.onnx"
LOG_FILE = "log.csv"
PLOT_FILE = "progress.png"
EVENTS_FOLDER = "tensorboard"
_CHECKPOINT = "checkpoint"
_COLUMNS = ("moves", "values", "kept", "policies")
_GAMES_FORMAT = 3
_DRAW = -1  # as a winner

Log = list[dict[str, float]]  # a row for each finished round
LearnerState = tuple[dict[str, Tensor], dict[str, Any]]  # its tensors, and all else


def check_is_free(folder: Path) -> None:
    """A new run replaces nothing but one that never finished a round."""
    has_plan = (folder / PLAN_FILE).exists()
    if has_plan and (_results(folder) or load_checkpoint(folder)[1]):
        raise ValueError(
            f"{folder} already holds a training run: continue it with --resume, or resume="
        )
    others = _found(folder, CHECKPOINT_FILE, START_FILE, "games/*.npz")
    if not has_plan and (taken := [*_results(folder), *others]):
        raise ValueError(f"training would replace {taken[0]}: give the run a new folder")


def begin(folder: Path, start: bytes | None, state: LearnerState) -> None:
    """With a checkpoint, so that a lost one cannot pass for a run that has just begun."""
    if start is not None:
        write_whole(folder / START_FILE, start)
    _save_checkpoint(folder, state, [])


def check_has_checkpoint(folder: Path) -> None:
    if not (path := folder / CHECKPOINT_FILE).exists() and (results := _results(folder)):
        cause = f"{path} is missing, and starting again would replace {results[0]}"
        raise ValueError(f"cannot resume: {cause}. Put it back, or train in a new folder")


def clear_partial_files(folder: Path) -> None:
    """Those of a process that was killed as it wrote."""
    for path in _found(folder, *(f"{part}/.*.partial" for part in (".", "games", KEPT_NETS))):
        path.unlink(missing_ok=True)


def stored_net(folder: Path) -> Path | None:
    """The latest net that the run wrote, if any is left."""
    return next(reversed(_found(folder, f"{KEPT_NETS}/*.onnx", NET_FILE)), None)


def save_games(folder: Path, round_number: int, games: Sequence[PlayedGame], game: Game) -> None:
    """Each has the options in which its rules differ from those of `game`."""
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(played, name).ravel() for played in games])
        for name in _COLUMNS
    }
    arrays["lengths"] = np.array([len(played.moves) for played in games])
    options = [changed_options(game, played.game) for played in games]
    arrays["options"] = np.frombuffer(json.dumps(options * any(options)).encode(), np.uint8)
    ends = [played.outcome for played in games if played.outcome]
    arrays["winners"] = np.array(
        [_DRAW if end.winner is None else end.winner for end in ends], "i1"
    )
    arrays["margins"] = np.array([end.margin or 0 for end in ends], float)
    arrays["format"], content = _GAMES_FORMAT, io.BytesIO()
    np.savez(content, **arrays)  # compressing would keep a GPU waiting
    (folder / "games").mkdir(exist_ok=True)
    write_whole(games_path(folder, round_number), content.getvalue())


def load_games(folder: Path, round_number: int, game: Game) -> list[PlayedGame]:
    path = games_path(folder, round_number)
    try:
        with np.load(path) as file:
            if (version := int(file.get("format", 1))) > _GAMES_FORMAT:
                raise ValueError(f"it has format {version}; this Jigo reads 1 to {_GAMES_FORMAT}")
            names = *_COLUMNS, "lengths", *("winners", "margins") * (version > 1)
            arrays = {name: file[name] for name in names}
            if version > 2:
                options = json.loads(file["options"].tobytes())
            else:
                options = options_in_format_3(file["rules"])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        advice = "Delete the file to go on without them"
        raise ValueError(f"cannot read the games in {path}: {error}. {advice}") from None
    games, first_move, first_policy = [], 0, 0
    for index, length in enumerate(arrays["lengths"].tolist()):
        rules = with_options(game, options[index]) if options else game
        actions = len(rules.new_state().legal_mask())
        rows = slice(first_move, first_move := first_move + length)
        moves, values, kept = (arrays[name][rows] for name in _COLUMNS[:3])
        cells = slice(first_policy, first_policy := first_policy + int(kept.sum()) * actions)
        policies, outcome = arrays["policies"][cells], None
        if version > 1:
            winner, margin = (arrays[name].item(index) for name in ("winners", "margins"))
            outcome = Outcome(None if winner == _DRAW else winner, "", margin)
        if policies.size < kept.sum() * actions:
            break
        games.append(PlayedGame(rules, moves, values, kept, policies.reshape(-1, actions), outcome))
    if first_policy != len(arrays["policies"]):
        raise ValueError(f"the games in {path} have another number of actions than this game")
    return games


def save_round(folder: Path, state: LearnerState, net: bytes, log: Log, keeps_net: bool) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list({name: None for row in log for name in row}))
    writer.writeheader()
    writer.writerows(log)
    write_whole(folder / LOG_FILE, table.getvalue().encode())
    write_whole(folder / NET_FILE, net)
    if keeps_net:
        (folder / KEPT_NETS).mkdir(exist_ok=True)
        write_whole(folder / KEPT_NETS / f"{len(log):05}.onnx", net)
    _save_checkpoint(folder, state, log)


def load_checkpoint(folder: Path) -> tuple[dict[str, Any], Log]:
    """Both parts of the learner's state in one, and the log."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return {}, []
    try:
        with safetensors.safe_open(path, "pt") as file:
            label = read_label(path, (file.metadata() or {}).get(LABEL_KEY, ""), [_CHECKPOINT])
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
            return tensors | label.get("learner", {}), label["log"]
    except (safetensors.SafetensorError, KeyError) as error:
        raise ValueError(f"{path} is cut off, or is not a checkpoint ({error})") from None


def games_path(folder: Path, round_number: int) -> Path:
    return folder / "games" / f"{round_number:05}.npz"


def _save_checkpoint(folder: Path, state: LearnerState, log: Log) -> None:
    metadata = {LABEL_KEY: make_label(_CHECKPOINT, {"log": log, "learner": state[1]})}
    write_whole(folder / CHECKPOINT_FILE, safetensors.torch.save(state[0], metadata))


def _results(folder: Path) -> list[Path]:
    """The files that only a finished round leaves, and that another would replace."""
    later_games = [one for one in _found(folder, "games/*.npz") if one != games_path(folder, 1)]
    return [*_found(folder, NET_FILE, LOG_FILE, PLOT_FILE, f"{KEPT_NETS}/*.onnx"), *later_games]


def _found(folder: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]
