"""Nash averaging (Balduzzi et al., 2018), which copies of an agent cannot sway."""

import numpy as np

from .bradley_terry import Floats


def max_entropy_nash(advantages: Floats) -> Floats:
    """The most even mixture that no agent beats. `advantages` is antisymmetric, and the row's."""
    from scipy.optimize import linprog, minimize
    from scipy.special import logsumexp, softmax

    count = len(advantages)
    # Unscaled, equilibria form a cone. So one gives 1 or more to each agent that any of them uses.
    limits = np.block([[advantages, np.zeros((count, count))], [-np.eye(count), np.eye(count)]])
    bounds = [(0, None)] * count + [(0, 1)] * count
    widest = linprog(np.repeat([0, -1], count), limits, np.zeros(2 * count), bounds=bounds)
    is_used = widest.x[count:] > 0.5
    against_used = advantages[:, is_used]

    def dual(prices: Floats) -> tuple[float, Floats]:
        logits = -prices @ against_used
        return logsumexp(logits), -against_used @ softmax(logits)

    # Each agent in use breaks exactly even, so its price may have either sign.
    signs = [(None if used else 0, None) for used in is_used]
    options = {"ftol": 0, "gtol": 1e-12, "maxiter": 10_000}
    found = minimize(dual, np.zeros(count), jac=True, bounds=signs, options=options)
    weights = np.zeros(count)
    weights[is_used] = softmax(-found.x @ against_used)
    return weights


def strongest_cycle(leads: Floats, least: float) -> list[int]:
    """Agents of which each leads the next, and the last the first, by `least` or more. Or none."""
    from scipy.sparse import csgraph, csr_array

    widest = leads.copy()  # between any two, the path whose smallest lead is largest
    for via in range(len(leads)):
        widest = np.maximum(widest, np.minimum(widest[:, [via]], widest[[via]]))
    start = int(widest.diagonal().argmax())
    if widest[start, start] < least:
        return []
    edges = leads >= widest[start, start]
    order, before = csgraph.breadth_first_order(csr_array(edges), start)
    cycle = [int(next(one for one in order if edges[one, start]))]
    while cycle[0] != start:
        cycle.insert(0, int(before[cycle[0]]))
    return cycle
