"""The checked Python edge around the kernel."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....envs.compiling.structs import Array
from .forward import Outputs, Workspace, forward, new_workspace
from .paths import Path, available_paths
from .weights import pack_weights


class Int8Model:
    """A function from a batch of planes to `Outputs`. Several threads may call it at once."""

    def __init__(
        self,
        tensors: Mapping[str, Array],
        planes: int,
        passes: int,
        path: Path | None = None,
        corrects: bool = False,
    ) -> None:
        self.weights = pack_weights(tensors, planes, passes, corrects)
        self.path = available_paths()[0] if path is None else path
        self._arguments = tensors, planes, passes, None, corrects
        self._local = threading.local()

    def __call__(self, planes: Array) -> Outputs:
        weights, space = self.weights, self._workspace(planes.shape[1:])
        count, points = len(planes), len(space.cells)
        actions = weights.dense_actions or len(weights.terms) or points + weights.passes
        outputs = Outputs(
            np.empty(count, np.float32),
            np.empty(count, np.float32),
            np.empty((count, actions), np.float32),
            np.empty((count, points), np.float32),
        )
        forward(self.path, weights, space, np.ascontiguousarray(planes, np.float32), outputs)
        return outputs

    def _workspace(self, shape: tuple[int, ...]) -> Workspace:
        spaces: dict[Any, Workspace] = vars(self._local)
        if shape not in spaces:
            if not self._takes(shape):
                raise ValueError(f"the kernel takes no planes of shape {shape}")
            spaces[shape] = new_workspace(self.weights, *shape[1:])
        return spaces[shape]

    def _takes(self, shape: tuple[int, ...]) -> bool:
        """The kernel checks no bounds."""
        weights = self.weights
        if len(shape) != 3 or shape[0] != len(weights.stem) or 0 in shape:
            return False
        scores = weights.roles * shape[1] * shape[2] + weights.passes
        return (
            weights.embedding.shape[:2] in (shape[1:], (0, 0))
            and len(weights.policy) in (scores + 1, 0)
            and bool(((weights.terms >= 0) & (weights.terms <= scores)).all())
            and not (len(weights.terms) and len(weights.policy))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Int8Model, self._arguments  # the next processor chooses its own path
