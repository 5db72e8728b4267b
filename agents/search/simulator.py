"""How a search reaches its game.

Each search loop is written once, against a `Simulator`. If that is a named tuple of arrays, Numba
compiles its methods into the loop. Any other simulator runs the same loop in Python, around the
compiled tree. Results are the first player's: 1, 0 or -1.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Protocol, cast

from numba.extending import overload

from ...envs.compiling.kernels import JIT_OPTIONS, Function, inlined, kernel
from ...envs.compiling.structs import Array
from .proofs import prove, proven_result
from .tree import Tree


class Simulator(Protocol):
    """A scratch copy of the position being searched."""

    def restart(self) -> None:
        """Go back to the position being searched."""

    def play(self, action: int) -> None: ...

    def to_play(self) -> int: ...

    def known_result(self) -> float:
        """The result if it is beyond doubt, as at the end of the game, or else NaN."""

    def list_moves(self, moves: Array) -> int:
        """Write the legal actions in the order to try them, and return how many there are."""

    def head_start(self, action: int) -> float:
        """Wins that UCT adds to a move's total when it selects. Such moves are listed first."""

    def play_out(self) -> float:
        """Finish the game quickly, and return its result."""

    def trace_out(self, credits: Array) -> float:
        """Finish the game well, and return its result.

        `credits` is all zero, by action. Whoever plays an action first gets up to 1 for it:
        positive for the first player, negative for the second.
        """

    def guess_worth(self, action: int) -> float:
        """How good a legal move looks for the player to move, in [-1, 1]."""

    def lead(self) -> float:
        """The first player's present lead, squashed into [-1, 1]. 0 if there is no score."""

    def barred_move(self) -> int:
        """A legal move that a net is not to suggest, such as an early pass, or -1."""

    def cache_key(self) -> int:
        """Equal for positions of one game that may share a net's answer, or else `NO_KEY`."""

    def write_planes(self, planes: Array, order: Array) -> None:
        """A net's input, into flat zeros, turned so that action `a` lies at point `order[a]`."""


def method(name: str) -> Callable[..., Any]:
    """A function that calls a method of its first argument, for kernels, where tuples have none."""

    def call(simulator: Any, *arguments: Any) -> Any:
        return getattr(simulator, name)(*arguments)

    def find_method(simulator: Any, *_: Any) -> Any:
        return getattr(simulator.instance_class, name)

    call.__name__ = call.__qualname__ = name
    overload(call, jit_options=JIT_OPTIONS, strict=False)(find_method)
    return call


def search_loop(loop: Function) -> Function:
    """Run `loop(tree, simulator, ...)` compiled if the simulator allows it, or else in Python."""
    compiled = kernel(loop)

    @functools.wraps(loop)
    def run(tree: Tree, simulator: Any, *arguments: Any) -> Any:
        return (compiled if isinstance(simulator, tuple) else loop)(tree, simulator, *arguments)

    return cast(Function, run)


restart = method("restart")
play = method("play")
to_play = method("to_play")
known_result = method("known_result")
list_moves = method("list_moves")
head_start = method("head_start")
play_out = method("play_out")
trace_out = method("trace_out")
guess_worth = method("guess_worth")
lead = method("lead")
barred_move = method("barred_move")
cache_key = method("cache_key")
write_planes = method("write_planes")


@inlined
def follow_path(tree: Tree, simulator: Simulator, depth: int) -> None:
    restart(simulator)
    for step in range(1, depth + 1):
        play(simulator, tree.nodes[tree.path[step]]["action"])


@inlined
def exact_result(tree: Tree, simulator: Simulator, depth: int, solve: bool) -> float:
    """The result at the end of the path if it needs no estimate, or else NaN."""
    result: float = proven_result(tree, depth) if solve else math.nan
    if depth > 0 and math.isnan(result):
        result = known_result(simulator)
        if solve and not math.isnan(result):
            prove(tree, depth, result)
    return result


@kernel
def write_root_planes(planes: Array, simulator: Simulator, order: Array) -> None:
    restart(simulator)
    write_planes(simulator, planes, order)
