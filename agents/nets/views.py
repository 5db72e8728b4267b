"""How the positions of one game become a net's input."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...envs import State
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array
from ...envs.go import GoState
from ...envs.symmetry import action_maps
from ...envs.tictactoe import SQUARES, TicTacToeState
from ..go.planes import PLANES as GO_PLANES
from ..search.cache import Cache
from ..search.puct import Leaves, new_leaves
from ..search.simulator import Simulator, write_root_planes
from ..search.simulators import PythonSimulator, new_simulator, observe

INPUT_PLANES = {"go": GO_PLANES, "tictactoe": 3, "tiny5": 3}


@dataclass(frozen=True)
class View:
    shape: tuple[int, ...]  # of one position
    actions: int
    encode: Callable[[State], Array] | None = None  # None where the compiled simulator does it

    def simulator(self, state: State, rng: Array) -> Simulator:
        if self.encode is None:
            return new_simulator(state, rng)
        return PythonSimulator(state, rng, self.encode)

    def leaves(self, count: int, rng: Array, cache: Cache) -> Leaves:
        # A user's game, or a user's net, need not be symmetric.
        is_turned = self.encode is None
        maps = action_maps(self.shape[-1] if is_turned else 0, self.actions)
        symmetries = maps if is_turned else maps[:1]
        return new_leaves(count, math.prod(self.shape), symmetries, rng, cache)

    def planes(self, state: State) -> Array:
        """One position, the right way up."""
        if self.encode is not None:
            return np.asarray(self.encode(state), np.float32)
        planes = np.zeros(self.shape, np.float32)
        order = action_maps(self.shape[-1], self.actions)[0]
        write_root_planes(planes.reshape(-1), new_simulator(state, _UNUSED_RNG), order)
        return planes


_UNUSED_RNG = new_rng(0)


def built_in_view(kind: str, state: State) -> View | None:
    """The input of one of our own kinds of net, or None if it does not play this game."""
    size = state.game.board_size if type(state) is GoState else 0
    if kind == "tictactoe" and type(state) is TicTacToeState:
        return View((INPUT_PLANES[kind], 3, 3), SQUARES)
    if kind == "go" and size:
        return View((INPUT_PLANES[kind], size, size), size**2 + 1)
    if kind == "tiny5" and size == 5:
        return View((INPUT_PLANES[kind], 5, 5), 26, colour_planes)
    return None


def colour_planes(state: State) -> Array:
    """tiny5's input: black, white and empty."""
    assert isinstance(state, GoState)
    planes: Array = state.board == np.array([1, -1, 0])[:, None, None]
    return planes


def observation_views(state: State) -> list[View]:
    """The layouts in which a user's net may want the observation of the side to move."""
    shape, actions = observe(state).shape, len(state.legal_mask())
    views = [View(shape, actions, observe)]
    if len(shape) == 3:
        views.append(View((shape[2], *shape[:2]), actions, _channels_first))
    return [*views, View((math.prod(shape),), actions, lambda state: observe(state).ravel())]


def _channels_first(state: State) -> Array:
    return observe(state).transpose(2, 0, 1)
