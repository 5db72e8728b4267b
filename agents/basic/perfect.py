"""The `perfect` agent."""

from ...envs import Game, State
from ...envs.game import legal_actions
from ...envs.support.checks import finite_number, true_or_false
from ..agent import check_not_over
from ..solver.solution import Watch, moves_that_reach, solve_with
from ..solver.solver import DEFAULT_MEMORY, KeptSolver
from .random_agent import seeded_random


class PerfectAgent:
    """It plays a seeded random choice among the moves that keep the value, or else the first."""

    def __init__(
        self,
        seconds: float | None = 60,
        memory: float = DEFAULT_MEMORY,
        deterministic: bool = False,
    ) -> None:
        Watch(seconds)
        self._seconds = seconds
        self._solver = KeptSolver(finite_number("memory", memory, low=0.01))
        self._deterministic = true_or_false("deterministic", deterministic)
        self._rng = seeded_random(0)

    def reset(self, game: Game, seed: int = 0) -> None:
        self._rng = seeded_random(seed)
        self._solver.for_state(game.new_state())

    def act(self, state: State) -> int:
        check_not_over(state)
        actions, solver = legal_actions(state), self._solver.for_state(state)
        watch = Watch(self._seconds)
        if not self._deterministic:
            self._rng.shuffle(actions)
        for value in (1, 0) if len(actions) > 1 else ():
            for action in moves_that_reach(solver, state, actions, value, watch):
                return action
        return actions[0]

    def choices(self, state: State) -> list[int]:
        actions = solve_with(self._solver.for_state(state), state, Watch(self._seconds)).actions
        return actions[:1] if self._deterministic else actions
