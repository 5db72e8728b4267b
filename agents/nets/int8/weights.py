"""From the tensors of a residual net, under their torch names, to the arrays of the kernel."""

import itertools
from collections.abc import Mapping, Sequence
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
POLICIES = 3  # the one that plays, and two that serve only in training
_LARGEST_USUAL_GAIN, _LARGEST_SCALE = 1.5, 8  # both as multiples of the median channel's


class Weights(NamedTuple):
    """Channels are padded with zeros to whole groups. A dense layer's last row is its bias."""

    stem: Array  # (planes, 3, 3, channels)
    stem_biases: Array  # (channels,)
    filters: Array  # (convolutions, groups, 3, groups, QUADS, 3, LANES, QUAD) int8
    steps: Array  # (convolutions, channels): what a weight of 1 stands for
    biases: Array  # (convolutions, channels)
    pooling: Array  # (convolutions,): the place in `overviews`, or -1
    overviews: Array  # (places, channels + 1, channels): from the input's means to the biases
    head: Array  # (channels + 1, HEAD_WIDTH)
    hidden: Array  # (2 * HEAD_CHANNELS + 1 + planes + 1, HIDDEN)
    scalars: Array  # (HIDDEN + 1, PASS + passes)
    embedding: Array  # (rows, columns, channels), or with no rows
    # See the trainer's `PolicyHead`. The first role is in `head`.
    roles: int
    passes: int
    dense_actions: int
    other_roles: Array  # (channels + 1, roles - 1)
    terms: Array  # (actions, terms), or with no rows
    policy: Array  # (scores + 1, actions), or with no rows


def pack_weights(
    tensors: Mapping[str, Array], planes: int, passes: int, corrects: bool = False
) -> Weights:
    """A `ValueError` names a tensor that is missing, misshapen or not finite.

    A net from before `corrects` must keep its answers, so there the rounding errors stand.
    """
    net = _Tensors(tensors)
    roles = max((len(np.atleast_1d(tensors.get("points.bias", ()))) - 1) // POLICIES, 1)
    sides = np.shape(tensors.get("embedding", np.zeros((0, 0))))[:2]
    actions, scores = (*np.shape(tensors.get("policy.dense.weight", np.zeros((0, 0)))), 0, 0)[:2]
    blocks = next(n for n in itertools.count(1) if f"blocks.{n}.first.matrix" not in tensors)
    pools = [n for n in range(blocks) if f"blocks.{n}.overview.weight" in tensors]
    pooled = range(2 * blocks) if corrects else [2 * block for block in pools]
    groups, width = net.width // LANES, net.width
    weights = Weights(
        aligned((planes, 3, 3, width), "f"),
        aligned((width,), "f"),
        aligned((2 * blocks, groups, 3, groups, QUADS, 3, LANES, QUAD), np.int8),
        aligned((2 * blocks, width), "f"),
        aligned((2 * blocks, width), "f"),
        np.array([pooled.index(n) if n in pooled else -1 for n in range(2 * blocks)]),
        aligned((len(pooled), width + 1, width), "f"),
        aligned((width + 1, HEAD_WIDTH), "f"),
        aligned((2 * HEAD_CHANNELS + 1 + planes + 1, HIDDEN), "f"),
        aligned((HIDDEN + 1, _padded(PASS + passes)), "f"),
        aligned((*sides, width), "f"),
        roles,
        int(passes),
        actions,
        aligned((width + 1, _padded(roles - 1)), "f"),
        np.array(tensors.get("policy.terms", np.zeros((0, 0))), np.int64, ndmin=2),
        aligned((scores and scores + 1, _padded(actions)), "f"),
    )
    stem, weights.stem_biases[:] = net.folded("stem", planes, planes)
    weights.stem[:] = stem.transpose(3, 1, 2, 0)
    for block in range(blocks):
        _pack_block(net, weights, block, block in pools, corrects)
    net.write_dense("features", weights.head[:, :HEAD_CHANNELS], net.channels)
    net.write_dense("points", weights.head[:, LOGIT : OWNERSHIP + 1], net.channels)
    net.write_dense("hidden", weights.hidden, len(weights.hidden) - 1)
    # Each further role or pass comes with rows for the other policies, after those of the first.
    scalars = [
        *range(PASS + 1),
        *range(PASS + 1 + POLICIES, PASS + 1 + POLICIES * passes, POLICIES),
    ]
    net.write_dense("scalars", weights.scalars[:, : len(scalars)], HIDDEN, scalars)
    if others := range(1 + POLICIES, 1 + POLICIES * roles, POLICIES):
        net.write_dense("points", weights.other_roles[:, : roles - 1], net.channels, others)
    if scores:
        net.write_dense("policy.dense", weights.policy[:, :actions], scores)
    if weights.embedding.size:
        embedding = net.rows("embedding", sides[0], sides[1] * net.channels)
        weights.embedding[..., : net.channels] = embedding.reshape(*sides, -1)
    return weights


def _pack_block(net: "_Tensors", weights: Weights, block: int, pools: bool, corrects: bool) -> None:
    width, name = net.width, f"blocks.{block}"
    first, second = (
        net.folded(f"{name}.{half}", net.channels, width) for half in ("first", "second")
    )
    overviews = np.zeros((2, width + 1, width), "f")
    if pools:
        net.write_dense(f"{name}.overview", overviews[0, :, : net.channels], net.channels)
    if pools and corrects:
        # A channel that hears much of the board's mean grows until it sets the bytes' scale.
        gains = np.sqrt(np.square(overviews[0, :-1], dtype=float).sum(0))
        usual = _LARGEST_USUAL_GAIN * np.median(gains[: net.channels]) or np.inf
        scales = np.rint(gains / usual).clip(1, _LARGEST_SCALE)
        overviews[0] /= scales
        first = first[0] / scales[:, None, None, None], first[1] / scales
        second = second[0] * scales, second[1]
    for layer, (filters, biases), overview in zip(
        itertools.count(2 * block), (first, second), overviews, strict=False
    ):
        rounded, steps = round_filters(filters)
        split = rounded.reshape(width // LANES, LANES, 3, 3, -1, QUADS, QUAD)
        weights.filters[layer] = split.transpose(0, 2, 4, 5, 3, 1, 6)
        weights.steps[layer], weights.biases[layer] = steps, biases
        overview[-1] += weights.biases[layer]
        if corrects:  # what rounding took from each filter is given back, times its input's mean
            overview[:-1] += (filters - rounded * steps[:, None, None, None]).sum((1, 2)).T
        if (place := weights.pooling[layer]) >= 0:
            weights.overviews[place] = overview


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


class _Tensors:
    def __init__(self, tensors: Mapping[str, Array]) -> None:
        self._tensors = tensors
        self.channels = max(np.size(tensors.get("stem.norm.bias", ())), 1)
        self.width = _padded(self.channels)

    def folded(self, name: str, inputs: int, padded_inputs: int) -> tuple[Array, Array]:
        """A convolution's filters and biases, with its batch normalisation worked in."""
        count = self.channels
        gain, bias, mean, variance = (
            self.rows(f"{name}.norm.{part}", count, 1)[:, 0]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(abs(variance) + NORM_EPSILON)
        matrix = self.rows(f"{name}.matrix", count, 9 * inputs) * gain[:, None]
        filters, biases = np.zeros((self.width, 3, 3, padded_inputs)), np.zeros(self.width)
        filters[:count, :, :, :inputs] = matrix.reshape(count, 3, 3, inputs)
        biases[:count] = bias - mean * gain
        return filters, biases

    def write_dense(
        self, name: str, target: Array, inputs: int, outputs: Sequence[int] = ()
    ) -> None:
        """By default the first outputs, as many as fit. The others serve only in training."""
        outputs = list(outputs or range(target.shape[1]))
        target[:inputs] = self.rows(f"{name}.weight", outputs[-1] + 1, inputs)[outputs].T
        target[-1] = self.rows(f"{name}.bias", outputs[-1] + 1, 1)[outputs, 0]

    def rows(self, name: str, count: int, length: int) -> Array:
        rows = np.atleast_1d(self._tensors.get(name, ()))[:count].astype(np.float64)
        if len(rows) != count or rows.size != count * length or not np.isfinite(rows).all():
            raise ValueError(f"it has no {name} of {count} by {length} finite numbers")
        return rows.reshape(count, length)
