"""A tournament as a TOML file, whose keys are the flags of `run`."""

import reprlib
import tomllib
from pathlib import Path
from typing import Any

from ...agents.specs import with_options
from ...envs.support.files import read_utf8

MAX_BYTES = 2**20
KEYS = [
    "out",
    "openings",
    "game",
    "size",
    "komi",
    "ko",
    "max-moves",
    "agents",
    "games",
    "seed",
    "jobs",
    "gauntlet",
    "opening-moves",
    "sprt",
    "anchor",
    "move-timeout",
    "memory",
    "ray",
]


def read_flags(path: Path) -> list[str]:
    """The file as a command line."""
    text = read_utf8(path, MAX_BYTES)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    if not table:
        raise ValueError(f"{path} sets nothing")
    words: list[str] = []
    for name, value in table.items():
        key = name.replace("_", "-")
        if key not in KEYS:
            raise ValueError(
                f"{path} has the unknown key {reprlib.repr(name)}: use {', '.join(KEYS)}"
            )
        if key == "gauntlet" and isinstance(value, bool):
            words += ["--gauntlet"] * value
        elif key == "agents" and isinstance(value, list):
            words += [f"--agents={_spec(agent, path)}" for agent in value]
        elif key == "sprt" and isinstance(value, list):
            words += ["--sprt", *map(str, value)]
        elif type(value) in (str, int, float) and key != "agents":
            words.append(f"--{key}={value}")
        else:
            raise ValueError(f"{path}: {name} cannot be {reprlib.repr(value)}")
    return words


def _spec(agent: Any, path: Path) -> str:
    """An agent is a spec, or a table with a `spec` and its options."""
    if isinstance(agent, str):
        return agent
    if not isinstance(agent, dict) or not isinstance(agent.get("spec"), str):
        raise ValueError(
            f"{path}: an agent is text or a table with a spec, not {reprlib.repr(agent)}"
        )
    options = {key: value for key, value in agent.items() if key != "spec"}
    try:
        return with_options(agent["spec"], options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
