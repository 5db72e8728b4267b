"""Agent specs: `NAME[:key=value,...]`, `file.py:Name[:...]` and `package.module:Name[:...]`."""

import difflib
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .agent import Agent
from .gtp.agent import GnuGoAgent, GtpAgent
from .levels import LEVELS
from .minimax import MinimaxAgent
from .mlp import MlpAgent
from .random_agent import RandomAgent
from .search.mcts import MctsAgent, RaveAgent
from .search.net_search import NetAgent
from .user_agents import FunctionAgent, adopt_class, import_object, is_file_name

BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "minimax": MinimaxAgent,
    "mlp": MlpAgent,
    "mcts": MctsAgent,
    "mcts-value": NetAgent,
    "rave": RaveAgent,
    **LEVELS,
    "gnugo": GnuGoAgent,
    "gtp": GtpAgent,
}
TAKES_PATHS = ("gtp",)  # these cannot be made without naming a file or a program
MAX_SPEC_LENGTH = 4096

_USER_SPEC = re.compile(r"(?P<source>.+?):(?P<name>[^\W\d][\w.]*)(?::(?P<options>.*))?", re.DOTALL)
_OPTION_BREAK = re.compile(r",(?=\s*[\w-]+\s*=)")  # any other comma belongs to a value
# An engine's command line may hold key=value lists of its own.
_GTP_OPTION_BREAK = re.compile(r",(?=\s*(?:cmd|timeout|name)\s*=)")
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Spec:
    label: str
    source: str | None  # a file or a module; None for a built-in agent
    name: str
    options: dict[str, str]


def make_agent(spec: str, /, **objects: Any) -> Agent:
    """The agent that `spec` describes. A `ValueError` says what is wrong and what would work.

    `objects` are further options, for values that cannot be written as text.
    """
    parsed = parse_spec(spec)
    try:
        if parsed.source is None:
            factory = BUILT_IN[parsed.name]
            return factory(**_arguments(factory, parsed.options, objects))
        target = import_object(parsed.source, parsed.name)
        if inspect.isclass(target):
            return adopt_class(target, _arguments(target, parsed.options, objects))
        return FunctionAgent(target, _arguments(target, parsed.options, objects, "observation"))
    except ValueError as error:
        raise ValueError(f"agent {spec!r}: {error}") from error.__cause__


def parse_spec(spec: str) -> Spec:
    """Read a spec without importing or building anything."""
    if not isinstance(spec, str):
        raise ValueError(f"an agent spec is text, such as 'mcts' or 'file.py:Name', not {spec!r}")
    if len(spec) > MAX_SPEC_LENGTH:
        raise ValueError(f"an agent spec may have at most {MAX_SPEC_LENGTH} characters")
    spec = spec.strip()
    source = None
    name, _, text = spec.partition(":")
    if name not in BUILT_IN:
        match = _USER_SPEC.fullmatch(spec)
        if match is None:
            raise ValueError(_unknown_agent(name))
        source, name, text = match["source"], match["name"], match["options"] or ""
    is_gtp = source is None and name == "gtp"
    options = _parse_options(spec, text, _GTP_OPTION_BREAK if is_gtp else _OPTION_BREAK)
    return Spec(options.pop("name", spec), source, name, options)


def _unknown_agent(name: str) -> str:
    if is_file_name(name):
        return f"say which class or function in {name} plays, as in {name}:MyAgent"
    close = difflib.get_close_matches(name.lower(), BUILT_IN, n=1)
    guess = f" (did you mean {close[0]!r}?)" if close else ""
    choices = ", ".join(BUILT_IN)
    return f"unknown agent {name!r}{guess}: use {choices}, file.py:Name or package.module:Name"


def _parse_options(spec: str, text: str, breaks: re.Pattern[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for item in breaks.split(text) if text else []:
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise ValueError(f"agent {spec!r}: write options as key=value,... and not {item!r}")
        if key in options:
            raise ValueError(f"agent {spec!r}: give the option {key!r} only once")
        options[key] = value
    return options


def _arguments(
    target: Callable[..., Any], options: dict[str, str], objects: dict[str, Any], *given: str
) -> dict[str, Any]:
    """The options as keyword arguments for `target`, which first takes those named in `given`."""
    try:
        signature = inspect.signature(target)
    except ValueError:  # compiled extensions may have none
        return {key: _guess_type(text) for key, text in options.items()} | objects
    parameters = dict(list(signature.parameters.items())[len(given) :])
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
    arguments = {}
    for key, text in options.items():
        if key not in parameters and not takes_any:
            raise ValueError(f"unknown option {key!r}: use {', '.join([*parameters, 'name'])}")
        is_text = key in parameters and _wants_text(parameters[key])
        arguments[key] = text if is_text else _guess_type(text)
    arguments |= objects
    try:
        signature.bind(*given, **arguments)
    except TypeError as error:
        call = ", ".join([*given, *(f"{key}=..." for key in arguments)])
        raise ValueError(f"it cannot be called with ({call}): {error}") from None
    return arguments


def _wants_text(parameter: inspect.Parameter) -> bool:
    texts = (str, str | None, "str", "str | None")
    return parameter.annotation in texts or isinstance(parameter.default, str)


def _guess_type(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return _WORDS.get(text.lower(), text)
