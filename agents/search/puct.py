"""PUCT with a net. `gather` picks a batch of leaves, the net judges them, and `absorb` backs up.

Beside the result, a net may predict the lead, squashed into [-1, 1]. Selection gives it a small
weight, so that a game that is already won or lost is still played sensibly.
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs.kernels import inlined, kernel, subroutine
from ...envs.rng import random_below
from ...envs.structs import Array, signed
from .simulator import (
    Simulator,
    barred_move,
    exact_result,
    follow_path,
    lead,
    list_moves,
    play_out,
    search_loop,
    to_play,
    write_planes,
)
from .tree import (
    LOSS,
    MAX_DEPTH,
    ROOT,
    UNPROVEN,
    Node,
    Tree,
    add_children,
    as_seen_by,
    back_up,
    children_of,
    has_room,
)

LEAD_WEIGHT = 0.25
MAX_PENDING = 255  # leaves, over all threads
_UNTRIED_PENALTY = 0.25  # how far an untried move is presumed to lie below the tried ones


class PuctSettings(NamedTuple):
    exploration: float
    playout_share: float
    solve: bool


class Leaves(NamedTuple):
    """A batch of simulations that wait for the net. The first axis is the leaf."""

    planes: Array  # flat
    paths: Array
    details: Array  # the columns below
    playouts: Array  # the first player's results
    openings: Array  # the child of the root that each simulation must take, or ROOT for any
    symmetries: Array  # (views, actions): the net sees each leaf in a random one of these
    rng: Array


DEPTH, PLAYER, SYMMETRY, BARRED = range(4)


def new_leaves(count: int, plane_cells: int, symmetries: Array, rng: Array) -> Leaves:
    return Leaves(
        np.empty((count, plane_cells), np.float32),
        np.empty((count, MAX_DEPTH + 1), np.uint32),
        np.empty((count, 4), np.int64),
        np.zeros(count),
        np.full(count, ROOT),
        symmetries,
        rng,
    )


@subroutine
def start_simulations(
    tree: Tree, simulator: Simulator, leaves: Leaves, settings: PuctSettings, count: int
) -> tuple[int, int]:
    """Start up to `count` simulations. Returns how many wait for the net, and how many do not."""
    waiting = finished = 0
    while waiting + finished < count and tree.nodes[ROOT]["proof"] == UNPROVEN:
        depth = _descend(tree, settings.exploration, leaves.openings[waiting + finished])
        if depth < 0:
            break
        follow_path(tree, simulator, depth)
        result = exact_result(tree, simulator, depth, settings.solve)
        if not math.isnan(result):
            _back_up(tree, depth, result, lead(simulator))
            finished += 1
            continue
        move_count, player = list_moves(simulator, tree.moves), to_play(simulator)
        view = _hold(tree, leaves, waiting, depth, player, move_count, barred_move(simulator))
        write_planes(simulator, leaves.planes[waiting], leaves.symmetries[view])
        if settings.playout_share > 0:
            leaves.playouts[waiting] = play_out(simulator)
        waiting += 1
    return waiting, finished


gather = search_loop(start_simulations)


@kernel
def absorb(
    tree: Tree, leaves: Leaves, values: Array, leads: Array, logits: Array, playout_share: float
) -> None:
    """Finish the waiting simulations with the net's answers, which are for the side to move."""
    for leaf in range(len(values)):
        details = leaves.details[leaf]
        depth, player = details[DEPTH], details[PLAYER]
        for step in range(depth + 1):
            tree.path[step] = leaves.paths[leaf, step]
            tree.nodes[tree.path[step]].pending -= 1
        node = tree.nodes[tree.path[depth]]
        node.estimate = values[leaf] + LEAD_WEIGHT * leads[leaf]
        _set_priors(tree, node, logits[leaf], leaves.symmetries[details[SYMMETRY]], details[BARRED])
        result = as_seen_by(player, values[leaf] * 1.0)
        result += playout_share * (leaves.playouts[leaf] - result)
        _back_up(tree, depth, result, as_seen_by(player, leads[leaf] * 1.0))


@kernel
def _descend(tree: Tree, exploration: float, opening: int) -> int:
    """The depth of the leaf, or -1 if another simulation already waits there."""
    depth = 0
    node = tree.nodes[ROOT]
    while node.child_count > 0 and node.visits > 0 and node.proof == UNPROVEN:
        is_forced = depth == 0 and opening != ROOT
        depth += 1
        tree.path[depth] = opening if is_forced else _best_child(tree, node, exploration)
        node = tree.nodes[tree.path[depth]]
    return -1 if node.pending > 0 and node.proof == UNPROVEN else depth


@inlined
def _best_child(tree: Tree, node: Node, exploration: float) -> int:
    visits, total, tried_prior = 1, node.estimate * 1.0, 0.0
    for index in children_of(node):
        child = tree.nodes[index]
        if child.visits > 0:
            visits += child.visits
            total += child.visits * (child.mean + LEAD_WEIGHT * child.mean_lead)
            tried_prior += child.prior
    presumed = total / visits - _UNTRIED_PENALTY * math.sqrt(tried_prior)
    weight = exploration * math.sqrt(visits + node.pending)
    best, best_urgency = signed(node.first_child), -np.inf
    for index in children_of(node):
        child = tree.nodes[index]
        started = child.visits + child.pending
        if started > 0:  # a pending simulation counts as a loss, which spreads a batch out
            earned = child.visits * (child.mean + LEAD_WEIGHT * child.mean_lead)
            urgency = (earned - child.pending) / started + weight * child.prior / (1 + started)
            if child.visits == 0:
                urgency -= 4  # nothing more can be learned there until the net answers
        else:
            urgency = presumed + weight * child.prior
        if urgency > best_urgency and child.proof != LOSS:
            best, best_urgency = signed(index), urgency
    return best


@kernel
def _hold(
    tree: Tree, leaves: Leaves, leaf: int, depth: int, player: int, move_count: int, barred: int
) -> int:
    """Expand the end of the path, and set the simulation aside. Returns the symmetry to use."""
    node = tree.nodes[tree.path[depth]]
    if has_room(tree, depth):
        add_children(tree, node, player, tree.moves, move_count)
    for step in range(depth + 1):
        leaves.paths[leaf, step] = tree.path[step]
        tree.nodes[tree.path[step]].pending += 1
    details = leaves.details[leaf]
    details[DEPTH], details[PLAYER], details[BARRED] = depth, player, barred
    details[SYMMETRY] = random_below(leaves.rng, len(leaves.symmetries))
    leaves.planes[leaf, :] = 0
    return signed(details[SYMMETRY])


@inlined
def _set_priors(tree: Tree, node: Node, logits: Array, order: Array, barred: int) -> None:
    highest, total = -np.inf, 0.0
    for index in children_of(node):
        if tree.nodes[index].action != barred:
            highest = max(highest, logits[order[tree.nodes[index].action]])
    for index in children_of(node):
        child = tree.nodes[index]
        gap = max(logits[order[child.action]] - highest, -30.0)
        child.prior = 0 if child.action == barred else math.exp(gap)
        total += child.prior
    for index in children_of(node):
        tree.nodes[index].prior /= total


@kernel
def _back_up(tree: Tree, depth: int, result: float, first_players_lead: float) -> None:
    back_up(tree, depth, result)
    for step in range(1, depth + 1):
        node, parent = tree.nodes[tree.path[step]], tree.nodes[tree.path[step - 1]]
        own_lead = as_seen_by(parent.to_play, first_players_lead)
        node.mean_lead += (own_lead - node.mean_lead) / node.visits
