"""The `openspiel` agent: OpenSpiel's C++ MCTS, with one random playout at each leaf."""

from typing import Any

from ...envs import Game, Go, State, TicTacToe
from ...envs.game import legal_actions
from ...envs.go import GoState
from ...envs.go.state import Setup, steps_of
from ...envs.support.checks import finite_number, true_or_false, whole_number
from ..agent import check_not_over

_MEMORY_MB = 1000
_LONGEST_GAME = 10_000


class OpenSpielAgent:
    def __init__(self, sims: int = 1000, c: float = 1.4, solve: bool = False) -> None:
        self._sims = whole_number("sims", sims, 2, 2**31 - 1)
        self._exploration, self._solve = finite_number("c", c, 0), true_or_false("solve", solve)
        self._game: Any = None

    def reset(self, game: Game, seed: int = 0) -> None:
        try:
            import pyspiel
        except ImportError:
            raise ValueError("it needs OpenSpiel: pip install open-spiel") from None
        if type(game) is Go:
            # Its rows run the other way, which is only a reflection.
            length = min(game.max_moves or _LONGEST_GAME, _LONGEST_GAME)
            rules = {"board_size": game.board_size, "komi": game.komi, "max_game_length": length}
            self._game = pyspiel.load_game("go", rules)
        elif type(game) is TicTacToe:
            self._game = pyspiel.load_game("tic_tac_toe")
        else:
            raise ValueError("openspiel plays only tic-tac-toe and Go")
        seed = int(seed) % 2**31
        playouts = pyspiel.RandomRolloutEvaluator(1, seed)
        limits = self._exploration, self._sims, _MEMORY_MB, self._solve
        self._bot = pyspiel.MCTSBot(self._game, playouts, *limits, seed, False)

    def act(self, state: State) -> int:
        check_not_over(state)
        if isinstance(state, GoState) and _was_set_up(state):
            raise ValueError("openspiel cannot play with setup stones, or after a move out of turn")
        if self._game is None:
            self.reset(getattr(state, "game", None) or TicTacToe())
        theirs, legal = self._game.new_initial_state(), legal_actions(state)
        for action in state.moves:
            if theirs.is_terminal():
                break
            theirs.apply_action(action)
        if theirs.is_terminal():  # it ends a game at a repeated position, which simple ko allows
            return legal[-1]
        root = self._bot.mcts_search(theirs)
        ranking = sorted(root.children, key=lambda node: (-node.explore_count, -node.total_reward))
        # It knows only simple ko.
        actions = [node.action for node in (root.best_child(), *ranking)]
        return next((int(action) for action in actions if action in legal), legal[-1])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_game": None, "_bot": None}


def _was_set_up(state: GoState) -> bool:
    """OpenSpiel reaches a position only by moves that alternate."""
    moves = 0
    for step in steps_of(state):
        if not isinstance(step, Setup):
            moves += 1
        elif step.black or step.white or step.empty or step.to_play != moves % 2:
            return True
    return False
