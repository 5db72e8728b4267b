"""What best play gives, where the solver is quick enough, and else who estimates it."""

import contextlib

from ...agents import Agent, Analysis, Budget
from ...agents.agent import is_our_own
from ...agents.nets.loading import default_net
from ...agents.search.searcher import Searcher
from ...agents.solver.solution import Watch, move_values, moves_that_reach
from ...agents.solver.solver import Solver, has_table
from ...envs import State
from ...envs.game import legal_actions
from ...envs.state import runs_compiled

_SECONDS_FOR_A_HINT = 1.0
_WORK_FOR_A_VALUE = 20_000
_UNSOLVED = TimeoutError, MemoryError, ValueError


def exact_hints(state: State) -> list[tuple[int, int]] | None:
    """Every legal move with its value for the mover, the best first."""
    # Without a table it seldom succeeds, and compiling it would hold up the hint.
    if has_table(state) or not runs_compiled(state):
        with contextlib.suppress(*_UNSOLVED):
            values = move_values(Solver(state), state, Watch(_SECONDS_FOR_A_HINT))
            return sorted(values.items(), key=lambda item: -item[1])
    return None


def exact_value(solver: Solver, state: State) -> int | None:
    """For the mover, if it takes only a few milliseconds."""
    with contextlib.suppress(*_UNSOLVED):
        watch, legal = Watch(most_work=solver.work + _WORK_FOR_A_VALUE), legal_actions(state)
        for value in (1, 0):
            for _ in moves_that_reach(solver, state, legal, value, watch):
                return value
        return -1
    return None


def adviser_for(state: State) -> str:
    return "mcts-value" if default_net(state) else "mcts"


def think(agent: Agent, state: State, top: int, budget: Budget | None = None) -> Analysis:
    """The agent's move, with its `top` moves if it is one of Jigo's own that can say."""
    if isinstance(agent, Searcher):
        return agent.analyse(state, budget, top)
    explain = getattr(agent, "explain", None) if is_our_own(agent) else None
    if explain:
        return explain(state.copy(), top)  # type: ignore[no-any-return]
    after = state.copy()
    after.play(agent.act(state.copy()))
    return Analysis(after.moves[-1], 0.0, 0, ())
