"""PUCT with a net. `gather` picks a batch of leaves, the net judges them, and `absorb` backs up.

Beside the result, a net may predict the lead, squashed into [-1, 1]. The utility, by which moves
are selected, gives it a small weight, so that a game that is won or lost is still played sensibly.
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, kernel, subroutine
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.rng import random_below
from ...envs.compiling.structs import Array, signed
from ...envs.hooks import Hooks, player_to_move
from ..nets.net import LOWEST_LOGIT
from ..nets.views import Inputs, turn_input
from .cache import LEAD, LOGITS, VALUE, Cache, key_and_input, slot_of
from .simulator import Simulator, exact_result, follow_path, list_moves, squashed_lead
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
_GROWTH_VISITS = 200  # about here, a node begins to explore more
_LAST_RESORT = -1e9  # the urgency of a barred move: it is tried when all others are proven to lose


class PuctSettings(NamedTuple):
    c: float
    c_growth: float
    playout_share: float
    solve: bool
    margin_scale: float
    refused: int  # a move that will not be played at the root, and so is not searched


class Leaves(NamedTuple):
    """A batch of simulations that wait for the net. The first axis is the leaf."""

    paths: Array
    details: Array  # the columns below
    playouts: Array  # the first player's results
    symmetries: Array  # (views, actions): the net sees each leaf in a random one of these
    rng: Array
    cache: Cache


DEPTH, PLAYER, SYMMETRY, BARRED, KEY = range(5)


def new_leaves(count: int, symmetries: Array, rng: Array, cache: Cache) -> Leaves:
    return Leaves(
        np.empty((count, MAX_DEPTH + 1), np.uint32),
        np.empty((count, 5), np.int64),
        np.zeros(count),
        symmetries,
        rng,
        cache,
    )


@game_kernel
def gather(
    rules: Hooks,
    simulator: Simulator,
    tree: Tree,
    leaves: Leaves,
    inputs: Inputs,
    settings: PuctSettings,
    count: int,
) -> tuple[int, int]:
    """Start up to `count` simulations. Returns how many wait for the net, and how many do not."""
    position, history = simulator.now[0], simulator.history
    waiting = finished = 0
    while waiting + finished < count and tree.nodes[ROOT]["proof"] == UNPROVEN:
        depth = _descend(tree, settings)
        if depth < 0:
            break
        follow_path(rules, simulator, tree, depth)
        result = exact_result(rules, position, tree, depth, settings.solve)
        if not math.isnan(result):
            _back_up(tree, depth, result, squashed_lead(rules, position, settings.margin_scale))
            finished += 1
            continue
        move_count, player = (
            list_moves(rules, simulator, tree.moves),
            player_to_move(rules, position),
        )
        barred = signed(rules.barred_action(position, False))
        barred = settings.refused if depth == 0 and settings.refused >= 0 else barred
        keys, scratch = leaves.cache.keys, simulator.scratch[0]
        key = key_and_input(rules, position, keys, inputs, waiting, history, scratch)
        slot = _hold(tree, leaves, waiting, (depth, player, barred, key), move_count)
        if slot < 0:
            symmetry = leaves.details[waiting, SYMMETRY]
            turn_input(inputs.upright, inputs.orders, symmetry, inputs.planes, waiting)
        if settings.playout_share > 0:
            mask = simulator.mask
            leaves.playouts[waiting] = rules.play_out(position, leaves.rng, None, history, mask)
        if slot < 0:
            waiting += 1
        else:
            _recall(tree, leaves, waiting, slot, settings.playout_share)
            finished += 1
    return waiting, finished


@kernel
def absorb(
    tree: Tree, leaves: Leaves, values: Array, leads: Array, logits: Array, playout_share: float
) -> None:
    """Finish the waiting simulations with the net's answers, which are for the side to move."""
    for leaf in range(len(values)):
        key, order = leaves.details[leaf, KEY], leaves.symmetries[leaves.details[leaf, SYMMETRY]]
        slot, upright = slot_of(leaves.cache.keys, key), tree.by_action
        if slot >= 0:
            leaves.cache.keys[slot], answer = key, leaves.cache.answers[slot]
            answer[VALUE], answer[LEAD], upright = values[leaf], leads[leaf], answer[LOGITS:]
        for action in range(len(upright)):
            upright[action] = logits[leaf, order[action]]
        _finish(tree, leaves, leaf, values[leaf], leads[leaf], upright, playout_share)


@kernel
def _recall(tree: Tree, leaves: Leaves, leaf: int, slot: int, playout_share: float) -> None:
    answer = leaves.cache.answers[slot]
    _finish(tree, leaves, leaf, answer[VALUE], answer[LEAD], answer[LOGITS:], playout_share)


@subroutine
def _finish(
    tree: Tree,
    leaves: Leaves,
    leaf: int,
    value: float,
    own_lead: float,
    logits: Array,
    playout_share: float,
) -> None:
    details = leaves.details[leaf]
    depth, player = details[DEPTH], details[PLAYER]
    for step in range(depth + 1):
        tree.path[step] = leaves.paths[leaf, step]
        tree.nodes[tree.path[step]].pending -= 1
    node = tree.nodes[tree.path[depth]]
    node.estimate = value + LEAD_WEIGHT * own_lead
    _set_priors(tree, node, logits, details[BARRED])
    result = as_seen_by(player, value * 1.0)
    result += playout_share * (leaves.playouts[leaf] - result)
    _back_up(tree, depth, result, as_seen_by(player, own_lead * 1.0))


@kernel
def _descend(tree: Tree, settings: PuctSettings) -> int:
    """The depth of the leaf, or -1 if another simulation already waits there."""
    depth = 0
    node = tree.nodes[ROOT]
    while node.child_count > 0 and node.visits > 0 and node.proof == UNPROVEN:
        refused = -1 if depth else settings.refused
        depth += 1
        tree.path[depth] = _best_child(tree, node, settings, refused)
        node = tree.nodes[tree.path[depth]]
        tree.line[depth] = node.action
    return -1 if node.pending > 0 and node.proof == UNPROVEN else depth


@inlined
def _best_child(tree: Tree, node: Node, settings: PuctSettings, refused: int) -> int:
    visits, total, tried_prior = 1, node.estimate * 1.0, 0.0
    for index in children_of(node):
        child = tree.nodes[index]
        if child.visits > 0:
            visits += child.visits
            total += child.visits * (child.mean + LEAD_WEIGHT * child.mean_lead)
            tried_prior += child.prior
    presumed = total / visits - _UNTRIED_PENALTY * math.sqrt(tried_prior)
    c = settings.c + settings.c_growth * math.log(1 + visits / _GROWTH_VISITS)
    weight = c * math.sqrt(visits + node.pending)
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
        if child.prior == 0 or child.action == refused:
            urgency = _LAST_RESORT
        if urgency > best_urgency and child.proof != LOSS:
            best, best_urgency = signed(index), urgency
    return best


@kernel
def _hold(
    tree: Tree, leaves: Leaves, leaf: int, found: tuple[int, int, int, int], move_count: int
) -> int:
    """Expand the end of the path, and set the simulation aside.

    Returns the slot of the cache that holds its answer, or -1 if the net must be asked.
    """
    depth, player, barred, key = found
    node = tree.nodes[tree.path[depth]]
    if has_room(tree, depth):
        add_children(tree, node, player, tree.moves, move_count)
    for step in range(depth + 1):
        leaves.paths[leaf, step] = tree.path[step]
        tree.nodes[tree.path[step]].pending += 1
    details = leaves.details[leaf]
    details[DEPTH], details[PLAYER], details[BARRED], details[KEY] = depth, player, barred, key
    slot = slot_of(leaves.cache.keys, key)
    if slot >= 0 and leaves.cache.keys[slot] == key:
        return slot
    details[SYMMETRY] = random_below(leaves.rng, len(leaves.symmetries))
    return -1


@inlined
def _set_priors(tree: Tree, node: Node, logits: Array, barred: int) -> None:
    highest, total = LOWEST_LOGIT, 0.0
    for index in children_of(node):
        if tree.nodes[index].action != barred:
            highest = max(highest, logits[tree.nodes[index].action])
    for index in children_of(node):
        child = tree.nodes[index]
        gap = max(min(logits[child.action] - highest, 0.0), -30.0)
        child.prior = 0 if child.action == barred else math.exp(gap)
        total += child.prior
    for index in children_of(node):
        tree.nodes[index].prior /= total


@kernel
def _back_up(tree: Tree, depth: int, result: float, first_players_lead: float) -> None:
    back_up(tree, depth, result)
    square = (result + LEAD_WEIGHT * first_players_lead) ** 2
    for step in range(1, depth + 1):
        node, parent = tree.nodes[tree.path[step]], tree.nodes[tree.path[step - 1]]
        own_lead = as_seen_by(parent.to_play, first_players_lead)
        node.mean_lead += (own_lead - node.mean_lead) / node.visits
        node.mean_square += (square - node.mean_square) / node.visits
