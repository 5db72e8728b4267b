"""How the positions of one game become a net's input."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.kernels import inlined
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.structs import Array, clear, duplicate
from ...envs.hooks import Hooks, find_hook
from ...envs.layouts import lay_out
from ...envs.state import bound_rules, follows_its_rules, kernel_arrays, player_to_move
from ...envs.symmetry import action_maps

INPUT_PLANES = {"go": 16, "tictactoe": 3, "tiny5": 3}  # by the kind of one of Jigo's own nets


class NetHooks(Hooks):
    def write_planes(
        self, position: Any, planes: Array, order: Array, history: Array, scratch: Any
    ) -> None:
        """For a game with a `net_kind`: that net's input, into flat zeros.

        Action `a` is to lie at point `order[a]`. `scratch` is a position, as working space.
        """


class Inputs(NamedTuple):
    """Room for a batch of positions. One of the two has no rows."""

    planes: Array  # flat
    observations: Array


@dataclass(frozen=True)
class View:
    shape: tuple[int, ...]  # of one position
    actions: int
    convert: Callable[[Array], Array] | None = None  # from observations. None for `write_planes`

    @property
    def symmetries(self) -> Array:
        """Shape (count, actions): the orders in which the net may be shown a position."""
        if self.convert is None:
            return action_maps(self.shape[-1], self.actions)
        return action_maps(0, self.actions)[:1]  # a user's net need not be symmetric

    def new_inputs(self, count: int, state: State) -> Inputs:
        seen, has_planes = np.asarray(state.observe(0)), self.convert is None
        return Inputs(
            np.zeros((count * has_planes, math.prod(self.shape)), np.float32),
            np.zeros((count * (not has_planes), *seen.shape), seen.dtype),
        )

    def batch(self, inputs: Inputs, count: int) -> Array:
        """The first `count` of them, as the net takes them."""
        if self.convert is None:
            return inputs.planes[:count].reshape(count, *self.shape)
        return self.convert(inputs.observations[:count])

    def planes(self, state: Any) -> Array:
        """One position, the right way up."""
        if self.convert is not None:
            return np.squeeze(self.convert(np.asarray(state.observe(state.to_play))[None]), 0)
        planes, (position, history) = np.zeros(self.shape, np.float32), kernel_arrays(state, 0)
        arrays = position, planes.reshape(-1), self.symmetries[0], history, duplicate(position)
        _write_planes(bound_rules(state, NetHooks), *arrays)
        return planes


def net_kind(state: State) -> str | None:
    """The kind of Jigo's own net that this game writes planes for, if any."""
    return find_hook(state.game, "net_kind") if follows_its_rules(state) else None


def built_in_view(kind: str | None, state: State) -> View | None:
    """The input of one of our own kinds of net, or None if it does not play this game."""
    actions, played = len(state.legal_mask()), net_kind(state)
    size = math.isqrt(actions)
    if kind is not None and kind == played:
        return View((INPUT_PLANES[kind], size, size), actions)
    if (kind, played, size) == ("tiny5", "go", 5):
        return View((INPUT_PLANES["tiny5"], size, size), actions, colour_planes)
    return None


def colour_planes(observations: Array) -> Array:
    """tiny5's input, from the Go observations of the side to move: black, white and empty."""
    theirs, own, is_white = (observations[..., plane] for plane in (0, 1, -1))
    black, white = np.where(is_white, theirs, own), np.where(is_white, own, theirs)
    return np.stack([black, white, ~(black | white)], 1, dtype=np.float32)


def observation_view(state: State, layout: str) -> View:
    """The observation of the side to move, in one of `LAYOUTS`."""
    convert = functools.partial(lay_out, layout=layout)
    shape = convert(np.asarray(state.observe(0))[None]).shape[1:]
    return View(shape, len(state.legal_mask()), convert)


@inlined
def write_input(
    rules: NetHooks,
    position: Any,
    inputs: Inputs,
    row: int,
    order: Array,
    history: Array,
    scratch: Any,
) -> None:
    if len(inputs.planes):
        clear(inputs.planes[row], inputs.planes.shape[1])
        rules.write_planes(position, inputs.planes[row], order, history, scratch)
    else:
        clear(inputs.observations[row], inputs.observations[row].size)
        rules.write_observation(position, player_to_move(rules, position), inputs.observations[row])


@game_kernel
def _write_planes(
    rules: NetHooks, positions: Array, planes: Array, order: Array, history: Array, scratch: Array
) -> None:
    rules.write_planes(positions[0], planes, order, history, scratch[0])
