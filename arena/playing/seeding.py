"""The global generators of `random`, NumPy and torch."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


def has_torch() -> bool:
    """Importing it takes seconds and over 100 MB, so only agents that use it have it."""
    return sys.modules.get("torch") is not None


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if has_torch():
        sys.modules["torch"].manual_seed(seed)


@contextlib.contextmanager
def borrowed_generators(seed: int) -> Iterator[None]:
    """Seed them for the block, and then put them back as they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if has_torch():
            torch = sys.modules["torch"]
            # `torch.manual_seed` would also reach the GPUs that are not yet in use.
            gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for generator in (torch.default_generator, *gpus):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield
