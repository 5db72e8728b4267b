"""How fast a game plays out at random, which is what a search spends its time on."""

import functools
import time
from collections.abc import Callable

import numpy as np
from numba.core.runtime import _nrt_python, rtsys

from ..compiling.methods import game_kernel, is_compiled
from ..compiling.rng import new_rng
from ..compiling.structs import Array
from ..game import State
from ..hooks import MAX_MOVES, Hooks
from ..plain_game import cells, search_rules
from ..state import follows_its_rules, kernel_arrays

_SECONDS = 0.05


def describe_speed(state: State) -> str:
    rng, mask = new_rng(0), np.zeros(len(state.legal_mask()), np.bool_)
    rules, positions, history = search_rules(state, rng), cells([state, None]), np.zeros(0)
    if follows_its_rules(state):
        root, history = kernel_arrays(state, MAX_MOVES)
        positions = np.resize(root, 2)
    play_out = functools.partial(_play_out, rules, positions, rng, history, mask)
    play_out(0)  # compiles
    games, started = 0, time.thread_time()
    while (spent := time.thread_time() - started) < _SECONDS:
        play_out(games + 1)
        games += games + 1
    report = f"It plays about {float(f'{games / spent:.2g}'):,.0f} random games a second"
    if not is_compiled(rules):
        return f"{report}, as plain Python."
    if (made := _allocations(play_out)) < 2:
        return f"{report}."
    advice = "Loops over the position's own arrays are several times faster"
    return f"{report}, and makes {made:,} lists, sets or arrays in one. {advice}."


def _allocations(play_out: Callable[[int], float]) -> int:
    was_counting = _nrt_python.memsys_stats_enabled()
    _nrt_python.memsys_enable_stats()
    try:
        before = rtsys.get_allocation_stats().alloc
        play_out(0)  # a call has some of its own
        between = rtsys.get_allocation_stats().alloc
        play_out(1)
        return int(rtsys.get_allocation_stats().alloc - 2 * between + before)
    finally:
        if not was_counting:
            _nrt_python.memsys_disable_stats()


@game_kernel
def _play_out(
    rules: Hooks, positions: Array, rng: Array, history: Array, mask: Array, games: int
) -> float:
    total = 0.0
    for _ in range(games):
        rules.copy_position(positions[1], positions[0])
        total += rules.play_out(positions[1], rng, None, history, mask)
    return total
