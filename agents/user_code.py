"""Finding a user's class or function, and giving it the `Agent` interface."""

import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ..envs import Game, State
from ..envs.game import observation_dict
from .agent import Agent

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


def import_object(source: str, name: str) -> Any:
    """The class or function `name` in a file ending in .py, or in a module."""
    module = _import_file(source) if is_file_name(source) else _import_module(source)
    try:
        found = functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        defined = ", ".join(own) or "no class or function"
        raise ValueError(f"{source} has no {name!r}; it defines {defined}") from None
    if not callable(found):
        raise ValueError(f"{name} must be a class or a function, not {type(found).__name__}")
    return found


def is_file_name(source: str) -> bool:
    return source.lower().endswith(".py")


def describe(error: BaseException) -> str:
    """An exception on one line."""
    try:
        text = " ".join(str(error).split())
    except Exception:  # a broken __str__
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


@contextmanager
def blamed_on(step: str) -> Iterator[None]:
    """Turn whatever a user's code raises into a one-line `ValueError`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"{step} raised {describe(error)}") from error


def _import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    with blamed_on(f"importing {name}"):
        return importlib.import_module(name)


def _import_file(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    # Named by its whole path, so that two files called agent.py, or one called random.py, are safe.
    name = f"jigo_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        _make_importable(path.parent)
        _make_importable(Path.cwd())
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        found = importlib.util.spec_from_loader(name, loader)
        assert found is not None
        sys.modules[name] = module = importlib.util.module_from_spec(found)
        try:
            with blamed_on(f"importing {source}"):
                loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
