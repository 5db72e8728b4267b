"""Weights on disk: files that say which net they hold, and in which format version."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ...envs.support.files import write_whole

# The newest format of each kind of file. Every earlier one is still read.
FORMATS = {"go": 2, "tictactoe": 2, "observing": 2, "checkpoint": 3}
LABEL_KEY = "jigo"
MAX_BYTES = 64 * 2**20
SHIPPED = Path(__file__).parents[1] / "weights"

Weights = dict[str, NDArray[np.float32]]


def save_weights(path: Path, net: str, weights: Weights, origin: dict[str, object]) -> None:
    """Write the file whole or not at all. `origin` records how the weights were made."""
    # One key, because safetensors orders several at random and equal weights should be equal files.
    metadata = {LABEL_KEY: make_label(net, origin)}
    write_whole(path, safetensors.numpy.save(weights, metadata))


def load_weights(path: Path, net: str, shapes: dict[str, tuple[int, ...]]) -> Weights:
    check_size(path, MAX_BYTES)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            read_label(path, (file.metadata() or {}).get(LABEL_KEY, ""), [net])
            names = file.keys()
            weights: Weights = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, OSError, TypeError) as error:
        raise ValueError(f"{path} is cut off, or is not a safetensors file ({error})") from None
    found = {name: array.shape for name, array in weights.items()}
    if found != shapes:
        raise ValueError(f"{path} has the shapes {found}, but {net} needs {shapes}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError(f"{path} holds weights that are not finite numbers")
    return weights


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise ValueError(f"there is no weights file {path}")
    if path.stat().st_size > limit:
        raise ValueError(f"{path} is over the limit of {limit // 2**20:,} MB for weights")


def make_label(net: str, origin: dict[str, Any]) -> str:
    return json.dumps({"format": FORMATS.get(net, 1), "net": net, **origin})


def read_label(path: Path, text: str, nets: Sequence[str]) -> dict[str, Any]:
    try:
        label: dict[str, Any] = json.loads(text)
        version, found = label["format"], label["net"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} was not written by `python -m arena train`") from None
    if found not in nets:
        wanted = " or ".join(map(repr, nets))
        raise ValueError(f"{path} holds weights for {found!r}, not for {wanted}")
    if version not in range(1, (newest := FORMATS.get(found, 1)) + 1):
        known = "1" if newest == 1 else f"1 to {newest}"
        raise ValueError(f"{path} has format {version!r}; this Jigo reads {known}")
    return label
