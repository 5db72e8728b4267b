"""How a search reaches its game: a copy of the root, on which each simulation replays its path."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.kernels import inlined, inlined_kernel
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.structs import Array, clear, duplicate, signed
from ...envs.declared import find_hook, shapes_of
from ...envs.game import legal_actions
from ...envs.hooks import MAX_MOVES, NO_LEGAL_MOVE, Hooks, result_of
from ...envs.plain_game import cells
from ...envs.state import bound_rules, follows_its_rules, kernel_arrays
from .proofs import prove, proven_result
from .tree import MAX_DEPTH, Tree


class Simulator(NamedTuple):
    root: Array  # (1,): the position that is searched
    now: Array  # (1,): the simulation's
    scratch: Array  # (1,)
    history: Array  # each simulation overwrites the entries past the root's
    mask: Array
    head_starts: Array  # by action, for the moves that were last listed
    rng: Array


def new_simulator(state: State, rng: Array, depth: int = MAX_DEPTH + MAX_MOVES) -> Simulator:
    """`depth` is the most moves that a simulation will make."""
    actions = len(state.legal_mask())
    others = np.zeros(actions, np.bool_), np.zeros(actions, np.float32), rng
    if not follows_its_rules(state):
        return Simulator(cells([state]), cells([None]), cells([None]), np.zeros(0), *others)
    root, history = kernel_arrays(state, depth + 1)
    return Simulator(root, duplicate(root), duplicate(root), history, *others)


def barred_at_root(state: State) -> int:
    """The move that the game bars there, unless it is the only one. Otherwise -1."""
    if not (follows_its_rules(state) and find_hook(state, "barred_action")):
        return -1
    action = _barred_at_root(bound_rules(state), kernel_arrays(state, 0)[0])
    return action if set(legal_actions(state)) - {action} else -1


def margin_scale_of(state: State) -> float:
    shapes = shapes_of(state)
    return float((shapes and shapes.margin_scale) or math.inf)


@game_kernel
def _barred_at_root(rules: Hooks, positions: Array) -> int:
    return signed(rules.barred_action(positions[0], True))


@inlined
def squashed_lead(rules: Hooks, position: Any, scale: float) -> float:
    """The first player's margin in [-1, 1], where the result is known."""
    if scale == math.inf:  # the game has none
        return 0.0
    is_over = rules.is_over(position)
    margin = float(rules.margin(position)) if is_over else float(rules.estimate_margin(position))
    return squash(margin, scale)


@inlined
def squash(margin: float, scale: float) -> float:
    return margin / (abs(margin) + scale)


@inlined
def follow_path(rules: Hooks, simulator: Simulator, tree: Tree, depth: int) -> None:
    position, line, history = simulator.now[0], tree.line, simulator.history
    rules.copy_position(position, simulator.root[0])
    for step in range(1, depth + 1):
        rules.play(position, line[step], history)


@inlined
def exact_result(rules: Hooks, position: Any, tree: Tree, depth: int, solve: bool) -> float:
    """The result at the end of the path if it needs no estimate, or else NaN."""
    result: float = proven_result(tree, depth) if solve else math.nan
    if depth > 0 and math.isnan(result):
        is_over = rules.is_over(position)
        result = result_of(rules, position) if is_over else float(rules.known_result(position))
        if solve and not math.isnan(result):
            prove(tree, depth, result)
    return result


@inlined
def list_moves(rules: Hooks, simulator: Simulator, moves: Array) -> int:
    """The tree's kernels check no bounds, so what a game lists is checked here."""
    _, now, _, history, mask, head_starts, rng = simulator
    clear(head_starts, len(head_starts))
    count = rules.order_moves(now[0], moves, rng, head_starts, history, mask)
    return checked_count(moves, signed(count))


@inlined_kernel
def checked_count(moves: Array, count: int) -> int:
    if count <= 0:
        raise ValueError(NO_LEGAL_MOVE)
    is_wrong = count > len(moves)
    for index in range(min(count, len(moves))):
        is_wrong |= (moves[index] < 0) | (moves[index] >= len(moves))
    if is_wrong:
        raise IndexError("order_moves listed what is not an action")
    return count
