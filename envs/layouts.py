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
    return rearranged(observations, layout, given).astype(np.float32, order="C")


def rearranged(observations: Array, layout: str, given: str | None) -> Array:
    """The batch in that layout, with its own dtype. It may be a view."""
    if layout == "flat":
        return observations.reshape(len(observations), -1)
    if layout != reordering(given):
        return observations
    return np.moveaxis(observations, *((-1, 1) if layout == "channels_first" else (1, -1)))


def reordering(given: str | None) -> str:
    """The one layout whose cells come in another order than the game's own."""
    return "channels_last" if given == "channels_first" else "channels_first"
