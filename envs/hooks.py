"""What kernels ask of a game, and whose method answers.

A kernel is given `rules`, which has the methods of `Hooks` or of a subclass. Each is the game's
own if it has one, or else one that `add_hooks` gave it, or else the default here.
"""

import functools
import inspect
import reprlib
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from .compiling.kernels import IS_JIT_OFF
from .compiling.libraries import is_jigos_own
from .compiling.methods import Method, compile_methods
from .compiling.plain import as_plain
from .compiling.rng import random_below
from .compiling.structs import Array, clear, copy_struct

REQUIRED = ("to_play", "write_mask", "play", "is_over", "margin", "write_observation")
MAX_MOVES = 20_000  # of a random game, after which it is taken to be endless
NO_LEGAL_MOVE = "the game is not over, yet it has no legal move: it may need an action that passes"
_ANSWERS = {"to_play": "0 or 1", "is_over": "True or False", "margin": "a number"}

Layer = TypeVar("Layer", bound="Hooks")
_ADDED: dict[type, type] = {}
_OUR_OWN: dict[object, "Hooks"] = {}  # their kernels read no field, and nobody edits them in a run


class WrongAnswer(ValueError):
    """A method of a user's game returned the wrong kind of thing."""


class Hooks:
    """`mask` is working space, a flag for each action. A game may leave off the last arguments."""

    to_play: Callable[[Any], int]  # (position)
    write_mask: Callable[[Any, Array, Array], None]  # (position, mask, history)
    play: Callable[[Any, int, Array], None]  # (position, action, history)
    is_over: Callable[[Any], bool]  # (position)
    margin: Callable[[Any], float]  # (position)
    write_observation: Callable[[Any, int, Array], None]  # (position, player, observation)

    def copy_position(self, target: Any, source: Any) -> None:
        copy_struct(target, source)

    def permits(self, position: Any, action: int, history: Array, mask: Array) -> bool:
        """Whether an action is legal. It is within range, and the game is not over."""
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        return bool(mask[action])

    def draw_action(self, position: Any, rng: Array, history: Array, mask: Array) -> int:
        """Uniformly among the legal ones."""
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        count = 0
        for action in range(len(mask)):
            count += mask[action]
        if count == 0:
            raise ValueError(NO_LEGAL_MOVE)
        rank, seen, drawn = random_below(rng, count), 0, 0
        for action in range(len(mask)):
            seen += mask[action]
            drawn += seen <= rank
        return drawn

    def fills_observation(self) -> bool:
        """Whether `write_observation` sets every cell, so that a batch need not clear them."""
        return False

    def prefetch(self, position: Any, action: int, nearby: Any) -> None:
        """A batch will soon make this move. `nearby` is another position, and is in the cache."""


def add_hooks(game_type: type) -> Callable[[type], type]:
    """Give a game the methods of a class from a layer above it, which it could not import."""
    return lambda hooks: _ADDED.setdefault(game_type, hooks)


def find_hook(game: object, name: str, default: Any = None) -> Any:
    """An attribute of the game or of its added hooks, for use from Python."""
    owner = _owner(type(game), name)
    if owner is None:
        return default
    return getattr(game if isinstance(game, owner) else owner(), name)


def bind(game: Any, layer: type[Layer]) -> Layer:
    if (key := (type(game), layer, game.compiled)) in _OUR_OWN:
        return cast(Layer, _OUR_OWN[key])
    methods = _methods(type(game), layer)
    rules: Layer
    if game.compiled and not IS_JIT_OFF:
        # It is not inherited: a subclass's author has promised nothing.
        checks_bounds = vars(type(game)).get("checks_bounds", True)
        rules = compile_methods(game, methods, game.shapes().position, checks_bounds)
        if is_jigos_own(game):
            _OUR_OWN[key] = rules
    else:
        rules = layer()
        for name, (function, count, is_games_own) in methods.items():
            bound = functools.partial(function, game if is_games_own else rules)
            setattr(rules, name, functools.partial(_call_plainly, name, bound, count))
    return rules


def takes_history(game: object) -> bool:
    return _count_arguments(type(game).play) > 2  # type: ignore[attr-defined]


def _call_plainly(name: str, method: functools.partial[Any], count: int, *arguments: Any) -> Any:
    given = [as_plain(one) for one in arguments[:count]]
    answer = method(*given)
    if name in _ANSWERS and (answer is None or np.ndim(answer)):
        fault = f"return {_ANSWERS[name]}, and returned {reprlib.repr(answer)}"
    elif name in REQUIRED and np.ndim(answer) and answer is not given[-1]:
        fault = "change its argument in place, as in array[:] = ..., and not return a new array"
    else:
        return answer
    code = method.func.__code__
    raise WrongAnswer(f"{code.co_filename}, line {code.co_firstlineno}: {name} must {fault}")


def _methods(game_type: type, layer: type) -> dict[str, Method]:
    methods = {}
    for name in (*REQUIRED, *(name for name in dir(layer) if not name.startswith("_"))):
        owner = game_type if name in REQUIRED else _owner(game_type, name) or layer
        function = inspect.getattr_static(owner, name)
        if not isinstance(function, FunctionType):
            raise ValueError(f"{game_type.__name__}.{name} must be a plain method")
        methods[name] = Method(function, _count_arguments(function), issubclass(game_type, owner))
    return methods


def _owner(game_type: type, name: str) -> type | None:
    """A hook speaks for the rules beside it, so a subclass that changes those inherits none."""
    for kind in game_type.__mro__:
        for owner in (kind, _ADDED.get(kind)):
            if owner is not None and name in vars(owner):
                return owner
        if not vars(kind).keys().isdisjoint(REQUIRED):
            break
    return None


def _count_arguments(method: Any) -> int:
    return int(method.__code__.co_argcount - len(method.__defaults__ or ()) - 1)
