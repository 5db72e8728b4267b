"""A convolution, its batch normalisation and its ReLU as one step of autograd, for a CPU.

torch's own layers take a pass over memory for each operation, and multiply three times as much.
Here a layer of activations is (n, size, size, channels), and the channels a multiple of `LANES`.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ...envs.compiling.kernels import kernel
from ...envs.compiling.structs import Array
from ..nets.vectors import LANES, broadcast, load, maximum, multiply_add, store, where_positive
from . import winograd


def can_fuse(planes: Tensor, outputs: int) -> bool:
    if torch.compiler.is_exporting() or planes.shape[2] != planes.shape[3]:
        return False
    is_plain = planes.device.type == "cpu" and planes.dtype == torch.float32
    return is_plain and planes.shape[1] % LANES == outputs % LANES == 0


def fused_layer(
    planes: Tensor, matrix: Tensor, norm: nn.BatchNorm2d, addend: Tensor | None
) -> Tensor:
    """The ReLU of `norm(convolution) + addend`, with the channels first as in torch's layers."""
    addend = torch.zeros(len(planes), len(matrix), 1, 1) if addend is None else addend
    boards, extra = (one.permute(0, 2, 3, 1).contiguous() for one in (planes, addend))
    result: Tensor = _Layer.apply(boards, matrix, norm.weight, norm.bias, extra, norm)  # type: ignore[no-untyped-call]
    return result.permute(0, 3, 1, 2)


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        boards: Tensor,
        matrix: Tensor,
        gain: Tensor,
        bias: Tensor,
        addend: Tensor,
        norm: Any,
    ) -> Tensor:
        sums, active = (torch.empty(*boards.shape[:3], len(matrix)) for _ in range(2))
        winograd.convolve(_view(boards), _filters(matrix).transpose(1, 2, 3, 0), sums.numpy())
        mean, variance = _update_moments(sums, norm) if norm.training else _stored_moments(norm)
        precision = (variance + norm.eps).rsqrt()
        line = torch.stack([gain * precision, bias - mean * gain * precision])
        _activate(sums.numpy(), line.numpy(), _view(addend), active.numpy())
        context.save_for_backward(boards, matrix, sums, active, line[0], mean, precision)
        context.was_training, context.addend_shape = norm.training, addend.shape
        return active

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        boards, matrix, sums, active, scale, mean, precision = context.saved_tensors
        passed, totals = torch.empty_like(sums), torch.empty(len(sums), 2, len(matrix))
        _pass_relu(*map(_view, (gradients[0].contiguous(), active, sums, passed, totals)))
        of_bias, weighted = totals.sum(0)
        of_gain = (weighted - mean * of_bias) * precision
        of_addend = passed if passed.shape == context.addend_shape else totals[:, None, :1]

        # In training the mean and the variance depend on every sum, which adds a term for each.
        share = context.was_training / sums[..., 0].numel()
        slope = -share * scale * precision * of_gain
        terms = torch.stack([scale, slope, -share * scale * of_bias - slope * mean])
        of_sums, of_boards = torch.empty_like(sums), None
        _pass_norm(*map(_view, (passed, sums, terms, of_sums)))
        of_filters = torch.from_numpy(winograd.filter_gradient(_view(boards), of_sums.numpy()))
        if context.needs_input_grad[0]:
            flipped = _filters(matrix)[:, ::-1, ::-1].transpose(1, 2, 0, 3)
            winograd.convolve(
                of_sums.numpy(), flipped, (of_boards := torch.empty_like(boards)).numpy()
            )
        of_matrix = of_filters.permute(3, 0, 1, 2).reshape(matrix.shape)
        return of_boards, of_matrix, of_gain, of_bias, of_addend, None


def _view(tensor: Tensor) -> Array:
    return tensor.detach().numpy()


def _filters(matrix: Tensor) -> Array:
    """Shape (outputs, 3, 3, inputs)."""
    return _view(matrix).reshape(len(matrix), 3, 3, -1)


def _stored_moments(norm: Any) -> tuple[Tensor, Tensor]:
    return norm.running_mean.clone(), norm.running_var


def _update_moments(sums: Tensor, norm: Any) -> tuple[Tensor, Tensor]:
    """The batch's mean and variance, towards which the running ones move."""
    totals, count = torch.empty(len(sums), 2, sums.shape[-1]), sums[..., 0].numel()
    _sum_powers(sums.numpy(), totals.numpy())
    mean, square = totals.double().sum(0) / count
    mean, variance = mean.float(), (square - mean**2).clamp(min=0).float()
    norm.running_mean.lerp_(mean, norm.momentum)
    norm.running_var.lerp_(variance * count / max(count - 1, 1), norm.momentum)
    norm.num_batches_tracked += 1
    return mean, variance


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
    """`addend` has a number for each point, or one for each board."""
    channels = sums.shape[-1]
    for board in range(len(sums)):
        for point in range(0, sums[board].size, channels):
            extra = point if addend.size == sums.size else 0
            for channel in range(0, channels, LANES):
                shift = load(line[1], channel) + load(addend[board], extra + channel)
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
