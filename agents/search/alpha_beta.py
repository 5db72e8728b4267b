"""Alpha-beta to a fixed depth. The first player maximises.

The stack is an array, so the kernel can return to Python now and then, where Ctrl-C is heard.
"""

import math
from typing import NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array, clear
from ...envs.hooks import NO_LEGAL_MOVE, Hooks, player_to_move, result_of
from ...envs.plain_game import cells, search_rules
from ...envs.state import follows_its_rules
from .simulator import new_simulator

_WIN = 1e12  # beyond any score
_MOVES_A_CALL = 20_000


class _Stack(NamedTuple):
    """The first axis is the ply."""

    positions: Array
    masks: Array  # the moves that are still to be tried
    bounds: Array  # alpha and beta
    tried: Array  # how many places in the order of moves have been looked at
    order: Array  # of the root's moves. Further down they are tried by number
    progress: Array  # the ply, and the root's best move so far


def best_action(state: State, actions: list[int], depth: int) -> int:
    """The first of the best among `actions`."""
    rng = new_rng(0)
    simulator = new_simulator(state, rng, depth)
    root, plies = simulator.root, depth + 1
    positions = np.zeros(plies, root.dtype) if follows_its_rules(state) else cells([None] * plies)
    positions[:1] = root
    masks = np.ones((plies, len(simulator.mask)), np.bool_)
    bounds = np.tile([-math.inf, math.inf], (plies, 1))
    order, progress = np.array(actions), np.array([0, actions[0]])
    stack = _Stack(positions, masks, bounds, np.zeros(plies, np.int64), order, progress)
    rules = search_rules(state, rng)
    while not _search(rules, stack, simulator.history):
        pass
    return int(progress[1])


@game_kernel
def _search(rules: Hooks, stack: _Stack, history: Array) -> bool:
    """True once it has finished."""
    positions, masks, bounds, tried, order, progress = stack
    ply, depth = progress[0], len(positions) - 1
    for _ in range(_MOVES_A_CALL):
        count = masks.shape[1] if ply else len(order)
        while tried[ply] < count and not masks[ply, tried[ply]]:
            tried[ply] += 1
        if tried[ply] == count or bounds[ply, 0] >= bounds[ply, 1]:
            if ply == 0:
                return True
            value = bounds[ply, player_to_move(rules, positions[ply])]
            ply -= 1
        else:
            child = positions[ply + 1]
            rules.copy_position(child, positions[ply])
            rules.play(child, tried[ply] if ply else order[tried[0]], history)
            tried[ply] += 1
            if rules.is_over(child):
                value = result_of(rules, child) * (_WIN + depth - ply)
            elif ply + 1 == depth:
                value = float(rules.estimate_margin(child))
            else:
                ply += 1
                clear(masks[ply], masks.shape[1])
                rules.write_mask(child, masks[ply], history)
                if not masks[ply].any():
                    raise ValueError(NO_LEGAL_MOVE)
                bounds[ply, 0], bounds[ply, 1] = bounds[ply - 1, 0], bounds[ply - 1, 1]
                tried[ply] = 0
                continue
        player = player_to_move(rules, positions[ply])
        if value < bounds[ply, 1] if player else value > bounds[ply, 0]:
            bounds[ply, player] = value
            if ply == 0:
                progress[1] = order[tried[0] - 1]
    progress[0] = ply
    return False
