"""How the positions of one game become a net's input."""

import functools
import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...envs import State, Symmetry
from ...envs.binding import symmetries_of
from ...envs.catalogue import SHIPPED_GAMES
from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.structs import Array, clear, unsigned
from ...envs.declared import find_hook, layout_of, planes_of, shapes_of
from ...envs.hooks import Hooks, player_to_move
from ...envs.layouts import LAYOUTS, lay_out, rearranged
from ...envs.state import Prepared, follows_its_rules

PLANES = "planes"  # in place of a layout, for a net that takes what `write_planes` writes
_KIND_BY_WRITER = {vars(one.kind).get("write_planes"): name for name, one in SHIPPED_GAMES.items()}
_NOTHING = np.zeros(0, np.int64)
_KEPT_VIEWS = weakref.WeakKeyDictionary[Prepared, dict["Reading", "View"]]()


class Inputs(NamedTuple):
    """Room for a batch of positions, as `planes` unless that has no rows."""

    planes: Array  # flat, each in its symmetry
    observations: Array  # beside `planes`, one row from which to make them, or none
    upright: Array  # one position's planes
    bits: Array  # the same memory, as integers
    mask: Array
    orders: Array  # these three are the view's
    sources: Array
    landings: Array


@dataclass(frozen=True)
class View:
    """It has the symmetries in which the net may be shown a position, the upright one first."""

    shape: tuple[int, ...]  # of one position
    symmetries: Array  # (symmetries, actions): where each takes each action
    orders: Array  # (symmetries, numbers): where each gets each number of the input from
    cells: Array  # (symmetries, cells): the same for the board's cells, if it has any
    is_keyed: bool  # whether positions may share an answer
    convert: Callable[[Array], Array] | None = None  # for a net that takes plain observations
    # For planes that are made from the observation: where in it each number comes from, and the
    # cell on which each action ends, or -1.
    sources: Array = field(default_factory=_NOTHING.copy)
    landings: Array = field(default_factory=_NOTHING.copy)

    @property
    def actions(self) -> int:
        return int(self.symmetries.shape[1])

    @property
    def has_own_planes(self) -> bool:
        """Whether the input is what the game's hook `write_planes` writes."""
        return self.convert is None and not len(self.sources)

    def new_inputs(self, count: int, state: State) -> Inputs:
        seen, has_planes = np.asarray(state.observe(0)), self.convert is None
        upright = np.zeros(self.shape if has_planes else (1, 1, 1), np.float32)
        rows = min(len(self.sources), 1) if has_planes else count
        return Inputs(
            np.zeros((count * has_planes, math.prod(self.shape)), np.float32),
            np.zeros((rows, *seen.shape), seen.dtype),
            upright,
            upright.reshape(-1).view(np.uint32),
            np.zeros(self.actions, np.bool_),
            self.orders,
            self.sources,
            self.landings,
        )

    def batch(self, inputs: Inputs, count: int) -> Array:
        """The first `count` of them, as the net takes them."""
        if self.convert is None:
            return inputs.planes[:count].reshape(count, *self.shape)
        return self.convert(inputs.observations[:count])

    def planes(self, state: Any) -> Array:
        """One position, the right way up."""
        if self.has_own_planes:
            return planes_of(state)
        seen = np.ascontiguousarray(state.observe(state.to_play))
        if self.convert is not None:
            return np.squeeze(self.convert(seen[None]), 0)
        upright, mask = np.zeros(self.shape, np.float32), np.array(state.legal_mask(), np.bool_)
        _make_planes(seen, self.sources, int(state.to_play), mask, self.landings, upright)
        return upright


class Reading(NamedTuple):
    """How one of Jigo's residual nets reads a game."""

    layout: str = PLANES  # or else where the observation has its planes
    sees_moves: bool = False  # whether a plane shows where the legal moves end
    is_symmetric: bool = True


def net_kind(state: State) -> str | None:
    """The shipped game whose planes this one writes, and whose nets therefore play it."""
    writer = getattr(find_hook(state, "write_planes"), "func", None)
    return _KIND_BY_WRITER.get(writer) if writer else None


def resnet_view(state: State, reading: Reading, game: Any = None) -> View:
    """`game` is for a state that names none."""
    kept = _KEPT_VIEWS.setdefault(state._prepared, {}) if follows_its_rules(state) else {}
    if reading not in kept:
        game = getattr(state, "game", game)
        kept[reading] = _board_view(state, reading, symmetries_of(game) * reading.is_symmetric)
    return kept[reading]


def observation_view(state: State, layout: str, symmetries: Sequence[Symmetry] = ()) -> View:
    """For a user's net: what the side to move sees, in one of `LAYOUTS` or as `PLANES`.

    A game's key speaks for its planes if it has any, and else for its observations.
    """
    if layout == PLANES:
        return _board_view(state, Reading(), symmetries)
    given, numbers = layout_of(state), _numbered(state)
    sources, orders = _orders(numbers, symmetries, layout, given)
    cells = np.zeros((len(orders), 0), np.uint32)
    if given in LAYOUTS[:2]:
        first = _orders(numbers, symmetries, "channels_first", given)[1][:, 0]
        cells = first.reshape(len(first), -1) % first[0].size
    return View(
        sources.shape,
        _action_maps(state, symmetries),
        orders.reshape(len(orders), -1),
        cells,
        bool(find_hook(state, "key")) and not find_hook(state, "write_planes"),
        functools.partial(lay_out, layout=layout, given=given),
    )


def _board_view(state: State, reading: Reading, symmetries: Sequence[Symmetry]) -> View:
    """Planes of the game's own, or else its observation's, one for each mover, and the moves."""
    shapes, has_own = shapes_of(state), reading.layout == PLANES
    if has_own and not find_hook(state, "write_planes"):
        raise ValueError("observation=planes is for a game that has the hook write_planes")
    given = layout_of(state) if has_own else reading.layout
    sources, orders = _orders(_numbered(state), symmetries, "channels_first", given)
    count, *sides = sources.shape
    planes, cells = np.divmod(orders.reshape(len(orders), count, -1), math.prod(sides))
    # Nothing says how a symmetry that is more than a turn of the board changes other planes.
    is_usable = (cells == cells[:, :1]).all((1, 2))
    if shapes and has_own:
        is_usable &= (planes == planes[:1]).all((1, 2))
        count = shapes.planes
    else:
        count += 2 + reading.sees_moves
    turned = np.arange(count)[:, None] * math.prod(sides) + cells[:, :1]
    if not has_own:
        turned[:, : len(sources)] = orders.reshape(planes.shape)
    return View(
        (count, *sides),
        _action_maps(state, symmetries)[is_usable],
        turned.reshape(len(turned), -1)[is_usable].astype(np.uint32),
        cells[is_usable, 0],
        is_keyed=True,
        sources=_NOTHING if has_own else sources.ravel(),
        landings=_landings(state) if reading.sees_moves else _NOTHING,
    )


def _numbered(state: State) -> Array:
    shape = np.shape(state.observe(0))
    return np.arange(math.prod(shape), dtype=np.int64).reshape(shape)


def _orders(
    numbers: Array, symmetries: Sequence[Symmetry], layout: str, given: str | None
) -> tuple[Array, Array]:
    """The observation's `numbers` in that layout, and where in that each symmetry gets each."""
    turned = np.stack([numbers, *(one.observation(numbers) for one in symmetries)])
    turned, places = rearranged(turned, layout, given), np.empty(numbers.size, np.uint32)
    places[turned[0].ravel()] = np.arange(numbers.size)
    return turned[0], places[turned]


def _action_maps(state: State, symmetries: Sequence[Symmetry]) -> Array:
    upright = np.arange(len(state.legal_mask()))
    return np.array([upright, *(one.actions for one in symmetries)], np.int64)


def _landings(state: State) -> Array:
    shapes = shapes_of(state)
    if not (shapes and (board := shapes.board)):
        raise ValueError("the net was trained with the game's board, which it no longer declares")
    last = (cells[-1] if cells else (0, -1) for cells in map(board.touched, range(shapes.actions)))
    return np.array([row * board.shape[1] + column for row, column in last], np.int64)


@inlined
def write_input(
    rules: Hooks, position: Any, inputs: Inputs, row: int, history: Array, scratch: Any
) -> None:
    """Planes are left in `upright`, until `turn_input` gives them their row."""
    clear(inputs.upright, inputs.upright.size)
    if not len(inputs.observations):
        rules.write_planes(position, inputs.upright, history, scratch)
        return
    seen = inputs.observations[0 if len(inputs.planes) else row]
    player = player_to_move(rules, position)
    clear(seen, seen.size)
    rules.write_observation(position, player, seen)
    if len(inputs.landings):
        clear(inputs.mask, len(inputs.mask))
        rules.write_mask(position, inputs.mask, history)
    if len(inputs.planes):
        _make_planes(seen, inputs.sources, player, inputs.mask, inputs.landings, inputs.upright)


@kernel
def turn_input(upright: Array, orders: Array, symmetry: int, planes: Array, row: int) -> None:
    if len(planes):
        order, turned = orders[symmetry], planes[row]
        for index in range(unsigned(len(order))):
            turned[index] = upright.flat[order[index]]


@kernel
def _make_planes(
    seen: Array, sources: Array, player: int, mask: Array, landings: Array, upright: Array
) -> None:
    """`upright` is zero. The mover's plane of ones also shows a net where the board ends."""
    cells, first = upright[0].size, len(sources)
    for index in range(unsigned(first)):
        upright.flat[index] = seen.flat[unsigned(sources[index])]
    for cell in range(cells):
        upright.flat[unsigned(first + player * cells + cell)] = 1
    for action in range(len(landings)):
        if mask[action] and landings[action] >= 0:
            upright.flat[first + 2 * cells + landings[action]] = 1
