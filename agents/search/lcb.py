"""Choosing the move by a lower confidence bound (LCB) on its utility.

Visits lag behind values: a move that was found late may be surely the best, and not yet the most
visited.
"""

import numpy as np

from .analysis import TopMove
from .puct import LEAD_WEIGHT
from .tree import LOSS, UNPROVEN, Tree, root_children

_STANDARD_ERRORS = 5.0  # so many, because a move's simulations are far from independent
_LEAST_SHARE = 0.15  # of the visits of the most visited move
_DOUBT = 1.5  # a variance, which fades with the cube of the visits: a few may agree by chance


def highest_bound_first(ranking: list[TopMove], tree: Tree) -> list[TopMove]:
    """The `ranking` of the root's moves by visits, with the one of the highest LCB moved up."""
    if not ranking or ranking[0].proven:
        return ranking
    moves = root_children(tree)
    enough = max(_LEAST_SHARE * ranking[0].visits, 2)
    moves = moves[(moves["visits"] >= enough) & (moves["proof"] != LOSS)]
    if not len(moves):
        return ranking
    utility, visits = moves["mean"] + LEAD_WEIGHT * moves["mean_lead"], moves["visits"] * 1.0
    variance = np.maximum(moves["mean_square"] - utility**2, 0) + _DOUBT / visits**3
    errors = np.sqrt(variance / visits) * (moves["proof"] == UNPROVEN)
    best = moves["action"][np.argmax(utility - _STANDARD_ERRORS * errors)]
    return sorted(ranking, key=lambda move: move.action != best)
