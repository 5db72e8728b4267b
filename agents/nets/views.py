"""How the positions of one game become a net's input."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...envs import State
from ...envs.catalogue import SHIPPED_GAMES
from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.structs import Array, clear, unsigned
from ...envs.declared import find_hook, layout_of, planes_of, shapes_of
from ...envs.hooks import Hooks, player_to_move
from ...envs.layouts import lay_out
from ...envs.symmetry import action_maps

INPUT_PLANES = {"go": 16, "tictactoe": 3, "tiny5": 3}  # by the kind of one of Jigo's own nets
PLANES = "planes"  # in place of a layout, for a net that takes what `write_planes` writes
_KIND_BY_WRITER = {vars(one.kind).get("write_planes"): name for name, one in SHIPPED_GAMES.items()}


class Inputs(NamedTuple):
    """Room for a batch of positions. Either `planes` or `observations` has no rows."""

    planes: Array  # flat
    observations: Array
    upright: Array  # one position's planes, as the game writes them
    orders: Array  # (symmetries, cells): where each takes each cell


@dataclass(frozen=True)
class View:
    shape: tuple[int, ...]  # of one position
    actions: int
    convert: Callable[[Array], Array] | None = None  # from observations. None for `write_planes`
    is_symmetric: bool = False  # a user's net need not be
    is_keyed: bool = False  # whether positions with one key may share an answer

    @property
    def symmetries(self) -> Array:
        """Shape (count, actions): the orders in which the net may be shown a position."""
        if self.is_symmetric:
            return action_maps(self.shape[-1], self.actions)
        return np.arange(self.actions)[None]

    def new_inputs(self, count: int, state: State) -> Inputs:
        seen, has_planes = np.asarray(state.observe(0)), self.convert is None
        upright = np.zeros(self.shape if has_planes else (1, 1, 1), np.float32)
        cells = np.arange(upright[0].size)
        return Inputs(
            np.zeros((count * has_planes, math.prod(self.shape)), np.float32),
            np.zeros((count * (not has_planes), *seen.shape), seen.dtype),
            upright,
            self.symmetries.take(cells, 1) if self.is_symmetric else cells[None],
        )

    def batch(self, inputs: Inputs, count: int) -> Array:
        """The first `count` of them, as the net takes them."""
        if self.convert is None:
            return inputs.planes[:count].reshape(count, *self.shape)
        return self.convert(inputs.observations[:count])

    def planes(self, state: Any) -> Array:
        """One position, the right way up."""
        if self.convert is None:
            return planes_of(state)
        return np.squeeze(self.convert(np.asarray(state.observe(state.to_play))[None]), 0)


def net_kind(state: State) -> str | None:
    """The shipped game whose planes this one writes, and whose nets therefore play it."""
    writer = getattr(find_hook(state, "write_planes"), "func", None)
    return _KIND_BY_WRITER.get(writer) if writer else None


def built_in_view(kind: str | None, state: State) -> View | None:
    """The input of one of our own kinds of net, or None if it does not play this game."""
    actions, played = len(state.legal_mask()), net_kind(state)
    size = math.isqrt(actions)
    if kind is not None and kind == played:
        return View((INPUT_PLANES[kind], size, size), actions, is_symmetric=True, is_keyed=True)
    if (kind, played, size) == ("tiny5", "go", 5):
        return observation_view(state, "channels_last")
    return None


def observation_view(state: State, layout: str) -> View:
    """What the side to move sees, in one of `LAYOUTS` or as `PLANES`.

    A game's key speaks for its planes if it has any, and else for its observations.
    """
    actions, shapes = len(state.legal_mask()), shapes_of(state)
    has_planes, has_key = (bool(find_hook(state, name)) for name in ("write_planes", "key"))
    if layout == PLANES:
        if not (shapes and has_planes):
            raise ValueError("observation=planes is for a game that has the hook write_planes")
        return View((shapes.planes, *shapes.sides), actions, is_keyed=has_key)
    convert = functools.partial(lay_out, layout=layout, given=layout_of(state))
    shape = convert(np.asarray(state.observe(0))[None]).shape[1:]
    return View(shape, actions, convert, is_keyed=has_key and not has_planes)


@inlined
def write_input(
    rules: Hooks,
    position: Any,
    inputs: Inputs,
    row: int,
    symmetry: int,
    history: Array,
    scratch: Any,
) -> None:
    if len(inputs.planes):
        clear(inputs.upright, inputs.upright.size)
        rules.write_planes(position, inputs.upright, history, scratch)
        _turn(inputs.upright, inputs.orders[symmetry], inputs.planes[row])
    else:
        clear(inputs.observations[row], inputs.observations[row].size)
        rules.write_observation(position, player_to_move(rules, position), inputs.observations[row])


@kernel
def _turn(upright: Array, order: Array, turned: Array) -> None:
    count, rows, columns = upright.shape
    for row in range(rows):
        for column in range(columns):
            cell = order[row * columns + column]
            for plane in range(count):
                turned[unsigned(plane * len(order) + cell)] = upright[plane, row, column]
