"""A training run's `training.json`. Reading it needs no torch."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from ...envs.support.files import read_utf8, write_whole
from .migration import plan_in_format_4
from .plan import Plan, Stage
from .recipe import NET_FIELDS, Recipe

FORMAT_VERSION = 4
PLAN_FILE = "training.json"
_MAX_PLAN_BYTES = 2**22
_STAGE_FIELDS = [one.name for one in dataclasses.fields(Stage)]


def write_plan(folder: Path, plan: Plan) -> None:
    """It leaves out what the run does not use."""
    fields = dataclasses.asdict(plan)
    stages = [_used(stage) for stage in fields.pop("stages")]
    for name in NET_FIELDS if plan.net else ():
        for stage in stages:
            del stage["recipe"][name]
    fields = {"format": FORMAT_VERSION, "seed": plan.seed} | fields | stages.pop()
    text = json.dumps(_used(fields | {"earlier": stages or None}), indent=2)
    write_whole(folder / PLAN_FILE, f"{text}\n".encode())


def read_plan(folder: Path) -> Plan:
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
        fields = fields if version == FORMAT_VERSION else plan_in_format_4(fields)
        last = {name: fields.pop(name) for name in _STAGE_FIELDS if name in fields}
        stages = tuple(
            Stage(**one | {"recipe": Recipe().replace(**one["recipe"])})
            for one in [*fields.pop("earlier", []), last]
        )
        return Plan(stages=stages, **fields)
    except KeyError as error:
        raise ValueError(f"cannot read {path}: it has no {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None


def _used(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: one for name, one in fields.items() if one not in (None, "") and one is not False}
