"""The layouts in which a net may take observations."""

import numpy as np

from .compiling.structs import Array

LAYOUTS = ("channels_last", "channels_first", "flat")


def lay_out(observations: Array, layout: str, given: str | None) -> Array:
    """A new float32 batch, from one in the game's own layout, which is channels last by default.

    Flat keeps the game's order, and the environments' "dict" leaves them as they are.
    """
    if layout == "dict":
        return observations
    if layout == "flat":
        observations = observations.reshape(len(observations), -1)
    elif layout == reordering(given):
        is_first = layout == "channels_first"
        observations = np.moveaxis(observations, *((-1, 1) if is_first else (1, -1)))
    return observations.astype(np.float32, order="C")


def reordering(given: str | None) -> str:
    """The one layout whose cells come in another order than the game's own."""
    return "channels_last" if given == "channels_first" else "channels_first"
