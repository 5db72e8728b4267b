"""Gumbel AlphaZero (Danihelka, Guez, Schrittwieser and Silver, 2022).

The root samples actions without replacement, and spends the simulations on them by sequential
halving. Below it, visits follow the improved policy. An action that was never tried is completed
with the mixed value, so the one with the highest prior stands for them all.
"""

import math

import numpy as np

from ....envs.compiling.kernels import inlined
from ....envs.compiling.rng import random_fraction
from ....envs.compiling.structs import Array
from .tree import NONE, ROOT, Node, SearchSettings

LOGITS, NOISE = range(2)  # the rows of `root`, which is by action
_VISIT_OFFSET = 50  # the paper's c_visit
_SMALLEST_RANGE = 1e-8


@inlined
def prepare_root(priors: Array, root: Array, settings: SearchSettings, rng: Array) -> int:
    """Returns how many actions are considered."""
    offered = 0
    for action in range(len(priors)):
        root[LOGITS, action], root[NOISE, action] = -np.inf, 0
        if priors[action] > 0:
            root[LOGITS, action] = math.log(priors[action])
            offered += 1
            if settings.has_noise:
                root[NOISE, action] = -math.log(-math.log(random_fraction(rng)))
    return min(offered, settings.considered)


@inlined
def select_at_root(
    nodes: Array,
    priors: Array,
    root: Array,
    settings: SearchSettings,
    visits: int,
) -> tuple[int, int]:
    """Of the actions with so many `visits`, the next one, and its child or `NONE`."""
    if visits:
        child = _best_with(nodes, root, settings, visits, 1.0)
        return nodes[child].action, child
    best, highest = nodes[ROOT].untried, -np.inf
    for action in range(len(priors)):
        score = root[LOGITS, action] + root[NOISE, action]
        if priors[action] > 0 and score > highest:
            best, highest = action, score
    return best, NONE


@inlined
def select(nodes: Array, node: Node, settings: SearchSettings, actions: int) -> tuple[int, int]:
    """The action whose share of the visits lags its improved probability most, and its child."""
    if node.first_child == NONE:
        return node.untried, NONE
    mixed, highest, scale, visits = _complete(nodes, node, settings, actions)
    untried_gain = math.exp(scale * (mixed - highest)) if node.untried >= 0 else 0.0
    total, index = node.untried_share * untried_gain, node.first_child
    while index != NONE:
        child = nodes[index]
        child.weight = child.prior * math.exp(scale * (node.side * child.utility - highest))
        total, index = total + child.weight, child.sibling
    # Both terms are multiplied by `total`, which saves a division for each child.
    action, best, best_lag = node.untried, NONE, node.untried_prior * untried_gain
    best_lag, per_visit = best_lag if action >= 0 else -np.inf, total / (1 + visits)
    index = node.first_child
    while index != NONE:
        child = nodes[index]
        lag = child.weight - child.visits * per_visit
        if lag > best_lag or (lag == best_lag and child.action < action) or action < 0:
            action, best, best_lag = child.action, index, lag
        index = child.sibling
    return action, best


@inlined
def conclude(
    nodes: Array, root: Array, settings: SearchSettings, temperature: float, policy: Array
) -> int:
    """The chosen action. `policy` gets the improved policy."""
    node, actions = nodes[ROOT], len(policy)
    mixed, highest, scale, _ = _complete(nodes, node, settings, actions)
    for action in range(actions):
        policy[action] = root[LOGITS, action] + scale * (mixed - highest)
    most, index = 0, node.first_child
    while index != NONE:
        child = nodes[index]
        gain = scale * (node.side * child.utility - highest)
        policy[child.action] = root[LOGITS, child.action] + gain
        most, index = max(most, child.visits), child.sibling
    top, total = -np.inf, 0.0
    for action in range(actions):
        top = max(top, policy[action])
    for action in range(actions):
        policy[action] = math.exp(policy[action] - top)
        total += policy[action]
    for action in range(actions):
        policy[action] /= total
    return int(nodes[_best_with(nodes, root, settings, most, temperature)].action)


@inlined
def sweep_of(considered: int, simulations: int, number: int) -> int:
    """Sequential halving: simulation `number` goes to an action with this many visits.

    Within a sweep, no simulation depends on what another finds, unless values are rescaled.
    """
    if considered == 1:
        return number
    phases, visits = math.ceil(math.log2(considered)), 0
    while True:
        sweeps = max(simulations // (phases * considered), 1)
        if number < sweeps * considered:
            return visits + number // considered
        number, visits = number - sweeps * considered, visits + sweeps
        considered = max(considered // 2, 2)


@inlined
def _best_with(
    nodes: Array, root: Array, settings: SearchSettings, visits: int, noise: float
) -> int:
    """The best of the root's children that have so many visits."""
    node = nodes[ROOT]
    scale = _complete(nodes, node, settings, root.shape[1])[2] * node.side
    best, highest, index = NONE, -np.inf, node.first_child
    while index != NONE:
        child = nodes[index]
        if child.visits + child.is_entered == visits:
            score = root[LOGITS, child.action] + noise * root[NOISE, child.action]
            score += scale * (child.utility - node.utility)
            is_tie = score == highest and child.action < nodes[best].action
            if score > highest or is_tie or best == NONE:
                best, highest = index, score
        index = child.sibling
    return best


@inlined
def _complete(
    nodes: Array, node: Node, settings: SearchSettings, actions: int
) -> tuple[float, float, float, int]:
    """The mixed value, the highest completed one, the logits to a unit of value, and the visits."""
    count = visits = most = 0
    tried_prior = tried_worth = 0.0
    lowest, highest, index = np.inf, -np.inf, node.first_child
    while index != NONE:
        child = nodes[index]
        worth = node.side * child.utility
        count, visits = count + 1, visits + child.visits
        most = max(most, child.visits + child.is_entered)
        tried_prior, tried_worth = tried_prior + child.prior, tried_worth + child.prior * worth
        lowest, highest, index = min(lowest, worth), max(highest, worth), child.sibling
    mixed = (node.side * node.estimate + visits * tried_worth / tried_prior) / (1 + visits)
    if count < actions:  # as in mctx, an illegal action counts as one that was never tried
        lowest, highest = min(lowest, mixed), max(highest, mixed)
    scale = (_VISIT_OFFSET + most) * settings.value_scale
    if settings.rescales:
        scale /= max(highest - lowest, _SMALLEST_RANGE)
    return mixed, highest, scale, visits
