"""tiny5 sees Black's stones and White's, and gives Black's value. This makes it like any net."""

from dataclasses import dataclass

import numpy as np

from ...envs.compiling.structs import Array
from .onnx_net import OnnxModel

COLOURS = 3  # its planes


@dataclass(frozen=True)
class Tiny5Model:
    model: OnnxModel

    def __call__(self, observations: Array) -> list[Array]:
        values = self.model(colour_planes(observations != 0))[0]
        return [values.reshape(-1) * (1 - 2 * observations[:, 0, 0, -1])]


def colour_planes(observations: Array) -> Array:
    """From the Go observations of the side to move: black, white and empty."""
    theirs, own, is_white = (observations[..., plane] for plane in (0, 1, -1))
    black, white = np.where(is_white, theirs, own), np.where(is_white, own, theirs)
    return np.stack([black, white, ~(black | white)], 1, dtype=np.float32)
