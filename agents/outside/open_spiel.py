"""The `openspiel` agent: OpenSpiel's C++ MCTS, with one random playout at each leaf."""

from typing import Any

from ...envs import Game, OpenSpielGame, State
from ...envs.catalogue import SHIPPED_GAMES, options_of, shipped_name
from ...envs.game import legal_actions
from ...envs.go import GoState
from ...envs.go.state import Setup, steps_of
from ...envs.open_spiel import OpenSpielState, search_bot
from ...envs.support.checks import finite_number, true_or_false, whole_number
from ..agent import check_not_over

_LONGEST_GAME = 10_000


class OpenSpielAgent:
    def __init__(self, sims: int = 1000, c: float = 1.4, solve: bool = False) -> None:
        self._sims = whole_number("sims", sims, 2, 2**31 - 1)
        self._exploration, self._solve = finite_number("c", c, 0), true_or_false("solve", solve)
        self._start: Any = None

    def reset(self, game: Game, seed: int = 0) -> None:
        self._start = _as_theirs(game).theirs
        settings = self._sims, int(seed) % 2**31, self._exploration, self._solve
        self._bot = search_bot(self._start.get_game(), *settings)

    def act(self, state: State) -> int:
        check_not_over(state)
        if isinstance(state, GoState) and _was_set_up(state):
            raise ValueError("openspiel cannot play with setup stones, or after a move out of turn")
        if self._start is None:
            self.reset(getattr(state, "game", None))  # type: ignore[arg-type]
        theirs, legal = self._start.clone(), legal_actions(state)
        for action in state.moves:
            if theirs.is_terminal():
                break
            theirs.apply_action(action)
        if theirs.is_terminal():  # it ends Go at a repeated position, which simple ko allows
            return legal[-1]
        root = self._bot.mcts_search(theirs)
        ranking = sorted(root.children, key=lambda node: (-node.explore_count, -node.total_reward))
        # In Go it knows only simple ko.
        actions = [node.action for node in (root.best_child(), *ranking)]
        return next((int(action) for action in actions if action in legal), legal[-1])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_start": None, "_bot": None}


def _as_theirs(game: Game) -> OpenSpielState:
    """The first position of the same game there. Its Go is a reflection of ours."""
    if type(game) is OpenSpielGame:
        return game.new_state()
    if (name := shipped_name(game)) is None:
        raise ValueError("openspiel plays only OpenSpiel's games, and those that Jigo ships")
    options = options_of(game)
    options["max_moves"] = min(options.get("max_moves") or _LONGEST_GAME, _LONGEST_GAME)
    start = OpenSpielGame(SHIPPED_GAMES[name].open_spiel.format(**options)).new_state()
    if len(start.legal_mask()) != len(game.new_state().legal_mask()):
        raise ValueError(f"OpenSpiel has no {game}")
    return start


def _was_set_up(state: GoState) -> bool:
    """OpenSpiel reaches a position only by moves that alternate."""
    moves = 0
    for step in steps_of(state):
        if not isinstance(step, Setup):
            moves += 1
        elif step.black or step.white or step.empty or step.to_play != moves % 2:
            return True
    return False
