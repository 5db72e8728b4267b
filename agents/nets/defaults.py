"""The choices that a spec leaves open, and that a later Jigo may make otherwise.

A tournament stores them, and pins them in its workers. So a resumed run goes on with the player
that it began with, even where a user's own agent is what asks for the net.
"""

import dataclasses
import json
import os
from dataclasses import dataclass

from ...envs.checks import one_of, whole_number

GO_NETS = ("go-1", "go-2")
PRECISIONS = ("auto", "int8", "float32")
CHOICES = ("lcb", "visits")
_VARIABLE = "JIGO_NET_DEFAULTS"  # in the environment, which reaches every child process


@dataclass(frozen=True)
class NetDefaults:
    go: str = "go-2"  # what the name "go" means
    precision: str = "auto"
    cache: int = 16  # MiB
    choice: str = "lcb"  # what `mcts-value` chooses its move by

    def __post_init__(self) -> None:
        one_of("the Go net", self.go, GO_NETS)
        one_of("precision", self.precision, PRECISIONS)
        whole_number("cache", self.cache, 0)
        one_of("choice", self.choice, CHOICES)


# Those of runs stored in format 1.
FIRST_DEFAULTS = NetDefaults("go-1", "float32", cache=0, choice="visits")


def current_defaults() -> NetDefaults:
    pinned = os.environ.get(_VARIABLE)
    return NetDefaults(**json.loads(pinned)) if pinned else NetDefaults()


def pin_defaults(defaults: NetDefaults) -> None:
    os.environ[_VARIABLE] = json.dumps(dataclasses.asdict(defaults))
