"""A run's progress: as lines of text, as a picture, and as TensorBoard's events."""

import io
import math
import time
from pathlib import Path
from typing import Any, TextIO

from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from ...envs.support.files import write_whole
from ..nets.net import Net
from .run_folder import EVENTS_FOLDER, PLOT_FILE, Log

_HEADING = "Round    Games  Value loss  Held out  Policy loss  Held out  Done  Share of the points"
_WIDTHS = {"value": 12, "held-out value": 10, "policy": 13, "held-out policy": 10}
_PLOT_SECONDS = 120


class Report(dict[str, float]):
    """What a callback is given after a round: its row of the log, as a dictionary.

    Attributes:
        round: Its number, from 1.
        games: Those of the run so far.
        net: As it now is.

    Examples:
        >>> def stop(report):
        ...     return report.round == 2 or report["cpu hours"] > 1
        >>> train(TicTacToe(), out="runs/short", games=8, callback=stop).origin["rounds"]
        2
    """

    def __init__(self, row: dict[str, float], net: Net) -> None:
        super().__init__(row)
        self.round, self.games, self.net = int(row["round"]), int(row["games"]), net


class Reporter:
    """Events past the rounds in `log` are withdrawn. Lines go to `stream`, if there is one."""

    def __init__(self, folder: Path, log: Log, stream: TextIO | None, title: str) -> None:
        self._folder, self._log, self._stream = folder, log, stream
        self._events: Any = SummaryWriter(str(folder / EVENTS_FOLDER), purge_step=len(log) + 1)
        self._plotted = time.monotonic()
        self._print(f"{title}\n{_HEADING}")

    def add(self, log: Log, progress: float) -> None:
        self._log, row = log, log[-1]
        for name in row.keys() - {"round"}:
            self._events.add_scalar(name, row[name], int(row["round"]))
        self._events.flush()
        if time.monotonic() - self._plotted > _PLOT_SECONDS:
            self._plot()
        losses = (f"{row[one]:{n}.3f}" if one in row else " " * n for one, n in _WIDTHS.items())
        names = [name.removeprefix("score ") for name in row if name.startswith("score v ")]
        scores = (f"{row[f'score {one}']:.0%} of {row[f'games {one}']} {one}" for one in names)
        done = f"{math.floor(100 * progress):5}%"
        self._print(
            f"{row['round']:5} {row['games']:8,}{''.join(losses)}{done}  {', '.join(scores)}"
        )

    def close(self) -> None:
        self._events.close()
        if self._log:
            self._plot()

    def _print(self, text: str) -> None:
        if self._stream is not None:
            lines = (
                line if line.isprintable() else ascii(line) for line in text.rstrip().split("\n")
            )
            print(*lines, sep="\n", file=self._stream, flush=True)

    def _plot(self) -> None:
        matches = sorted({name for row in self._log for name in row if name.startswith("score v ")})
        panels = {
            "Value: mean squared error": ["value", "held-out value"],
            "Policy: cross-entropy": ["policy", "held-out policy"],
            "Share of the points": matches,
        }
        figure = Figure(figsize=(12, 3.6), layout="constrained")
        for axes, (title, names) in zip(figure.subplots(1, 3), panels.items(), strict=True):
            for name in names:
                rows = [row for row in self._log if name in row]
                games, values = [row["games"] for row in rows], [row[name] for row in rows]
                label = name.removeprefix("score ").replace("$", r"\$")
                axes.plot(games, values, marker=".", label=label)
            axes.set(title=title, xlabel="Games played")
            axes.grid(alpha=0.3)
            if names:
                axes.legend()
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        write_whole(self._folder / PLOT_FILE, picture.getvalue())
        self._plotted = time.monotonic()
