"""Agent specs: `NAME[:key=value,...]`, `file.py:Name[:...]` and `package.module:Name[:...]`."""

import contextlib
import difflib
import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..envs import Game
from ..envs.catalogue import shipped_name
from .agent import Agent
from .basic.epsilon import EpsilonAgent
from .basic.levels import LEVELS
from .basic.minimax import MinimaxAgent
from .basic.mlp import MlpAgent
from .basic.perfect import PerfectAgent
from .basic.random_agent import RandomAgent
from .basic.ranking import is_tictactoe
from .nets.loading import SHIPPED_NETS, default_net
from .outside.batched_policy import BatchedPolicy
from .outside.gtp_agent import GnuGoAgent, GtpAgent
from .outside.open_spiel import OpenSpielAgent
from .outside.policies import OnnxAgent
from .outside.sb3 import Sb3Agent
from .outside.user_agents import FunctionAgent, adopt_class
from .search.batch.agent import GumbelAgent
from .search.mcts import MctsAgent, RaveAgent
from .search.net_search import NetAgent
from .users.loading import import_object, is_file_name

BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "minimax": MinimaxAgent,
    "mlp": MlpAgent,
    "mcts": MctsAgent,
    "mcts-value": NetAgent,
    "gumbel": GumbelAgent,
    "rave": RaveAgent,
    "perfect": PerfectAgent,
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
_KEY = re.compile(r"[\w-]+")
_JSON_OPTION = re.compile(r"\s*([\w-]+)\s*:=\s*")
_OPTION_BREAK = re.compile(r",(?=\s*[\w-]+\s*:?=)")  # any other comma belongs to a value
# An engine's command line may hold key=value lists of its own.
_GTP_OPTION_BREAK = re.compile(r",(?=\s*(?:cmd|timeout|name|epsilon)\s*:?=)")
_WORDS = {"true": True, "false": False, "none": None}


class JsonText(str):
    """An option that was written `key:=JSON`. As text, it is the string or the JSON itself."""

    value: Any

    def __new__(cls, value: Any) -> "JsonText":
        text = super().__new__(cls, value if isinstance(value, str) else _as_json(value))
        text.value = value
        return text


class SpecIn(str):
    """A spec whose paths begin from `directory`, whichever folder is the current one."""

    directory: Path

    def __new__(cls, spec: str, directory: Path = Path()) -> "SpecIn":
        text = super().__new__(cls, spec)
        text.directory = directory
        return text


@dataclass(frozen=True)
class Spec:
    label: str
    source: str | None  # a file or a module; None for a built-in agent
    name: str
    options: dict[str, str]


def make_agent(spec: str, /, **objects: Any) -> Agent:
    """Make an agent.

    Args:
        spec: `NAME`, `NAME:key=value,...` or `file.py:Name`, of up to 4,096 characters.
        **objects: Further options, for values that cannot be written as text.

    Raises:
        ValueError: It says what is wrong, and what would work.

    Examples:
        >>> agent = make_agent("minimax:deterministic=true")
        >>> agent.reset(TicTacToe(), seed=0)
        >>> agent.act(TicTacToe().new_state())
        4
    """
    if isinstance(spec, SpecIn):
        with contextlib.chdir(spec.directory):
            return make_agent(str(spec), **objects)
    parsed = parse_spec(spec)
    try:
        target: Any = (
            import_object(parsed.source, parsed.name, BatchedPolicy)
            if parsed.source
            else BUILT_IN[parsed.name]
        )
        options, epsilon = dict(parsed.options), None
        if isinstance(target, BatchedPolicy) or not _takes_epsilon(target):
            text = options.pop("epsilon", None)
            epsilon = objects.pop("epsilon", None if text is None else _value_of(text))
        agent: Agent
        if parsed.source is None:
            agent = target(**(arguments := arguments_for(target, options, objects)))
            vars(agent)["made_from"] = parsed.name, arguments  # by which a resumed run knows it
        elif inspect.isclass(target):
            agent = adopt_class(target, arguments_for(target, options, objects))
        elif not isinstance(target, BatchedPolicy):
            agent = FunctionAgent(target, arguments_for(target, options, objects, "observation"))
        elif options or objects:
            raise ValueError("a BatchedPolicy takes no options but name and epsilon")
        else:
            agent = target
        return agent if epsilon is None else EpsilonAgent(agent, epsilon)
    except ValueError as error:
        raise ValueError(f"agent {spec!r}: {error}") from error.__cause__


def basic_specs(game: Game) -> list[str]:
    """The field of a tournament that names no agents."""
    state = game.new_state()
    has_mlp, has_net = is_tictactoe(state), bool(default_net(state))
    return ["random", "minimax", *["mlp"] * has_mlp, "mcts", *["mcts-value"] * has_net]


def offered_specs(game: Game) -> list[str]:
    """Those that a person may choose from. Unlike `basic_specs`, it compiles nothing."""
    name = shipped_name(game) or ""
    own = {"go": list(LEVELS), "tictactoe": ["minimax", "mlp"]}.get(name, ["minimax"])
    has_net = name == "go" or (name and game == type(game)())
    return ["random", *own, "mcts", "rave", *["mcts-value"] * bool(has_net)]


def parse_spec(spec: str) -> Spec:
    """Read a spec without importing or building anything."""
    if not isinstance(spec, str):
        raise ValueError(f"an agent spec is text, such as 'mcts' or 'file.py:Name', not {spec!r}")
    if len(spec) > MAX_SPEC_LENGTH:
        raise ValueError(f"an agent spec may have at most {MAX_SPEC_LENGTH} characters")
    spec = spec.strip()
    name, _, text = spec.partition(":")
    if name in BUILT_IN:
        options = parse_options(spec, text, _option_break(None, name))
        return Spec(_pop_label(spec, options), None, name, options)
    if parsed := parse_user_spec(spec):
        return parsed
    start, _, others = spec.partition(",")
    if "=" in others and (start in BUILT_IN or _USER_SPEC.fullmatch(start)):
        raise ValueError(f"an agent's first option follows a colon, as in {start}:{others}")
    raise ValueError(_unknown_agent(name))


def parse_user_spec(spec: str) -> Spec | None:
    match = _USER_SPEC.fullmatch(spec)
    if match is None:
        return None
    options = parse_options(spec, match["options"] or "")
    return Spec(_pop_label(spec, options), match["source"], match["name"], options)


def with_options(spec: str, values: Mapping[str, Any]) -> str:
    """`spec` with further options, each of which reaches the agent as the value that it is here."""
    parsed = parse_spec(spec)
    for key in values:
        if not _KEY.fullmatch(key):
            raise ValueError(f"agent {spec!r}: an option cannot be called {key!r}")
    if not values:
        return spec
    is_named = parsed.label != spec.strip()
    start = f"{spec}," if parsed.options or is_named else f"{spec.rstrip(': ')}:"
    plain = {key: f"{key}={value}" for key, value in values.items()}
    exact = {
        key: f"{key}:={_as_json(value)}"
        for key, value in values.items()
        if not _survives_as_text(parsed, key, value)
    }
    if exact and not is_named and "name" not in values:
        # Games are seeded by the label, so it does not depend on how a value is written.
        exact["name"] = f"name:={_as_json(start + ','.join(plain.values()))}"
    extended = start + ",".join((plain | exact).values())
    parse_spec(extended)
    return extended


def format_spec(spec: Spec) -> str:
    """Text from which the same agent is made. It leaves out the label."""
    options = [
        f"{key}:={_as_json(text.value)}" if isinstance(text, JsonText) else f"{key}={text}"
        for key, text in spec.options.items()
    ]
    return ":".join(filter(None, (spec.source, spec.name, ",".join(options))))


def runs_outside_code(spec: Spec) -> bool:
    """Whether code or a model that is not Jigo's would run in the agent's process."""
    has_own_net = spec.options.get("net", "go") not in SHIPPED_NETS
    return spec.source is not None or has_own_net or spec.name in ("sb3", "onnx", "openspiel")


def _takes_epsilon(target: Callable[..., Any]) -> bool:
    """A user's agent may have an option of that name, and then gets it as any other."""
    try:
        parameters = inspect.signature(target).parameters
    except ValueError:
        return True
    return "epsilon" in parameters or any(
        one.kind is one.VAR_KEYWORD for one in parameters.values()
    )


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


def _option_break(source: str | None, name: str) -> re.Pattern[str]:
    return _GTP_OPTION_BREAK if source is None and name == "gtp" else _OPTION_BREAK


def parse_options(spec: str, text: str, breaks: re.Pattern[str] = _OPTION_BREAK) -> dict[str, str]:
    options: dict[str, str] = {}
    while text:
        key, value, text = _take_option(spec, text, breaks)
        if key in options:
            raise ValueError(f"agent {spec!r}: give the option {key!r} only once")
        options[key] = value
    return options


def _take_option(spec: str, text: str, breaks: re.Pattern[str]) -> tuple[str, str, str]:
    """The first option's key and value, and the text of the others."""
    if start := _JSON_OPTION.match(text):
        advice = f"agent {spec!r}: write one JSON value after {start[1]}:=, such as [64, 64]"
        try:
            decoded, end = json.JSONDecoder().raw_decode(text, start.end())
        except (ValueError, RecursionError):
            raise ValueError(advice) from None
        extra, _, rest = text[end:].partition(",")
        if extra.strip():
            raise ValueError(advice)
        return start[1], JsonText(decoded), rest
    item, *others = breaks.split(text, maxsplit=1)
    key, _, value = (part.strip() for part in item.partition("="))
    if not key or not value:
        raise ValueError(f"agent {spec!r}: write options as key=value,... and not {item!r}")
    return key, value, "".join(others)


def _pop_label(spec: str, options: dict[str, str]) -> str:
    label = options.pop("name", spec)
    if not label or (isinstance(label, JsonText) and not isinstance(label.value, str)):
        raise ValueError(f"agent {spec!r}: a name is text, and cannot be empty")
    return str(label)


def _survives_as_text(spec: Spec, key: str, value: Any) -> bool:
    """Whether `key=value` is read back as `value`."""
    if not isinstance(value, str):
        return not isinstance(value, list | dict)
    if not value or value != value.strip() or _option_break(spec.source, spec.name).search(value):
        return False
    # A built-in agent's parameters say which of them are text.
    return spec.source is None or key == "name" or isinstance(_guess_type(value), str)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)  # JSON has no dates


def arguments_for(
    target: Callable[..., Any], options: dict[str, str], objects: dict[str, Any], *given: str
) -> dict[str, Any]:
    """The options as keyword arguments for `target`, which first takes those named in `given`."""
    try:
        signature = inspect.signature(target)
    except ValueError:  # compiled extensions may have none
        return {key: _value_of(text) for key, text in options.items()} | objects
    parameters = dict(list(signature.parameters.items())[len(given) :])
    takes_any = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
    arguments = {}
    for key, text in options.items():
        if key not in parameters and not takes_any:
            raise ValueError(f"unknown option {key!r}: use {', '.join([*parameters, 'name'])}")
        arguments[key] = _value_of(text, parameters.get(key))
    arguments |= objects
    try:
        signature.bind(*given, **arguments)
    except TypeError as error:
        call = ", ".join([*given, *(f"{key}=..." for key in arguments)])
        raise ValueError(f"it cannot be called with ({call}): {error}") from None
    return arguments


def _value_of(text: str, parameter: inspect.Parameter | None = None) -> Any:
    if parameter and parameter.annotation in (str, str | None, "str", "str | None"):
        return None if isinstance(text, JsonText) and text.value is None else str(text)
    if isinstance(text, JsonText):
        return text.value
    return text if parameter and isinstance(parameter.default, str) else _guess_type(text)


def _guess_type(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return _WORDS.get(text.lower(), text)
