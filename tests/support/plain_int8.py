"""The 8-bit net in plain NumPy: integer convolutions, and float32 sums in the kernel's order."""

import numpy as np

F = np.float32


def convolve(activations, filters):
    """From (rows, columns, inputs) and (3, 3, inputs, outputs), in 64-bit integers."""
    rows, width, _ = activations.shape
    padded = np.pad(activations.astype(np.int64), ((1, 1), (1, 1), (0, 0)))
    taps = np.ndindex(3, 3)
    return sum(padded[y : y + rows, x : x + width] @ filters[y, x].astype("i8") for y, x in taps)


def unpacked(filters):
    """One convolution's, as (3, 3, inputs, outputs)."""
    channels = 16 * len(filters)
    return filters.transpose(1, 4, 2, 3, 6, 0, 5).reshape(3, 3, channels, channels)


def in_order(rows):
    return np.add.accumulate(rows, dtype=F)[-1]


def dense(inputs, matrix):
    total = matrix[-1]
    for index, row in enumerate(matrix[:-1]):
        total = total + inputs[..., index, None] * row
    return total


def tanh(number):
    x = np.float64(number).clip(-4.97, 4.97)
    s = x * x
    above, below = 135135 + s * (17325 + s * (378 + s)), 135135 + s * (62370 + s * (3150 + s * 28))
    return F(x * above / below)


def forward(weights, planes):
    """One position's value, lead, logits with the pass, and ownership."""
    (_, rows, width), points = planes.shape, planes[0].size
    size = (rows + width) / 2
    trunk, padded = weights.stem_biases, np.pad(planes, ((0, 0), (1, 1), (1, 1)))
    for plane, y, x in np.ndindex(len(planes), 3, 3):
        trunk = trunk + padded[plane, y : y + rows, x : x + width, None] * weights.stem[plane, y, x]
    trunk = np.maximum(trunk, 0)

    def layer(number, source):
        biases = weights.biases[number]
        if (place := weights.pooling[number]) >= 0:
            means = in_order(source.reshape(points, -1)) * F(1 / points)
            biases = dense(means, weights.overviews[place])
        peak = max(source.max(), F(1e-6))
        rounded = (source * (F(127) / peak) + F(0.5)).astype(np.uint8)
        sums = convolve(rounded, unpacked(weights.filters[number]))
        return sums.astype(F) * (weights.steps[number] * (peak / F(127))) + biases

    for number in range(0, len(weights.filters), 2):
        inner = np.maximum(layer(number, trunk), 0)
        trunk = np.maximum(layer(number + 1, inner) + trunk, 0)

    head = dense(trunk.reshape(points, -1), weights.head)
    features, ownership = in_order(np.maximum(head[:, :24], 0)) / F(points), tanh(head[:, 25])
    summary = [
        features,
        F(np.float64(features) * (size / 9 - 1)),
        [F(np.float64(in_order(ownership)) / (points / size))],
        in_order(planes.reshape(-1, points).T) / F(points),
    ]
    scalars = dense(np.maximum(dense(np.concatenate(summary), weights.hidden), 0), weights.scalars)
    return tanh(scalars[0]), tanh(scalars[1]), np.append(head[:, 24], scalars[3]), ownership
