"""The checked Python edge around the kernel."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....envs.compiling.structs import Array
from .convolution import MAX_SIZE
from .forward import Outputs, Workspace, forward, new_workspace
from .paths import Path, available_paths
from .weights import pack_weights


class Int8Model:
    """A function from a batch of planes to `Outputs`. Several threads may call it at once."""

    def __init__(
        self, tensors: Mapping[str, Array], planes: int, has_pass: bool, path: Path | None = None
    ) -> None:
        self.weights = pack_weights(tensors, planes)
        self.path = available_paths()[0] if path is None else path
        self._arguments, self._has_pass = (tensors, planes, has_pass), has_pass
        self._local = threading.local()

    def __call__(self, planes: Array) -> Outputs:
        count, size = len(planes), planes.shape[-1]
        if planes.shape[1:] != (len(self.weights.stem), size, size) or not 0 < size <= MAX_SIZE:
            raise ValueError(f"the kernel takes no planes of shape {planes.shape}")
        outputs = Outputs(
            np.empty(count, np.float32),
            np.empty(count, np.float32),
            np.empty((count, size * size + self._has_pass), np.float32),
            np.empty((count, size * size), np.float32),
        )
        dense = np.ascontiguousarray(planes, np.float32)
        forward(self.path, self.weights, self._workspace(size), dense, outputs)
        return outputs

    def _workspace(self, size: int) -> Workspace:
        spaces: dict[str, Workspace] = vars(self._local)
        if (key := str(size)) not in spaces:
            spaces[key] = new_workspace(self.weights, size)
        return spaces[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Int8Model, self._arguments  # the next processor chooses its own path
