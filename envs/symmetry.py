"""The eight symmetries of a square board."""

import functools

import numpy as np

from .structs import Array

SYMMETRIES = 8


def turn(boards: Array, symmetry: int, axes: tuple[int, int]) -> Array:
    """A view: `symmetry % 4` quarter turns anticlockwise, after a transposition from 4 on."""
    return np.rot90(boards.swapaxes(*axes) if symmetry >= 4 else boards, symmetry % 4, axes)


@functools.cache
def action_maps(size: int, actions: int) -> Array:
    """Shape (8, actions): where each symmetry takes each action. A pass stays where it is."""
    maps = np.tile(np.arange(actions), (SYMMETRIES, 1))
    points = np.arange(size * size).reshape(size, size)
    for symmetry in range(SYMMETRIES):
        maps[symmetry, : size * size] = np.argsort(turn(points, symmetry, (0, 1)).ravel())
    return maps
