"""What a net's file says of how it was made."""

from typing import Any

from ..nets.exploration import Exploration
from .plan import Plan
from .recipe import Recipe
from .run_folder import Log

_TOTALS = {"rounds": "round", "games": "games", "cpu_hours": "cpu hours", "gpu_hours": "gpu hours"}


def origin_of(
    plan: Plan, suggested: Recipe, earlier: dict[str, Any], log: Log, steps: int
) -> dict[str, Any]:
    """`earlier` is the origin of the net that the run began from, whose totals it adds to."""
    commands = [*earlier["earlier_commands"], earlier["command"]] if earlier else []
    origin: dict[str, Any] = {
        "command": plan.command(suggested),
        "earlier_commands": [*commands, *earlier.get("changes", [])],
    }
    origin |= {"changes": changes} if (changes := plan.later_changes()) else {}
    shape = {} if plan.net else {"blocks": plan.recipe.blocks, "channels": plan.recipe.channels}
    origin |= {"seed": plan.seed, **shape, "steps": steps}
    # So that a net and one that started from it are searched alike.
    origin |= {key: earlier[key] for key in earlier.keys() & Exploration._fields}
    for key, column in _TOTALS.items():
        origin[key] = round(earlier.get(key, 0) + (log[-1].get(column, 0) if log else 0), 5)
    return origin
