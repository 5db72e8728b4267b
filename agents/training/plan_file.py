"""A training run's `training.json`. Reading it needs no torch."""

import dataclasses
import json
from pathlib import Path

from ...envs.support.checks import whole_number
from ...envs.support.files import read_utf8, write_whole
from .plan import Plan

FORMAT_VERSION = 3
PLAN_FILE = "training.json"
_MAX_PLAN_BYTES = 2**16


def write_plan(folder: Path, plan: Plan, rounds: int) -> None:
    fields = {"format": FORMAT_VERSION, **dataclasses.asdict(plan), "rounds": rounds}
    text = json.dumps(fields, indent=2)
    write_whole(folder / PLAN_FILE, f"{text}\n".encode())


def read_plan(folder: Path) -> tuple[Plan, int]:
    """The plan, and how many rounds were last asked for."""
    path = folder / PLAN_FILE
    if not path.is_file():
        raise ValueError(f"{folder} holds no training run: there is no {PLAN_FILE}")
    text = read_utf8(path, _MAX_PLAN_BYTES)
    try:
        fields = dict(json.loads(text))
        version = fields.pop("format")
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(
                f"it has format {version!r}, and this Jigo reads 1 to {FORMAT_VERSION}"
            )
        fields.pop("play_hash", None)  # of format 2, whose game is known by the games it stored
        rounds = whole_number("rounds", fields.pop("rounds"), 1)
        return Plan.for_game(**fields), rounds
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
