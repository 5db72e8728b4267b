"""The search tree. It knows no game: only actions, visits and values.

A node's children lie side by side, in the order in which they are to be tried. They are listed
when a simulation first needs one, which for most nodes is never.
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs.kernels import inlined, kernel
from ...envs.structs import Array, Struct, field, signed, unsigned

ROOT = 0
MAX_DEPTH = 4096
MAX_BYTES = 128 * 2**20
MAX_SIMULATIONS = 2_000_000_000  # visits are 32-bit


class Node(Struct):
    action: int = field(np.int32)
    visits: int = field(np.int32)
    total: float = field(np.float64)  # of the results, for the player who chose `action`
    # Kept up to date so that selection needs no division or root for each child.
    mean: float = field(np.float32)
    uncertainty: float = field(np.float32)  # visits ** -0.5
    first_child: int = field(np.uint32)
    child_count: int = field(np.uint32)
    tried_count: int = field(np.uint32)
    to_play: int = field(np.int32)  # set when the children are listed


MAX_NODES = MAX_BYTES // Node.dtype.itemsize


class Tree(NamedTuple):
    nodes: Array  # (capacity,) of Node
    used: Array  # (1,): how many of the nodes are taken
    path: Array  # (MAX_DEPTH + 1,): the nodes of the current simulation, from the root
    actions: Array  # (MAX_DEPTH + 1,): actions[depth] leads to path[depth]


def new_tree(capacity: int) -> Tree:
    """A lone root. The system hands over the memory only as the tree grows into it."""
    path = np.empty(MAX_DEPTH + 1, np.uint32)
    tree = Tree(np.empty(capacity, Node.dtype), np.ones(1, np.int64), path, np.empty_like(path))
    tree.nodes[:1].view(np.uint8)[:] = 0
    tree.path[0] = ROOT
    return tree


@kernel
def descend(tree: Tree, exploration: float) -> int:
    """Follow UCT down to an untried move or a node without children. Returns its depth."""
    depth = 0
    node = tree.nodes[ROOT]
    while node.child_count > 0:
        if node.tried_count < node.child_count:
            return _try_next_child(tree, depth)
        depth = _step_to(tree, depth, _best_child(tree, node, exploration))
        node = tree.nodes[tree.path[depth]]
    return depth


@kernel
def can_expand(tree: Tree, depth: int, most_children: int) -> bool:
    """Whether the path ends at a node that has had its own playout, with room to go deeper."""
    evaluated = depth == 0 or tree.nodes[tree.path[depth]].visits > 0
    return bool(evaluated and depth < MAX_DEPTH and tree.used[0] + most_children <= len(tree.nodes))


@kernel
def expand(tree: Tree, depth: int, to_play: int, moves: Array, count: int) -> int:
    """Give the path's last node `count` children and step to the first. Returns the new depth."""
    node = tree.nodes[tree.path[depth]]
    node.first_child, node.child_count, node.to_play = tree.used[0], count, to_play
    tree.used[0] += count
    for offset in range(count):
        child = tree.nodes[node.first_child + offset]
        child.action = moves[offset]
        child.visits = child.total = child.child_count = child.tried_count = 0
    return _try_next_child(tree, depth)


@kernel
def back_up(tree: Tree, depth: int, first_players_result: float) -> None:
    """Credit each move on the path with the result as its own player sees it."""
    parent = tree.nodes[ROOT]
    parent.visits += 1
    for step in range(1, depth + 1):
        node = tree.nodes[tree.path[step]]
        node.visits += 1
        node.total += -first_players_result if parent.to_play else first_players_result
        node.mean = node.total / node.visits
        node.uncertainty = 1 / math.sqrt(node.visits)
        parent = node


@inlined
def _best_child(tree: Tree, node: Node, exploration: float) -> int:
    weight = np.float32(exploration * math.sqrt(math.log(node.visits)))
    best, best_bound = 0, np.float32(-np.inf)
    for index in range(node.first_child, node.first_child + node.child_count):
        child = tree.nodes[unsigned(index)]
        bound = child.mean + weight * child.uncertainty
        if bound > best_bound:
            best, best_bound = signed(index), bound
    return best


@inlined
def _try_next_child(tree: Tree, depth: int) -> int:
    node = tree.nodes[tree.path[depth]]
    node.tried_count += 1
    return _step_to(tree, depth, signed(node.first_child + node.tried_count) - 1)


@inlined
def _step_to(tree: Tree, depth: int, child: int) -> int:
    tree.path[depth + 1] = child
    tree.actions[depth + 1] = tree.nodes[child].action
    return depth + 1
