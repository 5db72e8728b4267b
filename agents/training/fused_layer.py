"""A convolution, its batch normalisation and its ReLU as one step of autograd, for a CPU.

torch's own layers take a pass over memory for each operation, and multiply three times as much.
Here a layer of activations is (n, rows, columns, channels), and the channels a multiple of `LANES`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.compiling.kernels import kernel
from ...envs.compiling.structs import Array
from ..nets.vectors import LANES, broadcast, load, maximum, multiply_add, store, where_positive
from . import winograd


def can_fuse(planes: Tensor, outputs: int) -> bool:
    is_plain = planes.device.type == "cpu" and planes.dtype == torch.float32
    return is_plain and outputs % LANES == 0 and not torch.compiler.is_exporting()


def fused_layer(
    planes: Tensor, matrix: Tensor, norm: nn.BatchNorm2d, addend: Tensor | None
) -> Tensor:
    """The ReLU of `norm(convolution) + addend`, with the channels first as in torch's layers."""
    if missing := -planes.shape[1] % LANES:
        planes = nn.functional.pad(planes.permute(0, 2, 3, 1), (0, missing)).permute(0, 3, 1, 2)
        matrix = nn.functional.pad(matrix.view(len(matrix), 9, -1), (0, missing)).flatten(1)
    result: Tensor = _Layer.apply(planes, matrix, norm.weight, norm.bias, addend, norm)  # type: ignore[no-untyped-call]
    return result


class _Layer(torch.autograd.Function):
    """It works in NumPy, whose operations on a few numbers take a fraction of torch's time."""

    @staticmethod
    def forward(
        context: Any,
        planes: Tensor,
        matrix: Tensor,
        gain: Tensor,
        bias: Tensor,
        addend: Tensor | None,
        norm: Any,
    ) -> Tensor:
        boards, filters = _as_boards(planes), _view(matrix).reshape(len(matrix), 3, 3, -1)
        sums, active = (_empty(*boards.shape[:3], len(matrix)) for _ in range(2))
        winograd.convolve(boards, filters.transpose(1, 2, 3, 0), sums)
        mean, variance = _update_moments(sums, norm) if norm.training else _stored_moments(norm)
        precision = 1 / np.sqrt(variance + np.float32(norm.eps))
        scale = _view(gain) * precision
        extra = np.zeros((1, 1, 1, len(matrix)), "f") if addend is None else _as_boards(addend)
        _activate(sums, np.array([scale, _view(bias) - mean * scale]), extra, active)
        context.kept = boards, filters, sums, active, scale, mean, precision
        context.was_training, context.addend_shape = norm.training, extra.shape
        return _as_planes(active)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        boards, filters, sums, active, scale, mean, precision = context.kept
        passed, totals = _empty(*sums.shape), _empty(len(sums), 2, len(filters))
        _pass_relu(_as_boards(gradients[0]), active, sums, passed, totals)
        of_bias, weighted = totals.sum(0)
        of_gain = (weighted - mean * of_bias) * precision

        # In training the mean and the variance depend on every sum, which adds a term for each.
        share = context.was_training / sums[..., 0].size
        slope = -share * scale * precision * of_gain
        terms = np.array([scale, slope, -share * scale * of_bias - slope * mean])
        of_sums, of_planes, of_addend = _empty(*sums.shape), None, None
        _pass_norm(passed, sums, terms, of_sums)
        of_filters = winograd.filter_gradient(boards, of_sums).transpose(3, 0, 1, 2)
        if context.needs_input_grad[0]:
            flipped, of_boards = filters[:, ::-1, ::-1].transpose(1, 2, 0, 3), _empty(*boards.shape)
            winograd.convolve(of_sums, flipped, of_boards)
            of_planes = _as_planes(of_boards)
        if context.needs_input_grad[4]:  # autograd sums it over a batch that shares one addend
            is_by_board = context.addend_shape[1:3] == (1, 1)
            of_addend = _as_planes(totals[:, None, :1] if is_by_board else passed)
        of_weights = of_filters.reshape(len(filters), -1), of_gain, of_bias
        return of_planes, *map(torch.from_numpy, of_weights), of_addend, None


def _view(tensor: Tensor) -> Array:
    return tensor.detach().numpy()


def _empty(*shape: int) -> Array:
    """torch's memory starts on a cache line, and NumPy's need not."""
    return torch.empty(shape).numpy()


def _as_boards(planes: Tensor) -> Array:
    return np.ascontiguousarray(_view(planes).transpose(0, 2, 3, 1))


def _as_planes(boards: Array) -> Tensor:
    return torch.from_numpy(boards.transpose(0, 3, 1, 2))


def _stored_moments(norm: Any) -> tuple[Array, Array]:
    return _view(norm.running_mean).copy(), _view(norm.running_var)


def _update_moments(sums: Array, norm: Any) -> tuple[Array, Array]:
    """The batch's mean and variance, towards which the running ones move."""
    totals, count = _empty(len(sums), 2, sums.shape[-1]), sums[..., 0].size
    _sum_powers(sums, totals)
    mean, square = totals.sum(0, np.float64) / count
    variance = np.maximum(square - mean**2, 0)
    unbiased = variance * count / max(count - 1, 1)
    for running, found in ((_view(norm.running_mean), mean), (_view(norm.running_var), unbiased)):
        running += norm.momentum * (found - running)
    _view(norm.num_batches_tracked)[...] += 1
    return mean.astype("f"), variance.astype("f")


@kernel
def _sum_powers(sums: Array, totals: Array) -> None:
    """`totals` gets each board's sum and sum of squares."""
    channels = sums.shape[-1]
    for board in range(len(sums)):
        for channel in range(0, channels, LANES):
            first = second = broadcast(0)
            for at in range(channel, sums[board].size, channels):
                number = load(sums[board], at)
                first, second = first + number, multiply_add(number, number, second)
            store(totals[board, 0], channel, first)
            store(totals[board, 1], channel, second)


@kernel
def _activate(sums: Array, line: Array, addend: Array, active: Array) -> None:
    """`addend` may be the same for every board, or for every point."""
    channels = sums.shape[-1]
    for board in range(len(sums)):
        added = addend[board % len(addend)]
        for point in range(0, sums[board].size, channels):
            extra = point if added.size > channels else 0
            for channel in range(0, channels, LANES):
                shift = load(line[1], channel) + load(added, extra + channel)
                total = multiply_add(load(sums[board], point + channel), load(line, channel), shift)
                store(active[board], point + channel, maximum(total, broadcast(0)))


@kernel
def _pass_relu(gradients: Array, active: Array, sums: Array, passed: Array, totals: Array) -> None:
    """`totals` gets each board's sum of what passed, plain and weighted by `sums`."""
    channels = sums.shape[-1]
    for board in range(len(sums)):
        for at in range(0, sums[board].size, LANES):
            gradient = where_positive(load(active[board], at), load(gradients[board], at))
            store(passed[board], at, gradient)
        for channel in range(0, channels, LANES):
            plain = weighted = broadcast(0)
            for at in range(channel, sums[board].size, channels):
                gradient = load(passed[board], at)
                plain = plain + gradient
                weighted = multiply_add(gradient, load(sums[board], at), weighted)
            store(totals[board, 0], channel, plain)
            store(totals[board, 1], channel, weighted)


@kernel
def _pass_norm(passed: Array, sums: Array, terms: Array, results: Array) -> None:
    channels = sums.shape[-1]
    for point in range(0, sums.size, channels):
        for channel in range(0, channels, LANES):
            at, total = point + channel, load(terms[2], channel)
            total = multiply_add(load(sums, at), load(terms[1], channel), total)
            store(results, at, multiply_add(load(passed, at), load(terms[0], channel), total))
