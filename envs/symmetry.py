"""The eight symmetries of a square board."""

import functools
import math
from typing import Any

import numpy as np

from .checks import whole_number
from .compiling.structs import Array

__all__ = ["SYMMETRIES", "inverse", "turn_actions", "turn_observations", "turn_policies"]

SYMMETRIES = 8


def turn_observations(observations: Array, symmetry: int, channels_first: bool = False) -> Array:
    """A turned copy of one observation, or of a batch."""
    axes = (-2, -1) if channels_first else (-3, -2)
    shape = np.shape(observations)
    if len(shape) < 3 or shape[axes[0]] != shape[axes[1]]:
        raise ValueError(f"the shape {shape} has no square board at the axes {axes}")
    return turn(np.asarray(observations), _checked(symmetry), axes).copy()


def turn_policies(policies: Array, symmetry: int) -> Array:
    """A turned copy of masks, policies or anything else whose last axis is the action."""
    actions = np.shape(policies)[-1]
    turned: Array = np.take(policies, _maps_for(actions)[inverse(symmetry)], axis=-1)
    return turned


def turn_actions(actions: Any, symmetry: int, num_actions: int) -> Any:
    """Where an action, or each in an array, lies on the turned board."""
    if np.any((np.asarray(actions) < 0) | (np.asarray(actions) >= num_actions)):
        raise ValueError(f"an action is an integer from 0 to {num_actions - 1}")
    return _maps_for(num_actions)[_checked(symmetry)][actions]


def inverse(symmetry: int) -> int:
    """The symmetry that undoes this one."""
    return symmetry if _checked(symmetry) >= 4 else -symmetry % 4


def _checked(symmetry: int) -> int:
    return whole_number("a symmetry", symmetry, 0, SYMMETRIES - 1)


def _maps_for(actions: int) -> Array:
    size = math.isqrt(actions)
    if actions - size * size > 1:
        raise ValueError(f"{actions} actions are not a square board, with or without a pass")
    return action_maps(size, actions)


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
