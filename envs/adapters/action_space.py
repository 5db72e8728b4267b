"""The AEC environments' action space."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete


class QuickDiscrete(Discrete):
    """`Discrete`, drawing the same masked samples faster. Its own take longer than three moves."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is None and self._fits(mask):
            legal = mask.nonzero()[0]
            if 0 < len(legal) == mask.tobytes().count(1):  # nothing but zeros and ones
                return legal[self.np_random.integers(len(legal))]
        return super().sample(mask, probability)

    def __reduce__(self) -> tuple[Any, ...]:
        # Libraries pickle spaces into checkpoints, which should open without Jigo.
        return Discrete, (self.n,), vars(self)

    def _fits(self, mask: Any) -> bool:
        return type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (self.n,)
