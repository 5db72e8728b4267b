"""Comparing two rates. The sides take turns, so that a busy machine slows both alike."""

import statistics
from collections.abc import Callable

HEADING = (
    "| Comparison | A second | The other's | Ratio | Range of the ratio |\n|---|---|---|---|---|"
)


def compare(title: str, one: Callable[[], float], other: Callable[[], float], turns: int) -> None:
    """Print a row of medians. Each side returns its rate."""
    rates = [(one(), other()) for _ in range(turns)]
    ours, theirs = map(statistics.median, zip(*rates, strict=True))
    ratios = [a / b for a, b in rates]
    middle = statistics.median(ratios)
    digits = 2 if middle < 4 else 1
    summary = f"{middle:,.{digits}f}x | {min(ratios):,.{digits}f} to {max(ratios):,.{digits}f}"
    places = 1 if ours < 100 else 0
    print(f"| {title} | {ours:,.{places}f} | {theirs:,.{places}f} | {summary} |", flush=True)
