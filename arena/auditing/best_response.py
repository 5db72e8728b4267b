"""Every reply to an agent, from both seats: a line that beats it, or the proof that none does."""

from typing import NamedTuple

from ...agents import Agent
from ...agents.agent import known_choices
from ...agents.batch_player import may_remember
from ...agents.solver.solution import Watch, moves_that_reach
from ...agents.solver.solver import Solver, identity_of
from ...envs import Game, State
from ...envs.game import legal_actions
from ..runs.schedule import derive_seed
from .asking import ask

MOST_POSITIONS = 100_000
_FIRST_TRIES, _TRIES_IF_RANDOM = 3, 10


class Verdict(NamedTuple):
    can_lose: bool | None
    line: list[int] | None = None
    seat: int | None = None


class BestResponse:
    def __init__(self, game: Game, agent: Agent, solver: Solver, effort: int, seed: int) -> None:
        self._game, self._agent, self._solver, self._seed = game, agent, solver, seed
        self._watch = Watch(most_work=solver.work + effort)
        self._is_sampled = False  # its choices may be more than those that were seen

    def find(self) -> Verdict:
        try:
            return self._search()
        except (TimeoutError, MemoryError):
            return Verdict(None)

    def _search(self) -> Verdict:
        """Breadth first, so that the earliest losing move is found, and in batches."""
        level, seen = [(self._game.new_state(), seat) for seat in (0, 1)], set[object]()
        # An agent that sees the state may go by the order of the moves.
        identity = (lambda one: tuple(one.moves)) if may_remember(self._agent) else identity_of
        while level:
            later, asked = (
                [],
                iter(self._choices([one for one, seat in level if one.to_play == seat])),
            )
            for state, seat in level:
                legal = legal_actions(state)
                for action in next(asked) if state.to_play == seat else legal:
                    if state.to_play == seat and self._loses_needlessly(state, action):
                        return Verdict(True, self._played_out(state, action), seat)
                    if action in legal:
                        (child := state.copy()).play(action)
                        if child.outcome is None and (key := (identity(child), seat)) not in seen:
                            seen.add(key)
                            later.append((child, seat))
                if len(seen) > MOST_POSITIONS:
                    return Verdict(None)
            level = later
        return Verdict(None if self._is_sampled else False)

    def _choices(self, states: list[State]) -> list[list[int]]:
        known = [known_choices(self._agent, state) for state in states]
        if None not in known:
            return [choices or [] for choices in known]
        found, tries = [set[int]() for _ in states], 0
        while tries < (_TRIES_IF_RANDOM if self._is_sampled else _FIRST_TRIES):
            for choices, action in zip(found, self._ask(states), strict=True):
                choices.add(action)
            tries += 1
            self._is_sampled |= any(len(choices) > 1 for choices in found)
        return [sorted(choices) for choices in found]

    def _ask(self, states: list[State]) -> list[int]:
        self._seed = derive_seed(self._seed, "best response")
        return ask(self._game, self._agent, states, self._seed)

    def _loses_needlessly(self, state: State, action: int) -> bool:
        legal = legal_actions(state)
        if action in legal and self._solver.reaches(state, action, 0, self._watch):
            return False
        return self._first_to_reach(state, 0) is not None

    def _first_to_reach(self, state: State, value: int) -> int | None:
        legal = legal_actions(state)
        return next(moves_that_reach(self._solver, state, legal, value, self._watch), None)

    def _played_out(self, state: State, action: int | None) -> list[int]:
        """To the end of the game, or to a move that the agent fails to make."""
        seat, state = state.to_play, state.copy()
        while action is not None and action in legal_actions(state):
            state.play(action)
            if state.outcome is None:
                is_own = state.to_play == seat
                action = self._ask([state])[0] if is_own else self._first_to_reach(state, 1)
        return [int(move) for move in state.moves]
