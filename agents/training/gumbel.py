"""The search used in self-play: Gumbel top-k sampling and sequential halving at the root.

Unlike visit counts, its policy improves on the net's even with a handful of simulations
(Danihelka, Guez, Schrittwieser and Silver, 2022). Below the root it is the PUCT used in play.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...envs import State
from ...envs.structs import Array
from ..nets.net import Judgement
from ..nets.views import View
from ..search import puct
from ..search.tree import ROOT, new_tree

MOST_CANDIDATES = 16
_SETTINGS = puct.PuctSettings(exploration=1.5, playout_share=0.0, solve=False)
# A difference in value counts as (_VISIT_OFFSET + the most visits) * _VALUE_SCALE times as many
# logits.
_VISIT_OFFSET, _VALUE_SCALE = 50, 0.2


class Decision(NamedTuple):
    action: int
    policy: Array  # (actions,): the improved policy, with -1 for moves that were not on offer
    value: float


class GumbelSearch:
    """Searches as generators, which yield planes and are sent the net's judgement of them."""

    def __init__(self, view: View, most_simulations: int, rng: Array) -> None:
        self._view, self._rng = view, rng
        self._tree = new_tree((most_simulations + 2) * view.actions + 1, view.actions)
        self._leaves = view.leaves(MOST_CANDIDATES, rng)

    def decide(
        self, state: State, simulations: int, noise: Array, daring: float
    ) -> Generator[Array, Judgement, Decision]:
        """`noise` is standard Gumbel, by action. `daring` of it still counts in the last choice."""
        tree = self._tree
        tree.nodes[:1].view(np.uint8)[:], tree.used[0] = 0, 1
        self._simulator = self._view.simulator(state, self._rng)
        yield from self._simulate(np.array([ROOT]))
        children = tree.nodes[1 : tree.used[0]]
        on_offer = children["prior"] > 0
        logits = np.log(children["prior"], where=on_offer, out=np.full(len(children), -np.inf))
        noise = noise[children["action"]]

        count = min(max(simulations // 4, 2), MOST_CANDIDATES, int(on_offer.sum()))
        candidates = np.argsort(-(logits + noise))[:count]
        for phases_left in range(max(math.ceil(math.log2(count)), 1), 0, -1):
            sweeps = max(simulations // phases_left // len(candidates), 1) if count > 1 else 1
            for _ in range(sweeps):
                yield from self._simulate(candidates + 1)
            simulations -= sweeps * len(candidates)
            scores = logits + self._scaled_values(children)
            boldness = 1.0 if phases_left > 1 else daring
            order = np.argsort(-(scores + boldness * noise)[candidates])
            candidates = candidates[order[: max(math.ceil(len(order) / 2), 1)]]

        weights = np.exp(scores - scores.max())
        policy = np.full(self._view.actions, -1, np.float16)
        policy[children["action"][on_offer]] = weights[on_offer] / weights.sum()
        chosen = children[candidates[0]]
        return Decision(int(chosen["action"]), policy, float(chosen["mean"]))

    def _simulate(self, openings: Array) -> Generator[Array, Judgement, None]:
        leaves = self._leaves
        leaves.openings[: len(openings)] = openings
        waiting, _ = puct.gather(self._tree, self._simulator, leaves, _SETTINGS, len(openings))
        if waiting:
            judgement = yield leaves.planes[:waiting]
            puct.absorb(self._tree, leaves, *judgement, 0.0)

    def _scaled_values(self, children: Array) -> Array:
        """An untried move gets a blend of the net's own verdict and those of the tried moves."""
        visits = children["visits"]
        values = children["mean"] + puct.LEAD_WEIGHT * children["mean_lead"]
        priors, total = children["prior"] * (visits > 0), visits.sum()
        tried_mean = priors @ values / priors.sum()
        blend = (self._tree.nodes["estimate"][ROOT] + total * tried_mean) / (1 + total)
        scale = (_VISIT_OFFSET + visits.max()) * _VALUE_SCALE
        scaled: Array = scale * np.where(visits > 0, values, blend)
        return scaled
