"""A trained net that a new run begins from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..nets.loading import OBSERVING, net_file, open_net
from .plan import SHAPE

_COUNTS = (*SHAPE, "rounds", "steps", "games")


@dataclass(frozen=True)
class Start:
    exported: bytes
    origin: dict[str, Any]


def read_start(source: str | Path) -> Start:
    path = net_file(source)
    origin = open_net(path, str(path), "float32").origin
    if origin.get("net") == OBSERVING:
        raise ValueError(
            f"--start takes only Jigo's own net for Go or tic-tac-toe: go on from {source} with "
            "--resume"
        )
    is_whole = (
        all(type(origin.get(name)) is int and origin[name] >= 0 for name in _COUNTS)
        and isinstance(origin.get("cpu_hours"), int | float)
        and isinstance(origin.get("gpu_hours", 0), int | float)
        and isinstance(origin.get("earlier_commands"), list)
        and isinstance(origin.get("command"), str)
    )
    if not is_whole:
        raise ValueError(
            f"training can start only from a net that `train value` made, not {source}"
        )
    return Start(path.read_bytes(), origin)
