"""A learning curve: the ratings of a training run's nets, or of a list of checkpoints."""

import csv
import io
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents import load_net
from ...agents.nets.loading import KEPT_NETS, NET_FILE, is_training_folder
from ...agents.nets.onnx_file import OnnxFile
from ...agents.nets.weight_files import LABEL_KEY
from ...agents.specs import with_options
from ...envs.support.files import write_whole
from ..results.frames import as_frame
from ..results.tables import as_csv_text
from .rating import ScaleRating


@dataclass(frozen=True)
class Curve:
    """A learning curve.

    Attributes:
        ratings: By step.
        unit: What a step counts, such as "games of self-play".

    Examples:
        >>> curve = rate(TicTacToe(), {0: "random", 1000: "minimax:epsilon=0.2"}, games=100)
        >>> curve.to_pandas()["step"].tolist(), curve.final.elo > curve.ratings[0].elo
        ([0, 1000], True)
    """

    ratings: dict[float, ScaleRating]
    unit: str = "step"

    @property
    def final(self) -> ScaleRating:
        """The rating at the last step."""
        return self.ratings[max(self.ratings)]

    def rows(self) -> list[dict[str, Any]]:
        return [{"step": step} | rating.row() for step, rating in sorted(self.ratings.items())]

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each step."""
        return as_frame(self.rows())

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write curve.csv and curve.png in `folder`."""
        rows = [
            {name: round(one, 1) if type(one) is float else one for name, one in row.items()}
            | {name: as_csv_text(row[name]) for name in ("name", "scale")}
            | ({} if row["bounded"] == "both" else {"elo": None})
            for row in self.rows()
        ]
        points = [(step, one.elo, one.low, one.high) for step, one in sorted(self.ratings.items())]
        save_curve(
            Path(folder).expanduser() / "curve",
            rows,
            points,
            self.unit,
            f"Elo on {self.final.scale}",
        )

    def __repr__(self) -> str:
        lines = [f"{step:>12,g}  {one.text}" for step, one in sorted(self.ratings.items())]
        return "\n".join([f"{self.unit.capitalize():>12}  Elo on {self.final.scale}", *lines])


def save_curve(stem: Path, rows: list[dict[str, Any]], points: Any, unit: str, title: str) -> None:
    """A table of the `rows`, and a chart of the `points`: a step, a figure and its interval."""
    from ..reports.charts import curve_chart

    writer = csv.DictWriter(table := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    stem.parent.mkdir(parents=True, exist_ok=True)
    write_whole(stem.with_suffix(".csv"), table.getvalue().encode())
    write_whole(stem.with_suffix(".png"), curve_chart(points, unit, title))


def as_entrant(checkpoint: Any, simulations: int) -> Any:
    """A model's file as the spec that plays it. Anything else is an agent already."""
    if not isinstance(checkpoint, str | os.PathLike):
        return checkpoint
    path = Path(checkpoint).expanduser()
    if isinstance(checkpoint, str) and not os.path.lexists(path):
        return checkpoint
    if path.suffix.lower() == ".zip":
        return with_options("sb3", {"path": str(path)})
    if path.suffix.lower() != ".onnx" and not is_training_folder(path):
        return str(checkpoint)
    if _origin(path):
        return with_options("gumbel", {"net": str(path), "sims": simulations})
    return with_options("onnx", {"path": str(path)})


def by_step(source: Any) -> tuple[dict[float, Any], str]:
    """The checkpoints of a training folder, a list or a dictionary, and what their steps count."""
    if isinstance(source, Mapping):
        are_steps = all(isinstance(step, int | float) and math.isfinite(step) for step in source)
        if not source or not are_steps:
            raise ValueError("a dictionary of checkpoints has a step, a number, for each")
        return dict(source), "step"
    if is_training_folder(source):
        folder = Path(source).expanduser()
        source = [*sorted((folder / KEPT_NETS).glob("*.onnx")), folder / NET_FILE]
        return {_origin(path).get("games", 0): path for path in source}, "games of self-play"
    if not source:
        raise ValueError("there is no checkpoint to rate")
    for find_step, unit in ((_games_in, "games of self-play"), (_number_in, "step")):
        found = {step: one for one in source if (step := find_step(one)) is not None}
        if len(found) == len(source):
            return found, unit
    return dict(enumerate(source, 1)), "checkpoint"


def by_minutes(folder: Any) -> tuple[dict[float, Any], str]:
    """`by_step` for a training folder, in time."""
    nets = by_step(folder)[0].values()
    return {round(60 * _origin(net).get("cpu_hours", 0), 4): net for net in nets}, "CPU minutes"


def evenly_spread(checkpoints: dict[float, Any], most: int) -> dict[float, Any]:
    """At most so many of them, with the first and the last."""
    steps = sorted(checkpoints)
    chosen = (steps[round(at * (len(steps) - 1) / (most - 1))] for at in range(most))
    return {step: checkpoints[step] for step in chosen}


def are_checkpoints(words: Sequence[str]) -> bool:
    return len(words) > 1 and all(map(_is_file, words))


def _origin(path: Path) -> dict[str, Any]:
    file = path / NET_FILE if path.is_dir() else path
    return load_net(file).origin if LABEL_KEY in OnnxFile(file).metadata else {}


def _games_in(checkpoint: Any) -> float | None:
    is_onnx = _is_file(checkpoint) and Path(checkpoint).suffix == ".onnx"
    return _origin(Path(checkpoint).expanduser()).get("games") if is_onnx else None


def _number_in(checkpoint: Any) -> float | None:
    """The last in a file's name, as in ppo_20000_steps.zip."""
    numbers = re.findall(r"\d+", Path(checkpoint).stem) if _is_file(checkpoint) else []
    return int(numbers[-1]) if numbers else None


def _is_file(thing: Any) -> bool:
    """`Path.is_file` would raise for a spec that is too long to be a name."""
    return isinstance(thing, str | os.PathLike) and os.path.isfile(Path(thing).expanduser())  # noqa: PTH113
