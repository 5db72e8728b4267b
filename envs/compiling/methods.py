"""Methods that kernels can call.

A token is an empty value whose Numba type has the methods. So a kernel that calls `rules.play` is
compiled once for each game, with that game's code and constants in it.
"""

import functools
import linecache
import re
import traceback
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, cast

import numpy as np
from numba import extending, types
from numba.core import errors, imputils, ir

from ..support.blame import is_users_file
from .checked import CHECKED, NO_CHANCE
from .flags import as_stored, picking
from .freezing import Freezer
from .hints import hint
from .kernels import HELPER_OPTIONS, Function, kernel

_PLACE = re.compile(r'File "(.+)", line (\d+)|Raised from (.+) \((\d+)\)')
_COLOUR = re.compile(r"\x1b\[\d*m")
_PREAMBLE = re.compile(r".*(Failed in nopython mode|raised a specific error).*\n")
_RANDOM = re.compile(r"(np|numpy)\.random\b|\brandom\.\w+\(|random\.Random|NumPyRandomGenerator")

_TOKENS: dict[str, tuple[()]] = {}


class CannotCompile(ValueError):
    """A method of a user's game is more than Numba can take."""


class Method(NamedTuple):
    function: Any
    places: tuple[int, ...]  # of its arguments after `self`, among those that a kernel gives
    is_games_own: bool  # its `self` is the game, and not the token


class _TokenType(types.Opaque):  # type: ignore[misc]
    def __reduce__(self) -> tuple[Any, ...]:
        return _type_named, (self.name,)


def compile_methods(
    game: object, methods: dict[str, Method], position: np.dtype[Any], checks_bounds: bool
) -> tuple[Any, bool]:
    """A token with these methods, and whether they read any option of the game.

    Games that would give the same code share a token.
    """
    freezer, own = Freezer(game), {name: one for name, one in methods.items() if one.is_games_own}
    copies = {name: freezer.function(one.function) for name, one in own.items()}
    freezer.note([(name, one.places) for name, one in own.items()], checks_bounds)
    freezer.note(as_stored(position) != position and position)
    digest = freezer.digest
    options = {"forceinline": True, **(CHECKED if checks_bounds else HELPER_OPTIONS)}
    if (itself := _TOKENS.get(f"Game{digest}")) is None:
        itself = _new_token(f"Game{digest}")
        for helper in freezer.helpers:
            helper.__qualname__ += digest  # machine code is linked by name
            extending.register_jitable(**options)(helper)
        for name, member in freezer.members.items():
            _define_member(itself, name, member, options)
        for name, copy in copies.items():
            forward = _forwarding(copy, itself, picking(own[name].places, position), name)
            setattr(type(itself), f"call_{name}", forward)
    freezer.note_sources(*(one.function for one in methods.values() if not one.is_games_own))
    if (token := _TOKENS.get(f"Rules{freezer.digest}")) is None:
        token = _new_token(f"Rules{freezer.digest}")
        for name, method in methods.items():
            function = getattr(type(itself), f"call_{name}", method.function)
            _define_member(token, name, function, {"forceinline": True, **HELPER_OPTIONS})
    is_code = (isinstance(one, FunctionType | staticmethod) for one in freezer.members.values())
    return token, not all(is_code)


def is_compiled(rules: object) -> bool:
    return isinstance(rules, tuple)


def game_kernel(function: Function) -> Function:
    """`function(rules, ...)`, compiled if the rules are, and else as plain Python."""
    compiled = kernel(function)

    @functools.wraps(function)
    def run(rules: Any, *arguments: Any) -> Any:
        try:
            return (compiled if is_compiled(rules) else function)(rules, *arguments)
        except Exception as error:  # `explaining` would add a microsecond to every call
            _explain(error)
            raise

    return cast(Function, run)


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _explain(error)
        raise


def cannot_compile(what: str, cause: str, place: str = "") -> CannotCompile:
    if _RANDOM.search(f"{what} {cause}"):
        return CannotCompile(f"{place}{NO_CHANCE}")
    cause = hint(what, cause) or " ".join(_COLOUR.sub("", cause).split())[:200]
    return CannotCompile(
        f"{place}Numba cannot compile {what}: {cause}. To run the game as plain Python, slowly, "
        "put `compiled = False` in its class"
    )


def _explain(error: Exception) -> None:
    """Raise a short error in place of Numba's pages, if it failed to compile a user's code."""
    for file, line, cause in _places(error):
        if line and is_users_file(file):  # Numba gives line 0 where it knows no place
            path, code = Path(file).resolve(), linecache.getline(file, line).strip()
            place = f"{path if path.exists() else file}, line {line}: "
            raise cannot_compile(f"`{code}`", cause, place) from None


def _places(error: Exception) -> Iterator[tuple[str, int, str]]:
    """Files, lines and causes, the innermost first."""
    if isinstance(error, errors.NumbaError | errors.UnsupportedBytecodeError):
        report = _COLOUR.sub("", str(error))
        for place in _PLACE.finditer(report):
            causes = [part.strip() for part in _PREAMBLE.split(report[: place.start()])[::2]]
            cause = next(filter(None, causes[::-1]), "").partition("\nDuring")[0]
            yield place[1] or place[3], int(place[2] or place[4]), cause
    # Some errors, such as that for an unknown field, pass through Numba without a place.
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if isinstance(at := getattr(frame.f_locals.get("constraint"), "loc", None), ir.Loc):
            yield at.filename, at.line, f"{type(error).__name__}: {error}"


def _new_token(name: str) -> tuple[()]:
    """Numba tells named tuples apart quickly, by their name, so a token is one."""
    kind = type(name, (_TokenType,), {})  # Numba keeps methods by the class of a type
    token, numba_type = namedtuple(name, ())(), kind(name)
    extending.register_model(kind)(extending.models.OpaqueModel)
    extending.typeof_impl.register(type(token))(lambda *_: numba_type)
    extending.unbox(kind)(lambda _, __, c: extending.NativeValue(c.context.get_dummy_value()))
    imputils.lower_constant(kind)(lambda context, *_: context.get_dummy_value())
    _TOKENS[name] = token
    return cast(tuple[()], token)


def _type_named(name: str) -> Any:
    return extending.typeof_impl(_TOKENS[name], None)


def _define_member(token: Any, name: str, member: Any, options: dict[str, Any]) -> None:
    kind = type(extending.typeof_impl(token, None))
    if isinstance(member, FunctionType):
        choose = functools.wraps(member)(lambda *_, **__: member)
        extending.overload_method(kind, name, jit_options=options)(choose)
    elif isinstance(member, staticmethod):
        function = member.__func__
        _define_member(token, name, _named(lambda _, *given: function(*given), name), options)
    else:
        read = _named(lambda self: member, name)
        extending.overload_attribute(kind, name, jit_options=options)(lambda self: read)


def _forwarding(method: FunctionType, itself: Any, pick: Any, name: str) -> Callable[..., Any]:
    return _named(lambda _, *given: method(itself, *pick(given)), name)


def _named(function: Function, name: str) -> Function:
    """Machine code is linked by name, and a lambda has none of its own."""
    function.__qualname__ = f"member_{name}"
    return function
