"""One game's tree in a batched search.

Thousands of these are held at once, so a move that was never tried has no node, only its prior.
A parent always comes before its children. Values are the first player's.
"""

import math
from typing import NamedTuple

import numpy as np

from ....envs.compiling.kernels import inlined, kernel
from ....envs.compiling.structs import Array, Struct, copy_struct, field, unsigned
from ...nets.net import LOWEST_LOGIT

ROOT = NONE = 0  # the root is nobody's child or sibling
_LOWEST_GAP = -80.0  # between two logits, so that a prior stays above zero in float32


class Node(Struct):
    utility: float = field(np.float64)  # the mean of the value and the weighted lead
    weight: float = field(np.float64)  # working space
    value: float = field(np.float32)  # the mean
    estimate: float = field(np.float32)  # the utility that the net gave this position
    prior: float = field(np.float32)  # of the move that led here
    action: int = field(np.int32)  # that move
    visits: int = field(np.int32)
    parent: int = field(np.uint32)
    first_child: int = field(np.uint32)
    sibling: int = field(np.uint32)
    untried: int = field(np.int32)  # the untried action with the highest prior, or -1
    untried_prior: float = field(np.float32)
    untried_share: float = field(np.float32)  # the priors of all the untried actions together
    side: int = field(np.int8)  # 1 if the first player is to move, and -1 if the second is
    is_end: bool = field(np.bool_)
    is_entered: bool = field(np.bool_)  # by a simulation that has yet to be backed up


class SearchSettings(NamedTuple):
    is_gumbel: bool
    has_noise: bool
    has_heuristics: bool
    lead_weight: float
    margin_scale: float
    considered: int
    value_scale: float
    rescales: bool
    exploration: float
    dirichlet_alpha: float
    noise_share: float


@inlined
def clear_node(node: Node, parent: int, action: int, prior: float) -> None:
    node.parent, node.action, node.prior = parent, action, prior
    node.utility = node.value = node.visits = node.first_child = node.sibling = 0
    node.is_end = node.is_entered = False


@inlined
def add_child(nodes: Array, priors: Array, parent: int, action: int, index: int) -> None:
    """`priors` is by node and action: 0 for a move not on offer, and negated once it is tried."""
    own = priors[parent]
    clear_node(nodes[index], parent, action, own[action])
    nodes[index].sibling, nodes[parent].first_child = nodes[parent].first_child, index
    own[action] = -own[action]
    survey_untried(nodes[parent], own)


@inlined
def survey_untried(node: Node, priors: Array) -> None:
    best, highest, total = -1, np.float32(0), np.float32(0)
    for action in range(len(priors)):
        prior = max(priors[action], np.float32(0))
        best, highest, total = (
            action if prior > highest else best,
            max(prior, highest),
            total + prior,
        )
    node.untried, node.untried_prior, node.untried_share = best, highest, total  # type: ignore[assignment]


@inlined
def set_priors(node: Node, priors: Array, logits: Array) -> None:
    """`priors` is 1 for each move on offer, and becomes the softmax over those."""
    highest, total = np.float32(LOWEST_LOGIT), np.float32(0)
    for action in range(len(priors)):
        highest = max(highest, logits[action] if priors[action] else highest)
    for action in range(len(priors)):
        if priors[action]:
            priors[action] = math.exp(max(logits[action] - highest, np.float32(_LOWEST_GAP)))
            total += priors[action]
    for action in range(len(priors)):
        priors[action] /= total
    survey_untried(node, priors)


@kernel
def back_up(nodes: Array, leaf: int, value: float, utility: float) -> None:
    index = unsigned(leaf)
    while True:
        node = nodes[index]
        node.visits, node.is_entered = node.visits + 1, False
        share = 1 / node.visits
        node.value += (value - node.value) * share
        node.utility += (utility - node.utility) * share
        if index == ROOT:
            return
        index = node.parent


@inlined
def find_child(nodes: Array, parent: int, action: int) -> int:
    child: int = nodes[parent].first_child
    while child != NONE and nodes[child].action != action:
        child = nodes[child].sibling
    return child


@inlined
def keep_subtree(nodes: Array, priors: Array, used: int, top: int, room: int, moved: Array) -> int:
    """Make `top` the root, with its oldest descendants, up to `room` nodes. Returns their number.

    `moved` is working space: each node's new place, or -1.
    """
    kept = 0
    for index in range(used):
        parent = moved[nodes[index].parent] if index > top else -1
        moved[index] = kept if index == top or (parent >= 0 and kept < room) else -1
        if moved[index] >= 0:
            copy_struct(nodes[kept], nodes[index])
            for action in range(priors.shape[1]):
                priors[kept, action] = abs(priors[index, action])
            node = nodes[kept]
            node.first_child = node.sibling = NONE
            if index != top:
                node.parent, node.sibling = parent, nodes[parent].first_child
                nodes[parent].first_child, priors[parent, node.action] = kept, -node.prior
            kept += 1
    for index in range(kept):
        survey_untried(nodes[index], priors[index])
    return kept
