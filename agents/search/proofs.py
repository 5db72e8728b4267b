"""Exact results, carried up the tree from where it reaches the end of the game."""

import math

from ...envs.compiling.kernels import inlined, kernel
from .tree import DRAW, LOSS, UNPROVEN, WIN, Node, Tree, as_seen_by, children_of


@kernel
def proven_result(tree: Tree, depth: int) -> float:
    """The first player's exact result at the end of the path, or NaN."""
    node = tree.nodes[tree.path[depth]]
    if node.proof == UNPROVEN or depth == 0:
        return math.nan
    return as_seen_by(tree.nodes[tree.path[depth - 1]].to_play, node.mean)


@kernel
def prove(tree: Tree, depth: int, first_players_result: float) -> None:
    """Record an exact result at the end of the path, and whatever follows from it further up."""
    result = first_players_result
    for step in range(depth, 0, -1):
        node, parent = tree.nodes[tree.path[step]], tree.nodes[tree.path[step - 1]]
        node.mean = as_seen_by(parent.to_play, result)
        node.proof = DRAW + int(node.mean)
        best = _best_proof(tree, parent)
        if best == UNPROVEN:
            return
        result = as_seen_by(parent.to_play, float(best - DRAW))
    tree.nodes[tree.path[0]].proof = DRAW + int(result)


@inlined
def _best_proof(tree: Tree, parent: Node) -> int:
    """One winning move settles a position. Anything less needs every move proven."""
    best, is_open = LOSS, parent.is_partial != 0
    for index in children_of(parent):
        best = max(best, tree.nodes[index].proof)
        is_open |= tree.nodes[index].proof == UNPROVEN
    return UNPROVEN if is_open and best != WIN else best
