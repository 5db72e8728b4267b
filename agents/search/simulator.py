"""How a search reaches its game: a copy of the root, on which each simulation replays its path."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.kernels import inlined
from ...envs.compiling.structs import Array, duplicate, signed
from ...envs.hooks import MAX_MOVES, NO_LEGAL_MOVE
from ...envs.plain_game import cells
from ...envs.state import bound_rules, follows_its_rules, kernel_arrays, result_of
from .hooks import PlainSearchHooks, SearchHooks
from .proofs import prove, proven_result
from .tree import MAX_DEPTH, Tree


class Simulator(NamedTuple):
    root: Array  # (1,): the position that is searched
    now: Array  # (1,): the simulation's
    scratch: Array  # (1,)
    history: Array  # each simulation overwrites the entries past the root's
    mask: Array
    rng: Array


def search_rules(state: Any, rng: Array) -> SearchHooks:
    return bound_rules(state, SearchHooks) if follows_its_rules(state) else PlainSearchHooks(rng)


def new_simulator(state: State, rng: Array, depth: int = MAX_DEPTH + MAX_MOVES) -> Simulator:
    """`depth` is the most moves that a simulation will make."""
    mask = np.zeros(len(state.legal_mask()), np.bool_)
    if not follows_its_rules(state):
        return Simulator(cells([state]), cells([None]), cells([None]), np.zeros(0), mask, rng)
    root, history = kernel_arrays(state, depth + 1)
    return Simulator(root, duplicate(root), duplicate(root), history, mask, rng)


@inlined
def follow_path(rules: SearchHooks, simulator: Simulator, tree: Tree, depth: int) -> None:
    position = simulator.now[0]
    rules.copy_position(position, simulator.root[0])
    for step in range(1, depth + 1):
        rules.play(position, signed(tree.nodes[tree.path[step]]["action"]), simulator.history)


@inlined
def exact_result(rules: SearchHooks, position: Any, tree: Tree, depth: int, solve: bool) -> float:
    """The result at the end of the path if it needs no estimate, or else NaN."""
    result: float = proven_result(tree, depth) if solve else math.nan
    if depth > 0 and math.isnan(result):
        is_over = rules.is_over(position)
        result = result_of(rules, position) if is_over else float(rules.early_result(position))
        if solve and not math.isnan(result):
            prove(tree, depth, result)
    return result


@inlined
def list_moves(rules: SearchHooks, simulator: Simulator, moves: Array) -> int:
    """The tree's kernels check no bounds, so what a game lists is checked here."""
    position, rng = simulator.now[0], simulator.rng
    count = signed(rules.order_moves(position, moves, rng, simulator.history, simulator.mask))
    if count <= 0:
        raise ValueError(NO_LEGAL_MOVE)
    is_wrong = count > len(moves)
    for index in range(min(count, len(moves))):
        is_wrong |= (moves[index] < 0) | (moves[index] >= len(moves))
    if is_wrong:
        raise IndexError("order_moves listed what is not an action")
    return count
