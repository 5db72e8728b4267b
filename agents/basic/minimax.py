"""The `minimax` agent: the exact ranking at tic-tac-toe, and alpha-beta elsewhere."""

import math

from ...envs import Game, State
from ...envs.checks import one_of, whole_number
from ...envs.game import legal_actions, reward
from ...envs.go import GoState
from ...envs.tictactoe import TicTacToeState
from ..agent import check_not_over
from .random_agent import seeded_random
from .ranking import RankedMove, best_actions, rank_moves

DEFAULT_DEPTH = 2
MAX_DEPTH = 64
_WIN = 1e12  # beyond any score


class MinimaxAgent:
    """Plays a seeded random choice among the best moves, or the first if `deterministic`.

    `depth` is in plies. Without it, tic-tac-toe is searched to the end.
    """

    def __init__(self, depth: int | None = None, deterministic: bool = False) -> None:
        one_of("deterministic", deterministic, (True, False))
        self._depth = None if depth is None else whole_number("depth", depth, 1, MAX_DEPTH)
        self._deterministic = deterministic
        self._rng = seeded_random(0)

    def reset(self, game: Game, seed: int = 0) -> None:
        self._rng = seeded_random(seed)

    @property
    def is_exact_and_random(self) -> bool:
        return self._depth is None and not self._deterministic

    def rank(self, state: State) -> list[RankedMove]:
        """Every legal tic-tac-toe move with its exact value, best first."""
        if type(state) is not TicTacToeState:
            raise ValueError("minimax ranks all the moves only at tic-tac-toe")
        return list(rank_moves(state))

    def act(self, state: State) -> int:
        check_not_over(state)
        if type(state) is TicTacToeState and self._depth is None:
            best = best_actions(state)
            return best[0] if self._deterministic else self._rng.choice(best)
        actions = legal_actions(state)
        if not self._deterministic:
            self._rng.shuffle(actions)  # the search keeps the first of equal moves
        if isinstance(state, GoState):
            # Filling one's own territory scores the same as a pass, until the group dies of it.
            actions.sort(key=lambda action: action != state.game.board_size**2)
        return _alpha_beta(state, actions, self._depth or DEFAULT_DEPTH, -math.inf, math.inf)[0]


def _alpha_beta(
    state: State, actions: list[int], depth: int, alpha: float, beta: float
) -> tuple[int, float]:
    """The best of `actions`, and its value for the first player, who maximises."""
    maximising = state.to_play == 0
    best = actions[0]
    for action in actions:
        child = state.copy()
        child.play(action)
        if child.outcome is not None:
            value = reward(child.outcome, 0) * (_WIN + depth)
        elif depth == 1:
            value = child.score() if isinstance(child, GoState) else 0.0
        else:
            value = _alpha_beta(child, legal_actions(child), depth - 1, alpha, beta)[1]
        if maximising and value > alpha:
            best, alpha = action, value
        elif not maximising and value < beta:
            best, beta = action, value
        if alpha >= beta:
            break
    return best, alpha if maximising else beta
