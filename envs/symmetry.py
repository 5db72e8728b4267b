"""A game's symmetries, and the eight of a square board."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .compiling.structs import Array
from .support.checks import whole_number

__all__ = [
    "SYMMETRIES",
    "Symmetry",
    "inverse",
    "square_symmetries",
    "turn_actions",
    "turn_observations",
    "turn_policies",
]

SYMMETRIES = 8


class Symmetry(NamedTuple):
    """A way to turn any position into an equal one.

    Attributes:
        actions: `actions[a]` is where action `a` goes.
        observation: A function that turns one observation. It may only move its cells.

    Examples:
        >>> mirror = Symmetry(range(7)[::-1], lambda observation: observation[:, ::-1])
        >>> mirror.actions[0]
        6
    """

    actions: Sequence[int]
    observation: Callable[[Array], Array]


def square_symmetries(size: int, actions: int) -> list[Symmetry]:
    """The seven for a board of side `size`, in an observation's first two axes.

    `actions` is how many the game has. The first are the points, and any others stay in place.

    Examples:
        >>> len(square_symmetries(8, 65))
        7
    """
    return [
        Symmetry(order.tolist(), functools.partial(turn, symmetry=number, axes=(0, 1)))
        for number, order in list(enumerate(action_maps(size, actions)))[1:]
    ]


def turn_observations(observations: Any, symmetry: Any, channels_first: bool = False) -> Any:
    """A turned copy of one observation, or of a batch. A tensor gives a tensor.

    Args:
        observations: Shape (..., size, size, planes).
        symmetry: From 0, the identity, to 7; or an array of one for each item of the batch.
        channels_first: Whether the shape is (..., planes, size, size) instead.

    Raises:
        ValueError: If the board is not square, or the symmetries do not fit the batch.

    Examples:
        >>> turn_observations(np.zeros((2, 9, 9, 17)), np.array([1, 6])).shape
        (2, 9, 9, 17)
    """
    observations = _as_array(observations)
    axes, shape = (-2, -1) if channels_first else (-3, -2), tuple(observations.shape)
    if len(shape) < 3 or shape[axes[0]] != shape[axes[1]]:
        raise ValueError(f"the shape {shape} has no square board at the axes {axes}")
    cells = np.arange(math.prod(shape[-3:])).reshape(shape[-3:])
    sources = np.stack([turn(cells, number, axes).ravel() for number in range(SYMMETRIES)])
    return _taken(observations.reshape(*shape[:-3], cells.size), sources, symmetry).reshape(shape)


def turn_policies(policies: Any, symmetry: Any) -> Any:
    """A copy of `policies`, masks or logits, of shape (..., actions), turned by `symmetry`.

    Raises:
        ValueError: If the actions are not a square board, with or without a pass after it.

    Examples:
        >>> turn_policies([1, 0, 0, 0, 5], 2).tolist()
        [0, 0, 0, 1, 5]
    """
    policies = _as_array(policies)
    return _taken(policies, _maps_for(policies.shape[-1]).argsort(), symmetry)


def turn_actions(actions: Any, symmetry: Any, num_actions: int) -> Any:
    """Where `symmetry` takes `actions`, one or an array, in a game that has `num_actions`.

    Raises:
        ValueError: If an action is out of range.

    Examples:
        >>> turn_actions([0, 81], 2, 82).tolist()
        [80, 81]
    """
    numbers = _as_numpy(actions)
    if np.any((numbers < 0) | (numbers >= num_actions)):
        raise ValueError(f"an action is an integer from 0 to {num_actions - 1}")
    turned = _maps_for(num_actions)[_checked(symmetry, numbers.shape), numbers]
    return actions.new_tensor(turned) if _is_tensor(actions) else turned


def inverse(symmetry: Any) -> Any:
    """The one that undoes `symmetry`, or each in an array.

    Examples:
        >>> inverse(1)
        3
    """
    undoing = np.array([0, 3, 2, 1, 4, 5, 6, 7])[_checked(symmetry, np.shape(symmetry))]
    return undoing if undoing.ndim else int(undoing)


def _taken(items: Any, sources: Array, symmetry: Any) -> Any:
    """Each item's last axis, in the order that `sources` has for its symmetry."""
    order = sources[_checked(symmetry, tuple(items.shape[:-1]))]
    if order.ndim == 1:
        return items[..., order] if _is_tensor(items) else items.take(order, -1)
    rows = items.reshape(-1, items.shape[-1])
    return rows[np.arange(len(rows))[:, None], order.reshape(rows.shape)].reshape(items.shape)


def _checked(symmetry: Any, shape: tuple[int, ...]) -> Any:
    numbers = _as_numpy(symmetry)
    if numbers.ndim == 0:
        return whole_number("a symmetry", numbers.item(), 0, SYMMETRIES - 1)
    if numbers.shape != shape or numbers.dtype.kind not in "iu":
        raise ValueError(f"give one symmetry, or integers of shape {shape}: one for each item")
    if np.any((numbers < 0) | (numbers >= SYMMETRIES)):
        raise ValueError(f"a symmetry must be a whole number from 0 to {SYMMETRIES - 1}")
    return numbers


def _is_tensor(items: Any) -> bool:
    return hasattr(items, "new_tensor")


def _as_array(items: Any) -> Any:
    return items if _is_tensor(items) else np.asarray(items)


def _as_numpy(items: Any) -> Array:
    return np.asarray(items.cpu() if _is_tensor(items) else items)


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
