"""Playing games between agents, and deciding who forfeits."""

import random
import sys
import traceback

import numpy as np

from ..agents import Agent, make_agent
from ..agents.specs import parse_spec
from ..agents.user_agents import describe
from ..envs import Game, IllegalMove, Resignation, State
from ..envs.episode import ILLEGAL_MOVE
from ..envs.game import RESIGNATION
from .records import Forfeit, GameRecord, Settings
from .schedule import Fixture, derive_seed

EXCEPTION = "exception"
MAX_CAUSE_LENGTH = 300
MAX_TRACEBACK_LENGTH = 4000


class Referee:
    """Builds the run's agents and has each try the game. A `ValueError` refuses one."""

    def __init__(self, settings: Settings) -> None:
        self._game = settings.game
        # The built-in agents leave the global generators alone, and seeding them takes time.
        self._has_user_code = any(parse_spec(spec).source for spec in settings.agents.values())
        self._agents = {
            label: self._build(spec, derive_seed(settings.seed, label))
            for label, spec in settings.agents.items()
        }

    def play(self, fixture: Fixture) -> GameRecord:
        state = self._game.new_state()
        agents = [self._agents[label] for label in fixture.players]
        if self._has_user_code:
            _seed_global_generators(fixture.seed)
        # Agents run in worker processes, which get no Ctrl-C: every exception is an agent's own.
        for seat, agent in enumerate(agents):
            try:
                agent.reset(self._game, derive_seed(fixture.seed, seat))
            except BaseException as error:
                return _forfeited(fixture, state, EXCEPTION, _raised(seat, error))
        while (outcome := state.outcome) is None:
            seat, own_copy = state.to_play, state.copy()
            try:
                action = agents[seat].act(own_copy)
            except Resignation:
                return GameRecord(*fixture, _moves(state), 1 - seat, RESIGNATION, None)
            except BaseException as error:
                return _forfeited(fixture, state, EXCEPTION, _raised(seat, error))
            try:
                state.play(action)
            except IllegalMove as error:
                forfeit = Forfeit(seat, str(error)[:MAX_CAUSE_LENGTH])
                return _forfeited(fixture, state, ILLEGAL_MOVE, forfeit)
        winner = None if outcome.winner is None else int(outcome.winner)
        margin = float(outcome.margin or 0)  # a user's game may give None, or a NumPy number
        return GameRecord(*fixture, _moves(state), winner, outcome.reason, margin)

    def _build(self, spec: str, seed: int) -> Agent:
        _seed_global_generators(seed)
        agent = make_agent(spec)
        reset_or_refuse(agent, spec, self._game, seed)
        return agent


def reset_or_refuse(agent: Agent, spec: str, game: Game, seed: int) -> None:
    try:
        agent.reset(game, seed)
    except (Exception, SystemExit) as error:
        cause = error if type(error) is ValueError else f"reset raised {describe(error)}"
        raise ValueError(f"agent {spec!r} cannot play {game}: {cause}") from None


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _raised(seat: int, error: BaseException) -> Forfeit:
    trace = "".join(traceback.format_exception(error))
    return Forfeit(seat, describe(error)[:MAX_CAUSE_LENGTH], trace[-MAX_TRACEBACK_LENGTH:])


def _forfeited(fixture: Fixture, state: State, reason: str, forfeit: Forfeit) -> GameRecord:
    return GameRecord(*fixture, _moves(state), 1 - forfeit.player, reason, None, forfeit)


def _moves(state: State) -> list[int]:
    return [int(action) for action in state.moves]
