"""A training run's log as a picture, and as TensorBoard's events."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from ...envs.support.files import write_whole
from .run_folder import Log


@contextmanager
def event_writer(folder: Path, finished: int) -> Iterator[Callable[[dict[str, float]], None]]:
    """Gives a function that writes a round. Events past the `finished` rounds are withdrawn."""

    def write(row: dict[str, float]) -> None:
        for name in row.keys() - {"round"}:
            writer.add_scalar(name, row[name], int(row["round"]))
        writer.flush()

    with SummaryWriter(str(folder), purge_step=finished + 1) as writer:
        yield write


def plot_progress(log: Log, path: Path) -> None:
    matches = sorted({name for row in log for name in row if name.startswith("score v ")})
    panels = {
        "Value: mean squared error": ["value", "held-out value"],
        "Policy: cross-entropy": ["policy", "held-out policy"],
        "Share of the points": matches,
    }
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for name in names:
            rows = [row for row in log if name in row]
            games, values = [row["games"] for row in rows], [row[name] for row in rows]
            axes.plot(games, values, marker=".", label=name.removeprefix("score "))
        axes.set(title=title, xlabel="Games played")
        axes.grid(alpha=0.3)
        axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    write_whole(path, picture.getvalue())
