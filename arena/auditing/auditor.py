"""`audit`: an agent's moves beside the solver's."""

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.batch_player import as_agent, close_if_made_here
from ...agents.nets.loading import is_training_folder
from ...agents.solver.solver import Solver
from ...envs import Game
from ...envs.adapters.vector import RESIGNS
from ...envs.state import runs_compiled
from ...envs.support.checks import true_or_false, whole_number
from ..console.progress import progress_bar
from ..playing.players import reset_or_refuse
from ..playing.seeding import borrowed_generators
from ..rating.curve import as_entrant, by_minutes, by_step, save_curve
from ..runs.games import as_game
from ..runs.schedule import derive_seed
from ..runs.settings import label_agents
from .asking import ask
from .best_response import BestResponse
from .findings import Audit, Mistake, Stage
from .positions import choose_positions, is_listed, solutions_of

_EFFORT, _EFFORT_IN_PYTHON = 1_000_000, 20_000
_EFFORTS_FOR_A_BEST_RESPONSE = 50
_STAGES, _EXAMPLES = 5, 3


def audit(
    game: Game | str,
    agent: Any,
    positions: Any = 1000,
    seed: int = 0,
    *,
    effort: int | None = None,
    simulations: int = 32,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Audit:
    """Count an agent's mistakes in solved positions, and look for a line that beats it.

    Args:
        game: A game, or its name as `--game` takes it.
        agent: Whatever `rate` takes. A training folder or several checkpoints also give a curve.
        positions: How many to draw from random games; or a file or a list of move lists.
        seed: Fixes the positions, and the agent's chance.
        effort: The moves that the solver may try for one position. By default a million, or
            20,000 for a game that runs as Python.
        simulations: With which a net from `train` plays, as `gumbel`.
        out: A folder for a curve's table and chart. By default, the training folder.
        progress: Whether a terminal shows a bar on stderr.

    Raises:
        ValueError: If the agent cannot play the game, or a position cannot be read.

    Examples:
        >>> found = audit(TicTacToe(), "random", positions=200, seed=0)
        >>> found.interval[0] < found.mistake_rate < found.interval[1], found.can_lose
        (True, True)
    """
    game, seed = as_game(game), whole_number("seed", seed, 0)
    whole_number("simulations", simulations, 1)
    is_folder, checkpoints, unit = is_training_folder(agent), {0.0: agent}, ""
    if is_folder or isinstance(agent, list | tuple | Mapping):
        checkpoints, unit = by_minutes(agent) if is_folder else by_step(agent)
    elif out is not None:
        raise ValueError("out is for a curve: give a training folder or checkpoints")
    is_shown = true_or_false("progress", progress) and sys.stderr.isatty()
    auditor, last = _Auditor(game, positions, seed, effort, is_shown), max(checkpoints)
    curve = {
        step: auditor.judge(as_entrant(checkpoints[step], simulations), step == last)
        for step in sorted(checkpoints)
    }
    found = replace(curve[last], curve=curve, unit=unit) if unit else curve[last]
    if folder := out or (is_folder and agent):
        rows = found.curve_rows()
        shares = ([one.mistake_rate, *one.interval] for one in curve.values())
        points = np.column_stack([list(curve), 100 * np.array(list(shares))])
        save_curve(Path(folder).expanduser() / "audit", rows, points, unit, "Mistakes, %")
    return found


class _Auditor:
    """It solves the positions once, but only after an agent has shown that it can play."""

    def __init__(
        self, game: Game, source: Any, seed: int, effort: int | None, is_shown: bool
    ) -> None:
        self._game, self._seed, self._is_shown = game, seed, is_shown
        self._states, self._is_listed = choose_positions(game, source, seed), is_listed(source)
        usual = _EFFORT if runs_compiled(self._states[0]) else _EFFORT_IN_PYTHON
        self._effort = usual if effort is None else whole_number("effort", effort, 1)
        self._solver, self._solutions = Solver(self._states[0]), list[Any]()

    def judge(self, entrant: Any, seeks_a_line: bool) -> Audit:
        (name,), game = label_agents([entrant]), self._game
        with contextlib.ExitStack() as stack, borrowed_generators(derive_seed(self._seed, "audit")):
            agent = as_agent(entrant)
            stack.callback(close_if_made_here, entrant, agent)
            reset_or_refuse(agent, name, game, 0)
            self._solve()
            solved = [at for at, solution in enumerate(self._solutions) if solution]
            answers = ask(game, agent, [self._states[at] for at in solved], self._seed)
            found = self._count(name, dict(zip(solved, answers, strict=True)))
            if found.unsolved or not seeks_a_line:  # then the start is too hard as well
                return found
            effort = _EFFORTS_FOR_A_BEST_RESPONSE * self._effort
            verdict = BestResponse(game, agent, self._solver, effort, self._seed).find()
        return replace(
            found, can_lose=verdict.can_lose, losing_line=verdict.line, losing_seat=verdict.seat
        )

    def _solve(self) -> None:
        if not self._solutions:
            with progress_bar("Solving", len(self._states), self._is_shown) as advance:
                limits = self._effort, self._is_listed
                self._solutions = solutions_of(self._solver, self._states, *limits, advance)

    def _count(self, name: str, answers: dict[int, int]) -> Audit:
        mistakes = {}
        for at, action in answers.items():
            state, solution = self._states[at], self._solutions[at]
            if action not in solution.actions and (action, solution.value) != (RESIGNS, -1):
                mistakes[at] = Mistake(list(state.moves), action, solution.value, solution.actions)
        lengths = np.array([len(state.moves) for state in self._states])
        shares = np.arange(1, _STAGES) / _STAGES
        numbers = np.quantile(lengths, shares, method="lower").searchsorted(lengths)
        stages = []
        for number in np.unique(numbers):
            own = set(np.flatnonzero(numbers == number).tolist())
            counts = len(own), len(own & answers.keys()), len(own & mistakes.keys())
            stages.append(Stage(*counts, *(int(end(lengths[list(own)])) for end in (min, max))))
        distinct = {tuple(one.moves): one for one in mistakes.values()}
        counts = len(self._states), len(answers), len(mistakes)
        return Audit(*counts, name, self._game, tuple(stages), (*distinct.values(),)[:_EXAMPLES])
