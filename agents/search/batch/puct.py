"""AlphaZero's search (Silver et al., 2018). A move that was never tried counts as a draw."""

import math

import numpy as np

from ....envs.compiling.kernels import inlined
from ....envs.compiling.rng import random_fraction, random_gamma
from ....envs.compiling.structs import Array
from .tree import NONE, ROOT, Node, SearchSettings, survey_untried

OWN_PRIORS, NOISE = range(2)  # the rows of `root`, which is by action
_VISITS_BASE = 19_652  # the paper's c_base, by which exploration slowly grows


@inlined
def add_noise(
    nodes: Array, priors: Array, root: Array, settings: SearchSettings, rng: Array
) -> None:
    """Mix a draw from the Dirichlet distribution into the root's priors."""
    total, noise = 0.0, root[NOISE]
    for action in range(len(priors)):
        root[OWN_PRIORS, action] = abs(priors[action])
        noise[action] = random_gamma(rng, settings.dirichlet_alpha) if priors[action] else 0
        total += noise[action]
    for action in range(len(priors)):
        if priors[action] and total > 0:
            prior = abs(priors[action])
            prior += settings.noise_share * (noise[action] / total - prior)
            priors[action] = math.copysign(max(prior, 1e-36), priors[action])
    index = nodes[ROOT].first_child
    while index != NONE:
        nodes[index].prior, index = -priors[nodes[index].action], nodes[index].sibling
    survey_untried(nodes[ROOT], priors)


@inlined
def select(nodes: Array, node: Node, settings: SearchSettings) -> tuple[int, int]:
    """The action, and its child or `NONE`."""
    # The paper's constant is for values from 0 to 1, and ours have twice that range.
    weight = settings.exploration + math.log((node.visits + _VISITS_BASE + 1) / _VISITS_BASE)
    weight *= 2 * math.sqrt(node.visits)
    action, best, index = node.untried, NONE, node.first_child
    highest = weight * node.untried_prior if action >= 0 else -np.inf
    while index != NONE:
        child = nodes[index]
        urgency = node.side * child.utility + weight * child.prior / (1 + child.visits)
        if urgency > highest or action < 0:
            action, best, highest = child.action, index, urgency
        index = child.sibling
    return action, best


@inlined
def conclude(nodes: Array, temperature: float, rng: Array, policy: Array) -> int:
    """An action, drawn by its visits to the power 1 / `temperature`. `policy` gets their shares."""
    total, index = 0, nodes[ROOT].first_child
    while index != NONE:
        total, index = total + nodes[index].visits, nodes[index].sibling
    action, highest, index = -1, (-np.inf, -np.inf), nodes[ROOT].first_child
    while index != NONE:
        child = nodes[index]
        policy[child.action] = child.visits / total
        gumbel = -math.log(-math.log(random_fraction(rng)))  # the highest sum is such a draw
        score = math.log(child.visits) + temperature * gumbel, nodes[ROOT].side * child.utility
        if score > highest or action < 0:
            action, highest = child.action, score
        index = child.sibling
    return action
