"""The `mcts` agent: textbook UCT within a budget."""

import math
import time

import numpy as np

from ...envs import Game, State
from ...envs.checks import finite_number, whole_number
from ...envs.game import legal_actions
from ...envs.rng import new_rng
from ..agent import check_not_over
from .analysis import Analysis, Budget, ranked_children, summarise
from .simulation import simulate
from .simulators import new_simulator
from .tree import MAX_NODES, MAX_SIMULATIONS, ROOT, Tree, new_tree

DEFAULT_SIMULATIONS = 1000
# Python regains control this often, to look at the clock and to hear Ctrl-C.
_CHUNK_SECONDS = 0.004
_FIRST_CHUNK = 4


class MctsAgent:
    """Stops at `sims` or `seconds`, whichever comes first. `c` weighs exploration."""

    def __init__(self, sims: int | None = None, seconds: float | None = None, c: float = 1.4):
        if sims is not None:
            sims = whole_number("sims", sims, 1, MAX_SIMULATIONS)
        elif seconds is None:
            sims = DEFAULT_SIMULATIONS
        self._budget = Budget(sims, seconds)
        self._exploration = finite_number("c", c, low=0)
        self._rng = new_rng(0)
        self._compiled_for: type[State] | None = None

    def reset(self, game: Game, seed: int = 0) -> None:
        self._rng = new_rng(seed)
        self._compile(game.new_state())

    def act(self, state: State) -> int:
        tree = self._search(state, self._budget)
        best = ranked_children(tree, ROOT)
        return int(tree.nodes["action"][best[0]]) if best else legal_actions(state)[0]

    def analyse(self, state: State, budget: Budget | None = None) -> Analysis:
        """Search `state` within `budget`, or within the agent's own."""
        tree = self._search(state, budget or self._budget)
        if tree.nodes["visits"][ROOT] == 0:
            return Analysis(legal_actions(state)[0], 0.0, 0, ())
        return summarise(tree)

    def _compile(self, state: State) -> None:
        """Load the kernels ahead of the clock, leaving the random stream alone."""
        if self._compiled_for is not type(state):
            moves = np.empty(len(state.legal_mask()), np.int32)
            simulate(new_tree(1), new_simulator(state, new_rng(0)), moves, self._exploration, 0)
            self._compiled_for = type(state)

    def _search(self, state: State, budget: Budget) -> Tree:
        check_not_over(state)
        self._compile(state)
        now = time.perf_counter()
        deadline = math.inf if budget.seconds is None else now + budget.seconds
        remaining = MAX_SIMULATIONS if budget.simulations is None else int(budget.simulations)
        moves = np.empty(len(state.legal_mask()), np.int32)
        tree = new_tree(min(1 + remaining * len(moves), MAX_NODES))
        simulator = new_simulator(state, self._rng)
        chunk = _FIRST_CHUNK
        while remaining > 0 and now < deadline:
            chunk = min(chunk, remaining)
            simulate(tree, simulator, moves, self._exploration, chunk)
            remaining -= chunk
            before, now = now, time.perf_counter()
            fitting = int(chunk * _CHUNK_SECONDS / max(now - before, 1e-6))
            chunk = min(max(1, fitting), 16 * chunk)
        return tree
