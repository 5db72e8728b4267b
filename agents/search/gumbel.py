"""The search used in self-play: Gumbel top-k sampling and sequential halving at the root.

Unlike visit counts, its policy improves on the net's even with a handful of simulations
(Danihelka, Guez, Schrittwieser and Silver, 2022). Below the root it is the PUCT used in play.
A sweep gives each remaining candidate one simulation.
"""

import math

import numpy as np

from ...envs.compiling.kernels import inlined, subroutine
from ...envs.compiling.rng import random_fraction
from ...envs.compiling.structs import Array, Struct, field
from .puct import LEAD_WEIGHT, PuctSettings
from .tree import ROOT, Node, Tree, children_of, clear_node

MOST_CANDIDATES = 16
SETTINGS = PuctSettings(exploration=1.5, playout_share=0.0, solve=False)
# A difference in value counts as (_VISIT_OFFSET + the most visits) * _VALUE_SCALE times as many
# logits.
_VISIT_OFFSET, _VALUE_SCALE = 50, 0.2


class Halving(Struct):
    simulations_left: int = field(np.int64)
    phases_left: int = field(np.int64)
    sweeps_left: int = field(np.int64)  # in this phase
    daring: float = field(np.float64)  # the share of the noise that counts in the last choice
    count: int = field(np.int64)  # of the candidates; 0 until the net has judged the root
    candidates: Array = field(np.int64, MOST_CANDIDATES)  # nodes, the best first
    noise: Array = field(np.float64, MOST_CANDIDATES)
    ranks: Array = field(np.float64, MOST_CANDIDATES)


def nodes_needed(simulations: int, actions: int) -> int:
    return (simulations + 2) * actions + 1


@inlined
def begin(tree: Tree, halving: Halving, simulations: int, daring: float) -> None:
    clear_node(tree.nodes[ROOT], 0)
    tree.used[0] = 1
    halving.simulations_left, halving.daring, halving.count = simulations, daring, 0


@subroutine
def plan_sweep(tree: Tree, halving: Halving, rng: Array, openings: Array) -> int:
    """Write the nodes to simulate through next, and count them. 0 means the move is chosen."""
    if tree.nodes[ROOT].visits == 0:
        openings[0] = ROOT
        return 1
    if halving.count == 0:
        _sample_candidates(tree, halving, rng)
    elif halving.sweeps_left == 0:
        _drop_the_worse_half(tree, halving)
    if halving.phases_left == 0:
        return 0
    if halving.sweeps_left == 0:
        share = halving.simulations_left // halving.phases_left // halving.count
        halving.sweeps_left = max(share, 1) if halving.count > 1 else 1
    halving.sweeps_left -= 1
    halving.simulations_left -= halving.count
    for place in range(halving.count):
        openings[place] = halving.candidates[place]
    return halving.count


@inlined
def conclude(tree: Tree, halving: Halving, policy: Array) -> Node:
    """The chosen child. `policy` gets the improved policy, with -1 for moves not on offer."""
    policy[:] = -1
    highest, total = -np.inf, 0.0
    for index in children_of(tree.nodes[ROOT]):
        highest = max(highest, tree.by_action[tree.nodes[index].action])
    for index in children_of(tree.nodes[ROOT]):
        child = tree.nodes[index]
        if child.prior > 0:
            policy[child.action] = math.exp(tree.by_action[child.action] - highest)
            total += policy[child.action]
    for action in range(len(policy)):
        if policy[action] > 0:
            policy[action] /= total
    chosen: Node = tree.nodes[halving.candidates[0]]
    return chosen


@inlined
def _sample_candidates(tree: Tree, halving: Halving, rng: Array) -> None:
    wanted = min(max(halving.simulations_left // 4, 2), MOST_CANDIDATES)
    for index in children_of(tree.nodes[ROOT]):
        prior = tree.nodes[index].prior
        if prior > 0:
            noise = -math.log(-math.log(random_fraction(rng)))
            rank = math.log(prior) + noise
            if halving.count < wanted or rank > halving.ranks[wanted - 1]:
                halving.count = min(halving.count + 1, wanted)
                _insert(halving, halving.count - 1, index, noise, rank)
    halving.phases_left, halving.sweeps_left = max(math.ceil(math.log2(halving.count)), 1), 0


@inlined
def _drop_the_worse_half(tree: Tree, halving: Halving) -> None:
    _score_children(tree)
    halving.phases_left -= 1
    boldness = 1.0 if halving.phases_left else halving.daring
    for place in range(halving.count):
        index, noise = halving.candidates[place], halving.noise[place]
        rank = tree.by_action[tree.nodes[index].action] + boldness * noise
        _insert(halving, place, index, noise, rank)
    halving.count = (halving.count + 1) // 2


@inlined
def _insert(halving: Halving, place: int, index: int, noise: float, rank: float) -> None:
    """Overwrite `place`, and keep the candidates up to there in order."""
    while place > 0 and halving.ranks[place - 1] < rank:
        halving.candidates[place] = halving.candidates[place - 1]
        halving.noise[place] = halving.noise[place - 1]
        halving.ranks[place] = halving.ranks[place - 1]
        place -= 1
    halving.candidates[place], halving.noise[place], halving.ranks[place] = index, noise, rank


@inlined
def _score_children(tree: Tree) -> None:
    """Fill `tree.by_action` with the improved policy's logits.

    An untried move gets a blend of the net's own verdict and those of the tried moves.
    """
    root = tree.nodes[ROOT]
    visits = most_visits = 0
    tried_prior = tried_worth = 0.0
    for index in children_of(root):
        child = tree.nodes[index]
        if child.visits > 0:
            visits, most_visits = visits + child.visits, max(most_visits, child.visits)
            tried_prior += child.prior
            tried_worth += child.prior * _worth(child)
    blend = (root.estimate + visits * tried_worth / tried_prior) / (1 + visits)
    scale = (_VISIT_OFFSET + most_visits) * _VALUE_SCALE
    for index in children_of(root):
        child = tree.nodes[index]
        logit = math.log(child.prior) if child.prior > 0 else -np.inf
        tree.by_action[child.action] = logit + scale * (_worth(child) if child.visits else blend)


@inlined
def _worth(child: Node) -> float:
    return child.mean + LEAD_WEIGHT * child.mean_lead
