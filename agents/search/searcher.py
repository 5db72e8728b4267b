"""What all search agents share: budgets, threads, tree memory, reuse and the final choice."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.compiling.rng import new_rng, next_seed
from ...envs.compiling.structs import Array
from ...envs.declared import find_hook, passes_of
from ...envs.game import legal_actions
from ...envs.plain_game import search_rules
from ...envs.state import follows_its_rules
from ...envs.support.checks import true_or_false, whole_number
from ..agent import check_not_over
from .analysis import Analysis, TopMove, best_line, summary, tried_moves
from .budget import Advance, Allowance, Budget
from .tree import (
    MAX_SIMULATIONS,
    ROOT,
    Node,
    Tree,
    copy_subtree,
    find_child,
    new_tree,
    root_children,
)

DEFAULT_MEMORY = 128  # MiB
MAX_MEMORY = 65_536
MAX_THREADS = 128
# Copying takes time from the move: this much takes a few milliseconds.
_MAX_REUSED_NODES = 8 * 2**20 // Node.dtype.itemsize
_SECONDS_FOR_FULL_REUSE = 0.1  # a shorter move copies less, in proportion
_UNUSED_RNG = new_rng(0)


class Searcher(ABC):
    """What `make_agent` gives for `mcts`, `rave`, `mcts-value` and the levels from 4.

    Attributes:
        budget: What `act` spends.

    Examples:
        >>> len(make_agent("mcts").analyse(TicTacToe().new_state(), top=2).top_moves)
        2
    """

    _threads_share_a_tree = False

    def __init__(self, budget: Budget, reuse: bool, solve: bool, threads: int, memory: int) -> None:
        self.budget = budget
        self._reuse, self._solve = true_or_false("reuse", reuse), true_or_false("solve", solve)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        mebibytes = whole_number("memory", memory, 1, MAX_MEMORY)
        self._max_nodes = mebibytes * 2**20 // Node.dtype.itemsize
        self._rng = new_rng(0)
        self._compiled_for: set[object] = set()
        self._kept: tuple[State, list[Tree]] | None = None

    @abstractmethod
    def _start(self, tree: Tree, state: State, rng: Array) -> Advance:
        """A function that adds simulations of `state` to `tree`."""

    def _start_threads(self, trees: list[Tree], state: State, rngs: list[Array]) -> list[Advance]:
        return [self._start(tree, state, rng) for tree, rng in zip(trees, rngs, strict=True)]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled_for": set(), "_kept": None}

    def reset(self, game: Game, seed: int = 0) -> None:
        self._rng, self._kept = new_rng(seed), None
        self._compile(game.new_state())

    def act(self, state: State) -> int:
        trees, _ = self._search(state, self.budget)
        ranking = self._ranking(state, trees)
        return ranking[0].action if ranking else _untried_move(state, trees[0])

    def analyse(self, state: State, budget: Budget | None = None, top: int = 3) -> Analysis:
        """Search `state` within `budget`, or within the agent's own, and give the `top` moves.

        Raises:
            ValueError: If the game is over.
        """
        top = whole_number("top", top, 0)
        trees, simulations = self._search(state, budget or self.budget)
        if not (ranking := self._ranking(state, trees)):
            ranking, top = [TopMove(_untried_move(state, trees[0]), 0, 0.5, ())], 0
        return summary(trees, ranking, simulations, top, self._priors(state, trees[0]))

    def _ranking(self, state: State, trees: list[Tree]) -> list[TopMove]:
        """Empty if no move has had a simulation."""
        ranking = self._best_first(trees)
        if revise := find_hook(state, "revise_ranking"):
            untried = set(passes_of(state)) - {move.action for move in ranking}
            passes = [TopMove(one, 0, 0.0, (one,)) for one in untried if state.legal_mask()[one]]
            ranking = revise(state, ranking + passes)
        return ranking

    def _best_first(self, trees: list[Tree]) -> list[TopMove]:
        return tried_moves(trees)

    def _priors(self, state: State, tree: Tree) -> Array:
        mask = np.asarray(state.legal_mask(), np.bool_)
        return np.divide(mask, np.count_nonzero(mask), dtype=np.float32)

    def _compile(self, state: State) -> None:
        """Load every kernel of a search ahead of the clock, leaving the random stream alone."""
        if (kind := type(search_rules(state, _UNUSED_RNG))) not in self._compiled_for:
            actions = len(state.legal_mask())
            tree, spare = new_tree(4 * actions + 1, actions), new_tree(1, actions)
            self._start(tree, state, new_rng(0))(2, 2)
            for move in self._ranking(state, [tree])[:1]:
                best_line([tree], move.action)
            if self._reuse:
                copy_subtree(tree, ROOT, spare, 1)
            self._compiled_for.add(kind)

    def _search(self, state: State, budget: Budget) -> tuple[list[Tree], int]:
        check_not_over(state)
        self._compile(state)
        allowance = Allowance(budget)
        # One thread keeps a count of simulations repeatable.
        threads = self._threads if budget.simulations is None else 1
        trees = self._plant(state, budget, 1 if self._threads_share_a_tree else threads)
        rngs = [new_rng(next_seed(self._rng)) for _ in range(threads)]
        simulations = allowance.spend(self._start_threads(trees, state, rngs))
        if self._reuse:
            self._kept = state.copy(), trees
        return trees, simulations

    def _plant(self, state: State, budget: Budget, count: int) -> list[Tree]:
        """New trees, holding what the last search learned about this position."""
        actions = len(state.legal_mask())
        simulations = MAX_SIMULATIONS if budget.simulations is None else int(budget.simulations)
        kept, self._kept = self._kept, None
        needed = (simulations + 1) * actions + (_MAX_REUSED_NODES if kept else 1)
        capacity = max(min(needed, self._max_nodes // count), actions + 1)
        trees = [new_tree(capacity, actions) for _ in range(count)]
        moves = _moves_between(kept[0], state) if kept else None
        if kept and moves is not None:
            limit = min(_MAX_REUSED_NODES, self._max_nodes // 2) // count
            if budget.seconds is not None and budget.seconds < _SECONDS_FOR_FULL_REUSE:
                share = int(limit * budget.seconds / _SECONDS_FOR_FULL_REUSE)
                limit = min(max(share, actions + 1), limit)
            for old, new in zip(kept[1], trees, strict=False):
                node = ROOT
                for action in moves:
                    node = find_child(old, node, action) if node >= 0 else node
                if node >= 0:
                    copy_subtree(old, node, new, limit)
        return trees


def own_budget(sims: int | None, seconds: float | None, default_sims: int) -> Budget:
    """An agent's budget, from the options in its spec."""
    if sims is not None:
        return Budget(whole_number("sims", sims, 1, MAX_SIMULATIONS), seconds)
    return Budget(default_sims if seconds is None else None, seconds)


def _moves_between(earlier: State, later: State) -> list[int] | None:
    """The moves that lead from one state to the other, if there are any."""
    # A user's state may not name its game. It is then the one that `reset` was last given.
    if type(earlier) is not type(later) or _game_of(earlier) != _game_of(later):
        return None
    if follows_its_rules(earlier) and follows_its_rules(later):
        return later.moves_since(earlier)
    start, moves = list(earlier.moves), [int(action) for action in later.moves]
    return moves[len(start) :] if moves[: len(start)] == start else None


def _game_of(state: State) -> Any:
    return getattr(state, "game", None)


def _untried_move(state: State, tree: Tree) -> int:
    """The best guess where no move has had a simulation."""
    block = root_children(tree)
    return int(block["action"][block["prior"].argmax()]) if len(block) else legal_actions(state)[0]
