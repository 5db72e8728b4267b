"""Agent specs: `NAME[:key=value,...]`, `file.py:Name[:...]` and `package.module:Name[:...]`."""

import difflib
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .adapters.open_spiel import OpenSpielAgent
from .adapters.policies import OnnxAgent, Sb3Agent
from .agent import Agent
from .gtp.agent import GnuGoAgent, GtpAgent
from .levels import LEVELS
from .minimax import MinimaxAgent
from .mlp import MlpAgent
from .nets.loading import SHIPPED_NETS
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
    "sb3": Sb3Agent,
    "onnx": OnnxAgent,
    "openspiel": OpenSpielAgent,
}
TAKES_PATHS = ("gtp", "sb3", "onnx")  # these cannot be made without naming a file or a program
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
            return factory(**arguments_for(factory, parsed.options, objects))
        target = import_object(parsed.source, parsed.name)
        if inspect.isclass(target):
            return adopt_class(target, arguments_for(target, parsed.options, objects))
        return FunctionAgent(target, arguments_for(target, parsed.options, objects, "observation"))
    except ValueError as error:
        raise ValueError(f"agent {spec!r}: {error}") from error.__cause__


def parse_spec(spec: str) -> Spec:
    """Read a spec without importing or building anything."""
    if not isinstance(spec, str):
        raise ValueError(f"an agent spec is text, such as 'mcts' or 'file.py:Name', not {spec!r}")
    if len(spec) > MAX_SPEC_LENGTH:
        raise ValueError(f"an agent spec may have at most {MAX_SPEC_LENGTH} characters")
    spec = spec.strip()
    name, _, text = spec.partition(":")
    if name in BUILT_IN:
        options = _parse_options(spec, text, _GTP_OPTION_BREAK if name == "gtp" else _OPTION_BREAK)
        return Spec(options.pop("name", spec), None, name, options)
    if parsed := parse_user_spec(spec):
        return parsed
    raise ValueError(_unknown_agent(name))


def parse_user_spec(spec: str) -> Spec | None:
    match = _USER_SPEC.fullmatch(spec)
    if match is None:
        return None
    options = _parse_options(spec, match["options"] or "", _OPTION_BREAK)
    return Spec(options.pop("name", spec), match["source"], match["name"], options)


def runs_outside_code(spec: Spec) -> bool:
    """Whether code or a model that is not Jigo's would run in the agent's process."""
    has_own_net = spec.options.get("net", "go") not in SHIPPED_NETS
    return spec.source is not None or has_own_net or spec.name in ("sb3", "onnx", "openspiel")


def _unknown_agent(name: str) -> str:
    if is_file_name(name):
        return f"say which class or function in {name} plays, as in {name}:MyAgent"
    for suffix, adapter in ((".zip", "sb3"), (".onnx", "onnx")):
        if name.lower().endswith(suffix):
            return f"enter a model as {adapter}:path={name}"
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


def arguments_for(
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
