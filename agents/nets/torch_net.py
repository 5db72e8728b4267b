"""A torch module as a function between NumPy arrays."""

import itertools
from typing import Any

import numpy as np
import torch

from ...envs.structs import Array


class TorchModel:
    """Runs on the module's own device, in evaluation mode, and leaves its mode as it was."""

    def __init__(self, module: torch.nn.Module) -> None:
        self._module = module

    def __call__(self, batch: Array) -> list[Array]:
        module = self._module
        example = next(itertools.chain(module.parameters(), [torch.empty(0)]))
        training = [part for part in module.modules() if part.training]
        try:
            for part in training:
                part.training = False
            with torch.no_grad():
                answer: Any = module(torch.from_numpy(batch).to(example))
        finally:
            for part in training:
                part.training = True
        outputs = answer.values() if isinstance(answer, dict) else answer
        outputs = [outputs] if isinstance(outputs, torch.Tensor) else outputs
        return [np.atleast_1d(output.float().cpu().numpy()) for output in outputs]
