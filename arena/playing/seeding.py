"""The global generators of `random`, NumPy and torch, seeded even if torch is imported later."""

import importlib.util
import random
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


class GlobalGenerators:
    """An import finder too, as a model's weights may be drawn in the file that imports torch."""

    def __init__(self, seed: int) -> None:
        self._is_finding = False
        sys.meta_path.insert(0, self)
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed = seed
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch" or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_seed(module: ModuleType) -> None:
            # Whether an earlier game imported torch must not show in the other generators.
            python_state, numpy_state = random.getstate(), np.random.get_state()
            execute(module)
            random.setstate(python_state)
            np.random.set_state(numpy_state)
            module.manual_seed(self._seed)

        spec.loader.exec_module = execute_and_seed
        found: ModuleSpec = spec
        return found
