"""The `minimax` agent: the exact ranking at tic-tac-toe, and alpha-beta elsewhere."""

from typing import TypeGuard

from ...envs import Game, State
from ...envs.declared import passes_of
from ...envs.game import legal_actions
from ...envs.game_arrays import GameArrays
from ...envs.support.checks import one_of, whole_number
from ...envs.tictactoe import TicTacToeState
from ..agent import Choose, check_not_over
from ..solver.solution import Watch, move_values
from ..solver.solver import KeptSolver, Solver
from .policy_table import tabulated
from .random_agent import seeded_random
from .ranking import RankedMove, best_actions, is_tictactoe, rank_moves

DEFAULT_DEPTH = 2
MAX_DEPTH = 64


class MinimaxAgent:
    """What `make_agent("minimax")` gives. It plays a seeded random choice among the best moves.

    Args:
        depth: In plies. Without it, tic-tac-toe is searched to the end, and other games to 2.
        deterministic: Whether it plays the first of the best moves instead.

    Examples:
        >>> best = make_agent("minimax").rank(TicTacToe().new_state())[0]
        >>> best.action, best.value
        (4, 0)
    """

    def __init__(self, depth: int | None = None, deterministic: bool = False) -> None:
        one_of("deterministic", deterministic, (True, False))
        self._depth = None if depth is None else whole_number("depth", depth, 1, MAX_DEPTH)
        self._deterministic = deterministic
        self._rng = seeded_random(0)
        self._solver = KeptSolver(depth=self._depth or DEFAULT_DEPTH)

    def reset(self, game: Game, seed: int = 0) -> None:
        if self._is_solved(state := game.new_state()):
            rank_moves(state)
        else:
            self._solver.for_state(state)  # compiles, ahead of any clock
        self._rng = seeded_random(seed)

    def rank(self, state: State) -> list[RankedMove]:
        """Every legal `action` in `state` with its exact `value`, best first.

        That is 1, 0 or -1, except in tic-tac-toe, where a sooner win is worth more.
        """
        if is_tictactoe(state):
            return list(rank_moves(state))
        values = move_values(Solver(state), state, Watch(reports=True))
        return sorted(map(RankedMove, values, values.values()), key=lambda move: -move.value)

    def act(self, state: State) -> int:
        check_not_over(state)
        if self._is_solved(state):
            best = best_actions(state)
            return best[0] if self._deterministic else self._rng.choice(best)
        actions = legal_actions(state)
        if not self._deterministic:
            self._rng.shuffle(actions)  # the search keeps the first of equal moves
        # Filling one's own territory scores the same as a pass, until the group dies of it.
        passes = passes_of(state)
        actions.sort(key=lambda action: action not in passes)
        return self._solver.for_state(state).search(state, actions)[0]

    def choices(self, state: State) -> list[int] | None:
        if not self._is_solved(state):
            return None
        return best_actions(state)[: 1 if self._deterministic else None]

    def _is_solved(self, state: State) -> TypeGuard[TicTacToeState]:
        return self._depth is None and is_tictactoe(state)

    def batched(self, games: GameArrays) -> Choose | None:
        is_exact = self._depth is None and not self._deterministic
        return tabulated(games, best_actions) if is_exact else None
