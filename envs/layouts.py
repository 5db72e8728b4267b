"""The layouts in which a net may take observations."""

import numpy as np

from .compiling.structs import Array

LAYOUTS = ("channels_last", "channels_first", "flat")


def lay_out(observations: Array, layout: str) -> Array:
    """A new float32 batch. The environments' "dict" leaves them as they are."""
    if layout == "dict":
        return observations
    if layout == "flat":
        observations = observations.reshape(len(observations), -1)
    elif layout == "channels_first":
        observations = np.moveaxis(observations, -1, 1)
    return observations.astype(np.float32, order="C")
