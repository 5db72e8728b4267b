"""Progress bars. They go to stderr, which leaves stdout to the results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress_bar(
    title: str, total: int, shown: bool = True, under_output: bool = False
) -> Iterator[Callable[..., None]]:
    """Gives a function to call after each of `total` steps. `under_output` allows for printing."""
    columns = (
        title,
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True, force_jupyter=False)  # its notebook mode needs ipywidgets
    redirect = under_output and sys.stdout.isatty()
    with Progress(
        *columns, console=console, disable=not shown, redirect_stdout=redirect
    ) as progress:
        task = progress.add_task(title, total=total)
        yield lambda steps=1: progress.advance(task, steps)


def announce_compiling() -> None:
    print("Compiling the game and the search; later runs reuse this.", file=sys.stderr, flush=True)
