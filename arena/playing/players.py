"""An agent as the referee sees it: it gives a move, resigns, or is at fault."""

import traceback
from typing import Protocol

from ...agents import Agent
from ...agents.agent import is_our_own
from ...agents.matches import Fault
from ...agents.users import loading, scope
from ...agents.users.loading import describe
from ...agents.users.reads import News
from ...envs import Game, Resignation, State

EXCEPTION, CHANGED_STATE = "exception", "changed the state"
TIMEOUT, CRASH, MEMORY, OUTPUT = "timeout", "crash", "out of memory", "too much output"


class Player(Protocol):
    def reset(self, seed: int) -> None: ...

    def act(self, state: State) -> int:
        """Leaves `state` alone. The action may still be illegal."""

    def take_news(self) -> News:
        """The files that the agent has read or written since the last call."""

    def close(self) -> None: ...


class LocalPlayer:
    """Calls the agent in this process, which gets no Ctrl-C: every exception is the agent's own."""

    def __init__(self, agent: Agent, game: Game) -> None:
        self._agent, self._game = agent, game

    def reset(self, seed: int) -> None:
        try:
            self._agent.reset(self._game, seed)
        except BaseException as error:
            raise _raised(error) from None

    def act(self, state: State) -> int:
        try:
            return self._agent.act(state)
        except Resignation:
            raise
        except BaseException as error:
            raise _raised(error) from None

    def take_news(self) -> News:
        return {}

    def close(self) -> None:
        if is_our_own(self._agent) and hasattr(self._agent, "close"):
            self._agent.close()


def reset_or_refuse(agent: Agent, spec: str, game: Game, seed: int) -> None:
    try:
        agent.reset(game, seed)
    except (Exception, SystemExit) as error:
        cause = error if type(error) is ValueError else f"reset raised {describe(error)}"
        raise ValueError(f"agent {spec!r} cannot play {game}: {cause}") from None


def _raised(error: BaseException) -> Fault:
    # Without Jigo's own frames, whose paths would differ from one machine to the next.
    frames = error.__traceback__ and error.__traceback__.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    wrappers = scope.__file__, loading.__file__
    report.stack[:] = [frame for frame in report.stack if frame.filename not in wrappers]
    trace = "".join(report.format())
    return Fault(MEMORY if isinstance(error, MemoryError) else EXCEPTION, describe(error), trace)
