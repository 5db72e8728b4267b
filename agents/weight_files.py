"""Weights on disk: safetensors files that say which net they hold, and in which format version."""

import json
import os
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20
SHIPPED = Path(__file__).parent / "weights"

Weights = dict[str, NDArray[np.float32]]


def save_weights(path: Path, net: str, weights: Weights, origin: dict[str, object]) -> None:
    """Write the file whole or not at all. `origin` records how the weights were made."""
    # One key, because safetensors orders several at random and equal weights should be equal files.
    metadata = {"jigo": json.dumps({"format": FORMAT_VERSION, "net": net, **origin})}
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(safetensors.numpy.save(weights, metadata))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_weights(path: Path, net: str, shapes: dict[str, tuple[int, ...]]) -> Weights:
    if not path.is_file():
        raise ValueError(f"there is no weights file {path}")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB for weights")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            _check_label(path, net, (file.metadata() or {}).get("jigo", ""))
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


def _check_label(path: Path, net: str, text: str) -> None:
    try:
        label = json.loads(text)
        version, found = label["format"], label["net"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} was not written by `python -m arena train`") from None
    if version != FORMAT_VERSION:
        raise ValueError(f"{path} has format {version!r}; this Jigo reads {FORMAT_VERSION}")
    if found != net:
        raise ValueError(f"{path} holds weights for {found!r}, not for {net!r}")
