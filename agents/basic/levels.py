"""The ladder of opponents, `level1` to `level6`."""

import functools
from collections.abc import Callable

from ...envs import Game, State
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array
from ...envs.game_arrays import GameArrays
from ...envs.go import GoState
from ...envs.go.board import Goban
from ...envs.state import kernel_arrays
from ..agent import Agent, Choose, check_not_over
from ..go.heuristics import choose_action, choose_actions
from ..search.mcts import MctsAgent

SECONDS_A_MOVE = {4: 0.3, 5: 0.8, 6: 1.5}


class HeuristicAgent:
    """Levels 1 to 3."""

    def __init__(self, level: int) -> None:
        self.level = level
        self._rng = new_rng(0)

    def reset(self, game: Game, seed: int = 0) -> None:
        self.act(game.new_state())  # refuses other games, and compiles ahead of any clock
        self._rng = new_rng(seed)

    def act(self, state: State) -> int:
        if type(state) is not GoState:
            raise ValueError("levels 1 to 3 play only Go; levels 4 to 6 play any game")
        check_not_over(state)
        return choose_action(*kernel_arrays(state, 0), Goban.zeros(), self._rng, self.level)

    def batched(self, games: GameArrays) -> Choose:
        return functools.partial(self._choose, games)

    def _choose(self, games: GameArrays, chosen: Array, rng: Array, actions: Array) -> None:
        positions, histories = games.rows.positions, games.rows.histories
        choose_actions(positions, histories, chosen, Goban.zeros(), rng, self.level, actions)


def _timed_search(
    level: int, sims: int | None = None, seconds: float | None = None, threads: int = 1
) -> Agent:
    if sims is None and seconds is None:
        seconds = SECONDS_A_MOVE[level]
    return MctsAgent(sims, seconds, threads=threads)


LEVELS: dict[str, Callable[..., Agent]] = {
    f"level{level}": functools.partial(
        _timed_search if level in SECONDS_A_MOVE else HeuristicAgent, level
    )
    for level in range(1, 7)
}
