"""A spec as a run stores it or sends it: with its defaults filled in, or with other paths."""

import contextlib
import inspect
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..envs.catalogue import SHIPPED_GAMES
from .nets.loading import frozen_name
from .processes.children import split_command
from .specs import BUILT_IN, JsonText, format_spec, parse_spec
from .users.loading import is_file_name


def with_defaults(spec: str, game: str | None) -> str:
    """A built-in agent's spec with every option spelled out, so that it outlives the defaults.

    `game` is the name of a shipped game, if it is one.
    """
    parsed = parse_spec(spec)
    if parsed.source is not None:
        return spec
    parameters = inspect.signature(target := BUILT_IN[parsed.name]).parameters
    defaults = {name: one.default for name, one in parameters.items() if one.default != one.empty}
    if (limits := {"sims", "seconds"}) <= defaults.keys() and not limits & parsed.options.keys():
        budget = vars(target())["budget"]
        defaults |= {"sims": budget.simulations, "seconds": budget.seconds}
    options = {name: str(one) for name, one in defaults.items() if one not in (None, "")}
    options |= parsed.options
    usual = SHIPPED_GAMES[game].net if game in SHIPPED_GAMES else None
    if "net" in defaults and (net := options.get("net", usual)):
        options["net"] = frozen_name(net)
    return format_spec(replace(parsed, options=dict(sorted(options.items()))))


def with_paths(spec: str, move: Callable[[str], str]) -> str:
    """The spec without its label, and with `move` applied to all that may be a path in it."""

    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return [moved(item) for item in value]
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        file, colon, name = value.rpartition(":")  # a net, as file.py:Name
        return move(file) + colon + name if is_file_name(file) else move(value)

    def moved_argument(word: str) -> str:
        flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        return flag + equals + move(value)

    parsed = parse_spec(spec)
    options = dict(parsed.options)
    for key, text in parsed.options.items():
        value = text.value if isinstance(text, JsonText) else text
        if (parsed.source, parsed.name, key) == (None, "gtp", "cmd"):
            options[key] = JsonText(shlex.join(map(moved_argument, split_command(text))))
        elif (new := moved(value)) != value:
            options[key] = JsonText(new)
    return format_spec(
        replace(parsed, source=parsed.source and move(parsed.source), options=options)
    )


def paths_in(spec: str) -> list[str]:
    """All that may be one."""
    paths: list[str] = []
    with contextlib.suppress(ValueError):  # making the agent will say what is wrong
        with_paths(spec, lambda text: paths.append(text) or text)  # type: ignore[func-returns-value]
    return paths
