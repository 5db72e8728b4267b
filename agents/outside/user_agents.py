"""Giving a user's class or function the `Agent` interface."""

import functools
import inspect
import time
import warnings
from collections.abc import Callable
from typing import Any

from ...envs import Game, State
from ...envs.game import observation_dict
from ..agent import Agent
from ..users.loading import blamed_on

_SLOW_BUILD_SECONDS = 0.1


class FunctionAgent:
    """A function from PettingZoo's observation dictionary to an action."""

    def __init__(self, function: Callable[..., int], arguments: dict[str, Any]) -> None:
        self._function = functools.partial(function, **arguments)

    def reset(self, game: Game, seed: int = 0) -> None:
        pass

    def act(self, state: State) -> int:
        return self._function(observation_dict(state, state.to_play))


class AgentWithoutReset:
    """An object that has only `act`. With `rebuild`, each game gets a new one."""

    def __init__(self, player: Any, rebuild: Callable[[], Any] | None = None) -> None:
        self._player = player
        self._rebuild = rebuild

    def reset(self, game: Game, seed: int = 0) -> None:
        if self._rebuild is not None:
            self._player = self._rebuild()

    def act(self, state: State) -> int:
        action: int = self._player.act(state)
        return action


def adopt(player: Any) -> Agent:
    """A live object or function as an agent."""
    if inspect.isclass(player):
        return adopt_class(player, {})
    if hasattr(player, "act"):
        agent: Agent = player if hasattr(player, "reset") else AgentWithoutReset(player)
        return agent
    if callable(player):
        _check_takes_one_argument(player)
        return FunctionAgent(player, {})
    raise ValueError(f"an agent is a spec, an object with act(state) or a function, not {player!r}")


def adopt_class(cls: type, arguments: dict[str, Any]) -> Agent:
    name = cls.__name__
    if not callable(getattr(cls, "act", None)):
        raise ValueError(f"the class {name} needs a method act(self, state)")
    build = functools.partial(cls, **arguments)
    started = time.perf_counter()
    with blamed_on(f"{name}()"):
        player = build()
    if hasattr(player, "reset"):
        return adopt(player)
    # Whatever it carried from game to game would make results depend on their order.
    if time.perf_counter() - started > _SLOW_BUILD_SECONDS:
        advice = "give it a method reset(self, game, seed) to build it only once"
        warnings.warn(f"{name} is built anew for each game; {advice}", stacklevel=3)
    return AgentWithoutReset(player, build)


def _check_takes_one_argument(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function, follow_wrapped=False).bind(None)
    except ValueError:  # compiled extensions may have no signature
        pass
    except TypeError:
        name = getattr(function, "__name__", type(function).__name__)
        advice = "wrap a function of (observations, masks) in jigo.agents.BatchedPolicy"
        raise ValueError(f"as an agent, {name} must take one observation: {advice}") from None
