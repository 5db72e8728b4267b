"""Textbook UCT: try every move once, then follow UCB1, with a playout at each leaf."""

import math

import numpy as np

from ...envs.compiling.kernels import inlined, inlined_kernel
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.structs import Array, signed
from ...envs.hooks import Hooks, player_to_move
from .simulator import Simulator, exact_result, follow_path, list_moves
from .tree import LOSS, ROOT, UNPROVEN, Node, Tree, add_children, back_up, children_of, has_room

# Most nodes never try more than a few moves, so a block starts small and grows when it is used up.
FIRST_BLOCK = 9
BLOCK_GROWTH = 4


@game_kernel
def simulate(
    rules: Hooks,
    simulator: Simulator,
    tree: Tree,
    exploration: float,
    solve: bool,
    count: int,
) -> int:
    """Add up to `count` simulations, and return how many. A proof of the root ends the search."""
    position, history = simulator.now[0], simulator.history
    rng, mask = simulator.rng, simulator.mask
    depth, may_grow = _descend(tree, exploration)
    for done in range(count):
        if solve and tree.nodes[ROOT]["proof"] != UNPROVEN:
            return done
        follow_path(rules, simulator, tree, depth)
        result = exact_result(rules, position, tree, depth, solve)
        if may_grow and math.isnan(result):
            move_count = list_moves(rules, simulator, tree.moves)
            _widen(tree, depth, player_to_move(rules, position), move_count, simulator.head_starts)
            rules.play(position, signed(tree.moves[0]), history)
            depth += 1
            result = exact_result(rules, position, tree, depth, solve)
        if math.isnan(result):
            result = float(rules.play_out(position, rng, None, history, mask))
        depth, may_grow = _back_up_and_descend(tree, depth, result, exploration)
    return count


@inlined_kernel
def _back_up_and_descend(
    tree: Tree, depth: int, result: float, exploration: float
) -> tuple[int, bool]:
    """As one call, since a game that runs as Python pays a microsecond for each."""
    back_up(tree, depth, result)
    return _descend(tree, exploration)


@inlined_kernel
def _descend(tree: Tree, exploration: float) -> tuple[int, bool]:
    """Go down to a move that is untried, unlisted or proven.

    Returns the depth, and whether that node has had its playout and can be given children.
    """
    depth = 0
    node = tree.nodes[ROOT]
    while node.child_count > 0 and node.proof == UNPROVEN:
        chosen = signed(node.first_child + node.child_count) - 1
        if tree.nodes[chosen].visits == 0:
            while chosen > node.first_child and tree.nodes[chosen - 1].visits == 0:
                chosen -= 1
        elif node.is_partial and has_room(tree, depth):
            break
        else:
            chosen = _best_child(tree, node, exploration)
        depth += 1
        tree.path[depth] = chosen
        node = tree.nodes[chosen]
        tree.line[depth] = node.action
    return depth, (depth == 0 or node.visits > 0) and has_room(tree, depth)


@inlined
def _best_child(tree: Tree, node: Node, exploration: float) -> int:
    weight = exploration * math.sqrt(math.log(node.visits))
    best, best_bound = signed(node.first_child), -np.inf
    for index in children_of(node):
        child = tree.nodes[index]
        bound = child.mean + (weight + child.prior * child.uncertainty) * child.uncertainty
        if bound > best_bound and child.proof != LOSS:
            best, best_bound = signed(index), bound
    return best


@inlined_kernel
def _widen(tree: Tree, depth: int, player: int, move_count: int, head_starts: Array) -> None:
    """Give the path's last node more of the listed moves, and step to one."""
    node = tree.nodes[tree.path[depth]]
    tried, untried = signed(node.child_count), move_count
    if tried:
        is_tried = tree.by_action
        is_tried[:] = 0
        for index in children_of(node):
            is_tried[tree.nodes[index].action] = 1
        untried = 0
        for index in range(move_count):
            tree.moves[untried] = tree.moves[index]
            untried += is_tried[tree.moves[index]] == 0
    if untried == 0:
        raise ValueError("the same moves led to a position with fewer legal moves than before")
    wanted = max(FIRST_BLOCK, (BLOCK_GROWTH - 1) * tried) if depth else untried
    add_children(tree, node, player, tree.moves, min(wanted, untried))
    node.is_partial = wanted < untried
    tree.path[depth + 1] = node.first_child + tried
    for index in range(node.first_child + tried, node.first_child + node.child_count):
        tree.nodes[index].prior = head_starts[tree.nodes[index].action]
