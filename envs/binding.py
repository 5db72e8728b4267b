"""From a game's methods and marked hooks to the `rules` that a kernel is given."""

import functools
import inspect
import reprlib
from types import FunctionType
from typing import Any, cast

import numpy as np

from .compiling.kernels import IS_JIT_OFF
from .compiling.libraries import is_jigos_own
from .compiling.methods import Method, compile_methods
from .compiling.plain import as_plain
from .hooks import HOOKS, Hooks

REQUIRED = ("to_play", "write_mask", "play", "is_over", "margin", "write_observation")
_ANSWERS = {"to_play": "0 or 1", "is_over": "True or False", "margin": "a number"}

# Nobody edits Jigo's games in a run. They are here by class where their code reads no option.
_OUR_OWN: dict[object, Hooks] = {}


class WrongAnswer(ValueError):
    """A method of a user's game returned the wrong kind of thing."""


def bind(game: Any) -> Hooks:
    if IS_JIT_OFF or not game.compiled:
        rules = Hooks()
        for name, (function, places, is_games_own) in _methods(type(game)).items():
            if is_games_own:
                method = functools.partial(function, game)
                setattr(rules, name, functools.partial(_call_plainly, name, method, places))
        return rules
    is_ours = is_jigos_own(game)
    if is_ours and (known := _OUR_OWN.get(type(game), _OUR_OWN.get(game))) is not None:
        return known
    position = game.shapes().position
    token, reads_options = compile_methods(game, _methods(type(game)), position, is_checked(game))
    if is_ours:
        _OUR_OWN[game if reads_options else type(game)] = token
    return cast(Hooks, token)


def is_checked(game: object) -> bool:
    """`checks_bounds` is not inherited: a subclass's author has promised nothing."""
    return bool(vars(type(game)).get("checks_bounds", True))


def takes_history(game: Any) -> bool:
    return count_arguments(type(game).play) > 2


def count_arguments(method: Any) -> int:
    """Those after `self` that have no default."""
    return int(method.__code__.co_argcount - len(method.__defaults__ or ()) - 1)


@functools.lru_cache(256)
def marked_hooks(kind: Any, known: tuple[str, ...] = (*HOOKS,)) -> dict[str, FunctionType]:
    """Those of a class of games, or of plain states."""
    found = {}
    for owner in reversed(_speaking_for(kind)):
        for name, member in vars(owner).items():
            if getattr(getattr(member, "__func__", member), "is_hook", False) is True:
                if name not in known:
                    fault = "is marked with @hook, and no hook has that name"
                    raise ValueError(f"{owner.__name__}.{name} {fault}: use {', '.join(known)}")
                found[name] = _plain_method(owner, name)
    return found


def symmetries_of(game: object) -> list[Any]:
    owner = next((one for one in _speaking_for(type(game)) if "symmetries" in vars(one)), None)
    return list(game.symmetries()) if owner else []  # type: ignore[attr-defined]


def _speaking_for(kind: type) -> list[type]:
    """A class speaks for the rules beside it, so a subclass that changes those hears nothing."""

    def has_same_rules(base: type) -> bool:
        written = set(REQUIRED) & set(dir(base)) - set(getattr(base, "__abstractmethods__", ()))
        return all(getattr(kind, name) is getattr(base, name) for name in written)

    return [base for base in kind.__mro__ if base is kind or has_same_rules(base)]


def _methods(kind: type) -> dict[str, Method]:
    methods = {
        name: Method(default, tuple(range(count_arguments(default))), False)
        for name, default in vars(Hooks).items()
        if isinstance(default, FunctionType)
    }
    for name in REQUIRED:
        function = _plain_method(kind, name)
        methods[name] = Method(function, tuple(range(count_arguments(function))), True)
    for name, function in marked_hooks(kind).items():
        needed, optional = (names.split() for names in HOOKS[name])
        taken = list(inspect.signature(function).parameters)[1:]
        added = taken[len(needed) :]
        if len(taken) < len(needed) or not set(added) <= set(optional):
            extra = f", and may add {' and '.join(optional)}" * bool(optional)
            raise ValueError(
                f"{kind.__name__}.{name} must take ({', '.join(['self', *needed])}){extra}"
            )
        if name in methods:  # the others are for no kernel
            offered = methods[name].function.__code__.co_varnames[1:]
            methods[name] = Method(
                function, (*range(len(needed)), *map(offered.index, added)), True
            )
        if "credits" in added:
            methods["play_out_with_credits"] = methods[name]
    return methods


def _plain_method(kind: type, name: str) -> FunctionType:
    if not isinstance(function := inspect.getattr_static(kind, name), FunctionType):
        raise ValueError(f"{kind.__name__}.{name} must be a plain method")
    return function


def _call_plainly(
    name: str, method: functools.partial[Any], places: tuple[int, ...], *arguments: Any
) -> Any:
    given = [as_plain(arguments[place]) for place in places]
    answer = method(*given)
    if name in _ANSWERS and (answer is None or np.ndim(answer)):
        fault = f"return {_ANSWERS[name]}, and returned {reprlib.repr(answer)}"
    elif name in REQUIRED and np.ndim(answer) and answer is not given[-1]:
        fault = "change its argument in place, as in array[:] = ..., and not return a new array"
    else:
        return answer
    code = method.func.__code__
    raise WrongAnswer(f"{code.co_filename}, line {code.co_firstlineno}: {name} must {fault}")
