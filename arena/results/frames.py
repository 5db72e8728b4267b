"""Tables for pandas, which is imported only when one is asked for."""

from collections.abc import Iterable
from typing import Any

from .tallies import POINTS


def as_frame(rows: Iterable[dict[str, Any]]) -> Any:
    """A nested field becomes `first.wins`, and an interval the columns `x_low` and `x_high`."""
    try:
        import pandas
    except ImportError:
        raise ImportError("to_pandas needs pandas: pip install pandas") from None
    return pandas.json_normalize([_with_ends(row) for row in rows])


def _with_ends(row: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, dict):
            fields[name] = _with_ends(value)
        elif name.endswith("interval") or (name in POINTS and type(value) is list):
            stem = name.removesuffix("_interval")
            fields[f"{stem}_low"], fields[f"{stem}_high"] = value or (None, None)
        else:
            fields[name] = value
    return fields
