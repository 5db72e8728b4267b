"""The simulation loop, written once for every game.

The loop reaches the game through a `Simulator`. If that is a named tuple of arrays, Numba compiles
its methods into the loop. Any other simulator runs the same loop in Python, around the compiled
tree.
"""

import functools
from typing import Any, Protocol

from numba.extending import overload

from ...envs.kernels import JIT_OPTIONS, Function, kernel
from ...envs.structs import Array
from .tree import Tree, back_up, can_expand, descend, expand


class Simulator(Protocol):
    """A scratch copy of the position being searched."""

    def restart(self) -> None:
        """Go back to the position being searched."""

    def play(self, action: int) -> None: ...

    def to_play(self) -> int: ...

    def list_moves(self, moves: Array) -> int:
        """Write the legal actions in the order to try them, and return how many there are."""

    def play_out(self) -> float:
        """Finish the game. Returns 1 if the first player won, -1 if the second did, or 0."""


def _compiled_by_method(function: Function) -> Function:
    """In a kernel, where tuples have no methods, let `function` stand for the method `_name`."""

    @functools.wraps(function)
    def find_method(simulator: Any, *_: Any) -> Any:
        return getattr(simulator.instance_class, function.__name__.removeprefix("_"))

    overload(function, jit_options=JIT_OPTIONS, strict=False)(find_method)
    return function


@_compiled_by_method
def _restart(simulator: Simulator) -> None:
    simulator.restart()


@_compiled_by_method
def _play(simulator: Simulator, action: int) -> None:
    simulator.play(action)


@_compiled_by_method
def _to_play(simulator: Simulator) -> int:
    return simulator.to_play()


@_compiled_by_method
def _list_moves(simulator: Simulator, moves: Array) -> int:
    return simulator.list_moves(moves)


@_compiled_by_method
def _play_out(simulator: Simulator) -> float:
    return simulator.play_out()


def _simulate(
    tree: Tree, simulator: Simulator, moves: Array, exploration: float, count: int
) -> None:
    for _ in range(count):
        depth = descend(tree, exploration)
        _restart(simulator)
        for step in range(1, depth + 1):
            _play(simulator, tree.actions[step])
        if can_expand(tree, depth, len(moves)):
            move_count = _list_moves(simulator, moves)
            if move_count > 0:
                depth = expand(tree, depth, _to_play(simulator), moves, move_count)
                _play(simulator, tree.actions[depth])
        back_up(tree, depth, _play_out(simulator))


_simulate_compiled = kernel(_simulate)


def simulate(
    tree: Tree, simulator: Simulator, moves: Array, exploration: float, count: int
) -> None:
    """Add `count` simulations to the tree. `moves` is working space with a slot for each action."""
    loop = _simulate_compiled if isinstance(simulator, tuple) else _simulate
    loop(tree, simulator, moves, exploration, count)
