"""Checks for settings that come from users. Kernels check nothing, so these guard the edge."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    allowed = f"of {low} or more" if high is None else f"from {low} to {high:,}"
    raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}")


def finite_number(
    name: str, value: Any, low: float | None = None, high: float | None = None
) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            number = float(value)
        except OverflowError:
            number = math.inf
        if (
            math.isfinite(number)
            and (low is None or number >= low)
            and (high is None or number <= high)
        ):
            return number
    allowed = "" if low is None else f" of {low:g} or more"
    allowed = allowed if high is None else f" from {low:g} to {high:g}"
    raise ValueError(f"{name} must be a finite number{allowed}, not {value!r}")


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {value!r}")
    return value


def one_of(name: str, value: Any, choices: Sequence[object]) -> None:
    if value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")
