"""The kernels of a batched search. Each serves the games from `first` to before `stop`."""

import math
from typing import Any, NamedTuple

import numpy as np

from ....envs.compiling.kernels import inlined, kernel
from ....envs.compiling.methods import game_kernel
from ....envs.compiling.rng import random_below
from ....envs.compiling.structs import Array, Struct, clear, field, signed, unsigned
from ....envs.hooks import NO_LEGAL_MOVE, Hooks, player_to_move, result_of
from ....envs.stepping import Rows
from ...nets.views import Inputs, turn_input
from ..cache import LEAD, LOGITS, VALUE, Cache, key_and_input, slot_of
from ..simulator import squashed_lead
from . import gumbel, puct
from .tree import (
    NONE,
    ROOT,
    Node,
    SearchSettings,
    add_child,
    back_up,
    clear_node,
    find_child,
    keep_subtree,
    set_priors,
)


class Progress(Struct):
    """Of one game."""

    simulations: int = field(np.int64)  # that this search is to make
    last_visit: int = field(np.int64)  # of the root, at which it stops
    considered: int = field(np.int64)
    used: int = field(np.int64)  # nodes
    began: int = field(np.int64)  # the batch's, when the tree was grown
    waiting: int = field(np.int64)  # leaves that are with the net


class Leaf(Struct):
    node: int = field(np.int64)
    symmetry: int = field(np.int64)  # in which the net sees it
    key: int = field(np.int64)


class Trees(NamedTuple):
    """The first axis is the game."""

    progress: Array
    leaves: Array  # (games, the most that may wait at once)
    nodes: Array
    priors: Array  # (games, nodes, actions)
    roots: Array  # (games, 2, actions): see `gumbel` and `puct`
    rngs: Array
    cache_keys: Array  # each game has a cache of its own, so that none depends on the others
    cache_answers: Array


class Workspace(NamedTuple):
    """Of one thread. It holds no position, so the kernels that take it serve every game."""

    history: Array
    mask: Array
    path: Array  # the actions from the root
    logits: Array
    symmetries: Array
    waiting: Array  # the games whose leaves are with the net, in the order of its batch


class Found(NamedTuple):
    """What `BatchSearch.run` found in n games. Values lie in [-1, 1], for the side to move.

    Attributes:
        actions: Shape (n,), int64: the moves to play.
        policies: Shape (n, actions), float32: the target to learn.
        visits: Shape (n, actions), int32.
        values: Shape (n,), float32: the root's mean.
        priors: Shape (n, actions), float32: the net's own, with 0 for a move not on offer.
        action_values: Shape (n, actions), float32, with NaN for a move that was not tried.

    Examples:
        >>> found = BatchSearch(Batch(TicTacToe(), 2), "tictactoe", simulations=16).run()
        >>> found.visits.sum(1).tolist()
        [16, 16]
    """

    actions: Array
    policies: Array
    visits: Array
    values: Array
    priors: Array
    action_values: Array


@kernel
def plant(
    trees: Trees,
    space: Workspace,
    settings: SearchSettings,
    began: Array,
    log: Array,
    room: int,
    first: int,
    stop: int,
) -> int:
    """Keep up to `room` nodes of what lies under the moves in `log`. Lists the games to search."""
    count = 0
    for game in range(first, stop):
        progress, nodes, top = trees.progress[game], trees.nodes[game], signed(NONE)
        if room and progress.used and progress.began == began[game]:
            for row in range(len(log)):
                top = signed(find_child(nodes, top, signed(log[row, game]) - 1))
                if top == NONE:
                    break
        progress.began, progress.waiting = began[game], 0
        if top == NONE or nodes[top].is_end:
            clear_node(nodes[ROOT], NONE, -1, 1.0)
            progress.used = 1
        else:
            priors = trees.priors[game]
            progress.used = keep_subtree(nodes, priors, progress.used, top, room, space.path)
            _prepare_root(trees, settings, game)
        progress.last_visit = max(nodes[ROOT].visits, 1) + progress.simulations
        space.waiting[count] = game
        count += progress.simulations > 0
    return count


@game_kernel
def advance(
    rules: Hooks,
    rows: Rows,
    trees: Trees,
    space: Workspace,
    positions: Array,
    inputs: Inputs,
    settings: SearchSettings,
    answers: tuple[Array, Array, Array],
    count: int,
) -> tuple[int, int]:
    """Give the `count` waiting games the net's answers, and search on until each needs more.

    Returns how many do, and how many leaves they have. `positions` has room for two: the
    simulation's, and one for the hooks.
    """
    position, history, games, answered, row = positions[0], space.history, 0, 0, 0
    for index in range(count):
        game = space.waiting[index]
        progress, nodes, priors = trees.progress[game], trees.nodes[game], trees.priors[game]
        for place in range(progress["waiting"]):
            _absorb(trees, space, settings, answers, game, place, answered + place)
        answered, progress["waiting"] = answered + progress["waiting"], 0
        while _may_simulate(progress, nodes[ROOT]["visits"], trees.leaves.shape[1]):
            leaf, depth = _descend(trees, space, settings, game)
            node = nodes[leaf]
            if not node["is_end"]:
                rules.copy_position(position, rows.positions[game])
                for move in range(rows.histories.shape[1]):
                    history[move] = rows.histories[game, move]
                for step in range(depth):
                    rules.play(position, signed(space.path[step]), history)
                if depth == 0 or not _mark_end(rules, position, node, settings):
                    node["side"] = 1 - 2 * player_to_move(rules, position)
                    _offer_moves(rules, position, space, settings, priors[leaf])
                    keys, scratch = trees.cache_keys[game], positions[1]
                    key = key_and_input(rules, position, keys, inputs, row, history, scratch)
                    if not _recall(trees, space, settings, game, leaf, key):
                        symmetry = trees.leaves[game, progress["waiting"] - 1]["symmetry"]
                        turn_input(inputs.upright, inputs.orders, symmetry, inputs.planes, row)
                        row += 1
                    continue
            back_up(nodes, leaf, float(node["value"]), node["utility"])
        if progress["waiting"]:
            space.waiting[games], games = game, games + 1
    return games, row


@kernel
def conclude(
    trees: Trees, settings: SearchSettings, temperatures: Array, found: Found, first: int, stop: int
) -> None:
    for game in range(first, stop):
        if trees.progress[game].simulations == 0:
            continue
        nodes, policy, heat = trees.nodes[game], found.policies[game], temperatures[game]
        if settings.is_gumbel:
            found.actions[game] = gumbel.conclude(nodes, trees.roots[game], settings, heat, policy)
        else:
            found.actions[game] = puct.conclude(nodes, heat, trees.rngs[game], policy)
        side, index = nodes[ROOT].side, nodes[ROOT].first_child
        found.values[game] = side * nodes[ROOT].value
        for action in range(len(policy)):
            found.priors[game, action] = abs(trees.priors[game, ROOT, action])
            if settings.has_noise and not settings.is_gumbel:
                found.priors[game, action] = trees.roots[game, puct.OWN_PRIORS, action]
        while index != NONE:
            child = nodes[index]
            found.visits[game, child.action] = child.visits
            found.action_values[game, child.action], index = side * child.value, child.sibling


@inlined
def _may_simulate(progress: Any, visits: int, most_waiting: int) -> bool:
    """Beside any simulations that wait for the net, only one of the same sweep may begin."""
    begun, shape = visits + progress["waiting"], (progress["considered"], progress["simulations"])
    if begun >= progress["last_visit"] or progress["waiting"] == most_waiting:
        return False
    return progress["waiting"] == 0 or (
        visits > 0 and gumbel.sweep_of(*shape, begun - 1) == gumbel.sweep_of(*shape, begun - 2)
    )


@kernel
def _descend(
    trees: Trees, space: Workspace, settings: SearchSettings, game: int
) -> tuple[int, int]:
    """Down to a new node, or to the end of the game. Returns that leaf and its depth."""
    progress, nodes, priors = trees.progress[game], trees.nodes[game], trees.priors[game]
    index, depth = unsigned(ROOT), 0
    while nodes[index].visits > 0 and not nodes[index].is_end:
        if not settings.is_gumbel:
            action, child = puct.select(nodes, nodes[index], settings)
        elif depth:
            action, child = gumbel.select(nodes, nodes[index], settings, priors.shape[1])
        else:
            number, root = nodes[ROOT].visits - 1 + progress.waiting, trees.roots[game]
            sweep = gumbel.sweep_of(progress.considered, progress.simulations, number)
            action, child = gumbel.select_at_root(nodes, priors[ROOT], root, settings, sweep)
        if child == NONE:
            child = progress.used
            progress.used += 1
            add_child(nodes, priors, index, unsigned(action), unsigned(child))
        space.path[depth], nodes[child].is_entered = action, True
        index, depth = unsigned(child), depth + 1
    return signed(index), depth


@inlined
def _mark_end(rules: Hooks, position: Any, node: Any, settings: SearchSettings) -> bool:
    result = math.nan
    if rules.is_over(position):
        result = result_of(rules, position)
    elif settings.has_heuristics:
        result = float(rules.known_result(position))
    if math.isnan(result):
        return False
    lead = squashed_lead(rules, position, settings.margin_scale)
    node["is_end"], node["value"] = True, result
    node["utility"] = result + settings.lead_weight * lead
    return True


@inlined
def _offer_moves(
    rules: Hooks, position: Any, space: Workspace, settings: SearchSettings, priors: Array
) -> None:
    clear(space.mask, len(space.mask))
    rules.write_mask(position, space.mask, space.history)
    barred = signed(rules.barred_action(position, False) if settings.has_heuristics else -1)
    _flag_offers(space.mask, barred, priors)


@kernel
def _flag_offers(mask: Array, barred: int, priors: Array) -> None:
    count = 0
    for action in range(len(mask)):
        priors[action] = mask[action]
        count += mask[action]
    if count == 0:
        raise ValueError(NO_LEGAL_MOVE)
    if count > 1 and 0 <= barred < len(mask):
        priors[barred] = 0


@kernel
def _recall(
    trees: Trees, space: Workspace, settings: SearchSettings, game: int, leaf: int, key: int
) -> bool:
    """Finish the simulation from the cache, or else set it aside for the net."""
    progress, cache = trees.progress[game], Cache(trees.cache_keys[game], trees.cache_answers[game])
    slot = slot_of(cache.keys, key)
    if slot >= 0 and cache.keys[slot] == key:
        answer = cache.answers[slot]
        _finish(trees, settings, game, leaf, answer[VALUE], answer[LEAD], answer[LOGITS:])
        return True
    views, aside = len(space.symmetries), trees.leaves[game, progress.waiting]
    aside.node, aside.key, progress.waiting = leaf, key, progress.waiting + 1
    aside.symmetry = random_below(trees.rngs[game], views) if views > 1 else 0
    return False


@kernel
def _absorb(
    trees: Trees,
    space: Workspace,
    settings: SearchSettings,
    answers: tuple[Array, Array, Array],
    game: int,
    place: int,
    row: int,
) -> None:
    (values, leads, logits), leaf = answers, trees.leaves[game, place]
    cache, upright = Cache(trees.cache_keys[game], trees.cache_answers[game]), space.logits
    slot, order = slot_of(cache.keys, leaf.key), space.symmetries[leaf.symmetry]
    if slot >= 0:
        cache.keys[slot], answer = leaf.key, cache.answers[slot]
        answer[VALUE], answer[LEAD], upright = values[row], leads[row], answer[LOGITS:]
    for action in range(len(upright)):
        upright[action] = logits[row, unsigned(order[action])]
    _finish(trees, settings, game, leaf.node, values[row], leads[row], upright)


@kernel
def _finish(
    trees: Trees,
    settings: SearchSettings,
    game: int,
    leaf: int,
    value: float,
    lead: float,
    logits: Array,
) -> None:
    nodes = trees.nodes[game]
    node: Node = nodes[leaf]
    set_priors(node, trees.priors[game, leaf], logits)
    node.estimate = node.side * (value + settings.lead_weight * lead)
    back_up(nodes, leaf, node.side * np.float64(value), np.float64(node.estimate))
    if leaf == ROOT:
        _prepare_root(trees, settings, game)


@kernel
def _prepare_root(trees: Trees, settings: SearchSettings, game: int) -> None:
    priors, root, rng = trees.priors[game, ROOT], trees.roots[game], trees.rngs[game]
    if settings.is_gumbel:
        trees.progress[game].considered = gumbel.prepare_root(priors, root, settings, rng)
    elif settings.has_noise:
        puct.add_noise(trees.nodes[game], priors, root, settings, rng)
