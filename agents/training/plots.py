"""A picture of a training run's log."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from ...envs.files import write_whole
from .run_folder import Log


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
