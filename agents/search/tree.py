"""The search tree. It knows no game: only actions, visits and values.

A node's children lie side by side in one block. They are listed when a simulation first needs one,
which for most nodes is never. A node's values belong to the player who chose its action.
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, inlined_kernel, kernel
from ...envs.compiling.structs import Array, Struct, copy_struct, field, signed

ROOT = 0
MAX_DEPTH = 4096
MAX_SIMULATIONS = 2_000_000_000  # visits are 32-bit

UNPROVEN, LOSS, DRAW, WIN = range(4)  # a proof, less DRAW, is the exact value


class Node(Struct):
    action: int = field(np.int32)
    visits: int = field(np.int32)
    mean: float = field(np.float64)  # of the results
    uncertainty: float = field(np.float32)  # visits ** -0.5, so that selection needs no roots
    prior: float = field(np.float32)
    amaf_mean: float = field(np.float32)  # see `rave`
    amaf_visits: float = field(np.float32)
    mean_lead: float = field(np.float32)  # see `puct`
    mean_square: float = field(np.float32)  # of the utilities; see `puct`
    estimate: float = field(np.float32)  # a net's verdict on this position, for the side to move
    first_child: int = field(np.uint32)
    child_count: int = field(np.uint32)
    to_play: int = field(np.uint8)  # set when the children are listed
    is_partial: int = field(np.uint8)  # some legal moves are not among the children yet
    proof: int = field(np.uint8)
    pending: int = field(np.uint8)  # simulations through here that are waiting for a net


class Tree(NamedTuple):
    nodes: Array  # (capacity,) of Node
    used: Array  # (1,): how many of the nodes are taken
    path: Array  # (MAX_DEPTH + 1,): the nodes of the current simulation, from the root
    line: Array  # (MAX_DEPTH + 1,): the actions of those nodes
    moves: Array  # (actions,): working space for listing moves
    by_action: Array  # (actions,): working space for a number about each action


def new_tree(capacity: int, actions: int) -> Tree:
    """A lone root. The system hands over the memory only as the tree grows into it."""
    nodes = np.empty(capacity, Node.dtype)
    nodes[:1].view(np.uint8)[:] = 0
    path = np.empty(MAX_DEPTH + 1, np.uint32)
    path[0] = ROOT
    moves, by_action = np.empty(actions, np.int32), np.empty(actions, np.float32)
    return Tree(nodes, np.ones(1, np.int64), path, np.empty(len(path), np.int64), moves, by_action)


def root_children(tree: Tree) -> Array:
    root = tree.nodes[ROOT]
    return tree.nodes[root["first_child"] :][: root["child_count"]]


@inlined
def children_of(node: Node) -> range:
    return range(node.first_child, node.first_child + node.child_count)


@inlined
def has_room(tree: Tree, depth: int) -> bool:
    """Whether a node at `depth` can be given children."""
    return bool(depth < MAX_DEPTH and tree.used[0] + len(tree.moves) <= len(tree.nodes))


@inlined
def add_children(tree: Tree, parent: Node, to_play: int, moves: Array, count: int) -> None:
    """Add a child for each of the first `count` moves. Earlier children move to the new block."""
    first = tree.used[0]
    for offset in range(parent.child_count):
        copy_struct(tree.nodes[first + offset], tree.nodes[parent.first_child + offset])
    for offset in range(count):
        clear_node(tree.nodes[first + parent.child_count + offset], moves[offset])
    parent.first_child, parent.to_play = first, to_play
    parent.child_count += count
    tree.used[0] += parent.child_count


@inlined
def clear_node(node: Node, action: int) -> None:
    node.action = action
    node.mean = node.uncertainty = node.prior = node.amaf_mean = node.amaf_visits = 0
    node.mean_lead = node.mean_square = node.estimate = node.visits = 0
    node.first_child = node.child_count = 0
    node.to_play = node.is_partial = node.proof = node.pending = 0


@inlined
def as_seen_by(player: int, first_players_value: float) -> float:
    """It is its own inverse."""
    return -first_players_value if player else first_players_value


@inlined_kernel
def back_up(tree: Tree, depth: int, first_players_result: float) -> None:
    """Credit each move on the path with the result as its own player sees it."""
    parent = tree.nodes[tree.path[0]]
    parent.visits += 1
    for step in range(1, depth + 1):
        node = tree.nodes[tree.path[step]]
        node.visits += 1
        if node.proof == UNPROVEN:
            share = 1 / node.visits
            node.mean += (as_seen_by(parent.to_play, first_players_result) - node.mean) * share
        node.uncertainty = 1 / math.sqrt(node.visits)
        parent = node


@kernel
def find_child(tree: Tree, parent: int, action: int) -> int:
    """The child's index, or -1."""
    for index in children_of(tree.nodes[parent]):
        if tree.nodes[index].action == action:
            return signed(index)
    return -1


@kernel
def copy_subtree(source: Tree, top: int, target: Tree, limit: int) -> None:
    """Make `top` the root of the new tree `target`, level by level, as far as `limit` nodes."""
    copy_struct(target.nodes[ROOT], source.nodes[top])
    copied, used = 0, 1
    while copied < used:
        node = target.nodes[copied]
        if used + node.child_count > limit:
            node.child_count = node.is_partial = 0
        for offset in range(node.child_count):
            copy_struct(target.nodes[used + offset], source.nodes[node.first_child + offset])
        node.first_child = used
        used += node.child_count
        copied += 1
    target.used[0] = used
    if target.nodes[ROOT].child_count == 0:  # a proof is of no use without the move
        clear_node(target.nodes[ROOT], 0)
