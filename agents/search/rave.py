"""RAVE: judge a move by every simulation in which its player made it, at once or later.

That "all moves as first" (AMAF) mean is biased but comes quickly. A move's own mean replaces it as
its visits grow, by the schedule of Gelly and Silver (2011).
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.structs import clear, signed
from ...envs.hooks import Hooks, player_to_move
from .simulator import Simulator, exact_result, follow_path, list_moves
from .tree import (
    LOSS,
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


class RaveSettings(NamedTuple):
    exploration: float
    equivalence: float = 2000.0  # the most visits that an AMAF mean can be worth
    prior_visits: float = 12.0  # the AMAF visits that a prior is worth
    prior_bias: float = 0.25  # the prior's pull on a move, which fades with the move's own visits
    expand_after: int = 4  # the playouts that a node gets before it has children


@game_kernel
def simulate(
    rules: Hooks,
    simulator: Simulator,
    tree: Tree,
    settings: RaveSettings,
    solve: bool,
    count: int,
) -> int:
    """Add up to `count` simulations, and return how many. A proof of the root ends the search."""
    position, by_action = simulator.now[0], tree.by_action
    for done in range(count):
        if tree.nodes[ROOT]["proof"] != UNPROVEN:
            return done
        depth = _descend(tree, settings, 0)
        follow_path(rules, simulator, tree, depth)
        result = exact_result(rules, position, tree, depth, solve)
        is_ripe = depth == 0 or tree.nodes[tree.path[depth]]["visits"] >= settings.expand_after
        if math.isnan(result) and is_ripe and has_room(tree, depth):
            move_count = list_moves(rules, simulator, tree.moves)
            for index in range(move_count):
                action = signed(tree.moves[index])
                by_action[action] = rules.prior(position, action, simulator.scratch[0])
            _expand(tree, depth, player_to_move(rules, position), move_count, settings.prior_visits)
            depth = _descend(tree, settings, depth)
            rules.play(position, tree.line[depth], simulator.history)
            result = exact_result(rules, position, tree, depth, solve)
        clear(by_action, len(by_action))
        if math.isnan(result):
            rng, history, mask = simulator.rng, simulator.history, simulator.mask
            result = float(rules.play_out_with_credits(position, rng, by_action, history, mask))
        back_up(tree, depth, result)
        _back_up_amaf(tree, depth, result)
    return count


@kernel
def _descend(tree: Tree, settings: RaveSettings, depth: int) -> int:
    node = tree.nodes[tree.path[depth]]
    while node.child_count > 0 and node.proof == UNPROVEN:
        depth += 1
        tree.path[depth] = _best_child(tree, node, settings)
        node = tree.nodes[tree.path[depth]]
        tree.line[depth] = node.action
    return depth


@inlined
def _best_child(tree: Tree, node: Node, settings: RaveSettings) -> int:
    bonus = settings.exploration * math.sqrt(math.log(node.visits + 1))
    best, best_urgency = signed(node.first_child), -np.inf
    for index in children_of(node):
        child = tree.nodes[index]
        value, uncertainty = child.amaf_mean * 1.0, 1.5
        if child.visits > 0:
            own_weight = child.visits * (1 + child.amaf_visits / settings.equivalence)
            amaf_share = child.amaf_visits / (child.amaf_visits + own_weight)
            value = child.mean + (child.proof == UNPROVEN) * amaf_share * (value - child.mean)
            uncertainty = child.uncertainty
        urgency = value + (bonus + settings.prior_bias * child.prior) * uncertainty
        if urgency > best_urgency and child.proof != LOSS:
            best, best_urgency = signed(index), urgency
    return best


@kernel
def _expand(tree: Tree, depth: int, player: int, move_count: int, prior_visits: float) -> None:
    node = tree.nodes[tree.path[depth]]
    add_children(tree, node, player, tree.moves, move_count)
    for index in children_of(node):
        child = tree.nodes[index]
        child.prior = child.amaf_mean = tree.by_action[child.action]
        child.amaf_visits = prior_visits


@kernel
def _back_up_amaf(tree: Tree, depth: int, first_players_result: float) -> None:
    credits = tree.by_action
    for step in range(depth - 1, -1, -1):
        node = tree.nodes[tree.path[step]]
        side = np.float32(as_seen_by(node.to_play, 1.0))
        result = np.float32(side * first_players_result)
        credits[tree.nodes[tree.path[step + 1]].action] = side
        for index in children_of(node):
            child = tree.nodes[index]
            credit = max(side * credits[np.uint32(child.action)], np.float32(0))
            child.amaf_visits += credit
            child.amaf_mean += (result - child.amaf_mean) * credit / child.amaf_visits
