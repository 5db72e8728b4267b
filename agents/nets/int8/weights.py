"""From the tensors of a residual net, under their torch names, to the arrays of the kernel."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ....envs.compiling.structs import Array
from ..vectors import LANES, aligned
from .convolution import QUADS
from .paths import QUAD
from .rounding import round_filters

HEAD_CHANNELS = 24
HIDDEN = 48
REFERENCE_SIZE = 9
NORM_EPSILON = 1e-5
HEAD_WIDTH = 2 * LANES  # at a point: the features, then these two
LOGIT, OWNERSHIP = HEAD_CHANNELS, HEAD_CHANNELS + 1
VALUE, LEAD, SHORT_TERM, PASS = range(4)  # the scalars


class Weights(NamedTuple):
    """Channels are padded with zeros to whole groups. A dense layer's last row is its bias."""

    stem: Array  # (planes, 3, 3, channels)
    stem_biases: Array  # (channels,)
    filters: Array  # (convolutions, groups, 3, groups, QUADS, 3, LANES, QUAD) int8
    steps: Array  # (convolutions, channels): what a weight of 1 stands for
    biases: Array  # (convolutions, channels)
    pooling: Array  # (blocks,): the block's place in `overviews`, or -1
    overviews: (
        Array  # (pooling blocks, channels + 1, channels): these give the block's first biases
    )
    head: Array  # (channels + 1, HEAD_WIDTH)
    hidden: Array  # (2 * HEAD_CHANNELS + 1 + planes + 1, HIDDEN)
    scalars: Array  # (HIDDEN + 1, LANES)


def pack_weights(tensors: Mapping[str, Array], planes: int) -> Weights:
    """A `ValueError` names a tensor that is missing, misshapen or not finite."""
    net = _Tensors(tensors)
    blocks = next(n for n in itertools.count(1) if f"blocks.{n}.first.matrix" not in tensors)
    pools = [n for n in range(blocks) if f"blocks.{n}.overview.weight" in tensors]
    groups, width = net.width // LANES, net.width
    weights = Weights(
        aligned((planes, 3, 3, width), "f"),
        aligned((width,), "f"),
        aligned((2 * blocks, groups, 3, groups, QUADS, 3, LANES, QUAD), np.int8),
        aligned((2 * blocks, width), "f"),
        aligned((2 * blocks, width), "f"),
        np.array([pools.index(n) if n in pools else -1 for n in range(blocks)]),
        aligned((len(pools), width + 1, width), "f"),
        aligned((width + 1, HEAD_WIDTH), "f"),
        aligned((2 * HEAD_CHANNELS + 1 + planes + 1, HIDDEN), "f"),
        aligned((HIDDEN + 1, LANES), "f"),
    )
    stem, weights.stem_biases[:] = net.folded("stem", planes, planes)
    weights.stem[:] = stem.transpose(3, 1, 2, 0)
    for layer, (block, half) in enumerate(itertools.product(range(blocks), ("first", "second"))):
        filters, weights.biases[layer] = net.folded(f"blocks.{block}.{half}", net.channels, width)
        rounded, weights.steps[layer] = round_filters(filters)
        split = rounded.reshape(groups, LANES, 3, 3, groups, QUADS, QUAD)
        weights.filters[layer] = split.transpose(0, 2, 4, 5, 3, 1, 6)
    for overview, block in zip(weights.overviews, pools, strict=True):
        net.write_dense(f"blocks.{block}.overview", overview[:, : net.channels], net.channels)
        overview[-1] += weights.biases[2 * block]
    net.write_dense("features", weights.head[:, :HEAD_CHANNELS], net.channels)
    net.write_dense("points", weights.head[:, LOGIT : OWNERSHIP + 1], net.channels)
    net.write_dense("hidden", weights.hidden, len(weights.hidden) - 1)
    net.write_dense("scalars", weights.scalars[:, : PASS + 1], HIDDEN)
    return weights


class _Tensors:
    def __init__(self, tensors: Mapping[str, Array]) -> None:
        self._tensors = tensors
        self.channels = max(np.size(tensors.get("stem.norm.bias", ())), 1)
        self.width = -(-self.channels // LANES) * LANES

    def folded(self, name: str, inputs: int, padded_inputs: int) -> tuple[Array, Array]:
        """A convolution's filters and biases, with its batch normalisation worked in."""
        count = self.channels
        gain, bias, mean, variance = (
            self._rows(f"{name}.norm.{part}", count, 1)[:, 0]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(abs(variance) + NORM_EPSILON)
        matrix = self._rows(f"{name}.matrix", count, 9 * inputs) * gain[:, None]
        filters, biases = np.zeros((self.width, 3, 3, padded_inputs)), np.zeros(self.width)
        filters[:count, :, :, :inputs] = matrix.reshape(count, 3, 3, inputs)
        biases[:count] = bias - mean * gain
        return filters, biases

    def write_dense(self, name: str, target: Array, inputs: int) -> None:
        """Outputs past the width of `target` serve only in training."""
        target[:inputs] = self._rows(f"{name}.weight", target.shape[1], inputs).T
        target[-1] = self._rows(f"{name}.bias", target.shape[1], 1)[:, 0]

    def _rows(self, name: str, count: int, length: int) -> Array:
        rows = np.atleast_1d(self._tensors.get(name, ()))[:count].astype(np.float64)
        if len(rows) != count or rows.size != count * length or not np.isfinite(rows).all():
            raise ValueError(f"it has no {name} of {count} by {length} finite numbers")
        return rows.reshape(count, length)
