"""The global generators of `random`, NumPy and torch."""

import random
import sys

import numpy as np


def has_torch() -> bool:
    """Importing it takes seconds and over 100 MB, so only agents that use it have it."""
    return sys.modules.get("torch") is not None


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if has_torch():
        sys.modules["torch"].manual_seed(seed)
