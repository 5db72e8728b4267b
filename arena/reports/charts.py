"""A run's charts, for its web page and for papers."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...envs.support.files import write_whole
from ..console.text import printable
from ..results.tables import RESULTS, Summary, elo_text

_BLUE, _GREY, _RED = "#2f6db5", "#c9ccd1", "#cf5b3f"
_STYLE: Any = {
    "text.parse_math": False,  # names are text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "jigo",
    "pdf.fonttype": 42,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_WIDTH = 6.4  # inches
_LONGEST_NAME = 28
_MOST_AGENTS = 100  # beyond this, the charts show those with the best scores
_MOST_PAIRS = 21  # beyond this, the bars are for agents
_MOST_NUMBERED = 12  # agents, for figures in the cross table's cells


def render_charts(summary: Summary, file_type: str) -> dict[str, bytes]:
    """By name. `file_type` is "svg" or "pdf"."""
    agents = len(summary["standings"])
    summary = summary | {"standings": summary["standings"][:_MOST_AGENTS]}
    charts = {"ratings": _ratings, "cross-table": _cross_table, "seats": _seats, "times": _times}
    rendered = {}
    with _styled():
        for name, draw in charts.items():
            if figure := draw(summary):
                if agents > _MOST_AGENTS:
                    figure.suptitle(f"The {_MOST_AGENTS} best scores of {agents:,} agents")
                content = io.BytesIO()
                undated = {"Date" if file_type == "svg" else "CreationDate": None}
                figure.savefig(content, format=file_type, metadata=undated)
                rendered[name] = content.getvalue()
    return rendered


def curve_chart(points: Any, unit: str, title: str) -> bytes:
    """A PNG of steps, figures and their intervals. An open one is a triangle at its one bound."""
    steps, figures, lows, highs = np.array(points, float).T
    is_bounded, content = np.isfinite(lows + highs), io.BytesIO()
    with _styled():
        figure = Figure(figsize=(_WIDTH, 4), layout="constrained")
        axes = figure.subplots()
        axes.plot(steps[is_bounded], figures[is_bounded], color=_BLUE, marker="o")
        band = steps[is_bounded], lows[is_bounded], highs[is_bounded]
        axes.fill_between(*band, color=_BLUE, alpha=0.2, linewidth=0)
        for ends, marker in ((lows, "^"), (highs, "v")):
            axes.plot(steps[~is_bounded], ends[~is_bounded], marker, color=_BLUE)
        axes.set_xlabel(unit[0].upper() + unit[1:])
        axes.set_ylabel(f"{_short(title)}, with 95% intervals")
        axes.grid(alpha=0.3)
        figure.savefig(content, format="png", dpi=150)
    return content.getvalue()


def save_charts(summary: Summary, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file_type in ("svg", "pdf"):
        for name, content in render_charts(summary, file_type).items():
            write_whole(folder / f"{name}.{file_type}", content)


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about glyphs that the font lacks
        yield


def _short(name: str) -> str:
    name, half = printable(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _rows(labels: list[str]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, 0.8 + 0.32 * len(labels)), layout="constrained")
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    return figure, axes


def _ratings(summary: Summary) -> Figure | None:
    rated = [one for one in summary["standings"] if one["elo_bounded"]]
    rated.sort(key=lambda one: -(one["elo"] or sum(one["elo_interval"])))  # open ones outermost
    if not rated:
        return None
    figure, axes = _rows([_short(one["name"]) for one in rated])
    axes.axvline(0, color=_GREY, zorder=0)
    axes.margins(x=0.2)
    for row, one in enumerate(rated):
        elo, (low, high), side = one["elo"], one["elo_interval"], one["elo_bounded"]
        if side == "both":
            reaches = [[elo - low], [high - elo]]
            axes.errorbar(elo, row, xerr=reaches, fmt="o", color=_BLUE, capsize=3)
            continue
        end, marker = {"below": (low, ">"), "above": (high, "<"), "neither": (0, "")}[side]
        leftward = end > 0  # towards the anchor, where there is room
        axes.plot(end, row, marker=marker, color=_RED)
        axes.annotate(
            elo_text(one, summary["anchor"]),
            (end, row),
            (-7 if leftward else 7, 0),
            textcoords="offset points",
            ha="right" if leftward else "left",
            va="center",
        )
    axes.set_xlabel(f"Elo above {_short(summary['anchor'])}, with 95% intervals")
    return figure


def _cross_table(summary: Summary) -> Figure:
    names = [one["name"] for one in summary["standings"]]
    scores = np.full((len(names), len(names)), np.nan)
    ranks = {name: rank for rank, name in enumerate(names)}
    for pair in summary["pairs"]:
        if pair["games"] and pair["a"] in ranks and pair["b"] in ranks:
            a, b = ranks[pair["a"]], ranks[pair["b"]]
            scores[a, b], scores[b, a] = pair["score"], 100 - pair["score"]
    side = max(_WIDTH, 2 + 0.2 * len(names))
    figure = Figure(figsize=(side, min(1.6 + 0.5 * len(names), 0.8 * side)), layout="constrained")
    axes, labels, places = figure.subplots(), [*map(_short, names)], np.arange(len(names))
    style: dict[str, Any] = {"cmap": "RdBu", "vmin": 0, "vmax": 100, "edgecolors": "white"}
    cells = axes.pcolormesh(places, places, scores, **style)
    axes.set_xticks(places, labels, rotation=30, ha="right")
    axes.set_yticks(places, labels)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(cells, label="The row's score, %")
    assert bar.solids is not None
    bar.solids.set_rasterized(False)
    for (row, column), score in np.ndenumerate(scores if len(names) <= _MOST_NUMBERED else []):
        if not np.isnan(score):
            colour = "white" if abs(score - 50) > 28 else "black"
            axes.text(column, row, f"{score:.0f}", ha="center", va="center", color=colour)
    return figure


def _seats(summary: Summary) -> Figure:
    counts: dict[tuple[str, ...], Any] = {}  # by names, then by seat and result
    shown = {one["name"] for one in summary["standings"]}
    for pair in filter(lambda pair: shown & {pair["a"], pair["b"]}, summary["pairs"]):
        own = np.array([[pair[seat][key] for key in RESULTS] for seat in ("first", "second")])
        if len(summary["pairs"]) <= _MOST_PAIRS:
            counts[pair["a"], pair["b"]] = own
        else:
            for name, seen in ((pair["a"], own), (pair["b"], own[::-1, ::-1])):
                if name in shown:
                    counts[name,] = counts.get((name,), 0) + seen
    labels = [" v ".join(map(_short, names)) for names in counts]
    figure = Figure(figsize=(1.5 * _WIDTH, 1.3 + 0.3 * len(labels)), layout="constrained")
    for seat, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        games = np.array([one[seat] for one in counts.values()])
        shares = 100 * games / games.sum(1, keepdims=True).clip(1)
        starts = shares.cumsum(1) - shares
        for result, colour in enumerate((_BLUE, _GREY, _RED)):
            label = RESULTS[result].capitalize() if seat == 0 else None
            places = np.arange(len(labels))
            axes.barh(places, shares[:, result], left=starts[:, result], color=colour, label=label)
        axes.set(xlim=(0, 100), xlabel="% of games", title=("Moving first", "Moving second")[seat])
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _times(summary: Summary) -> Figure | None:
    shown = {one["name"] for one in summary["standings"]}
    times = [item for item in summary["seconds_per_move"].items() if item[0] in shown]
    times.sort(key=lambda item: -item[1])
    if not times:
        return None
    figure, axes = _rows([_short(name) for name, _ in times])
    milliseconds = np.array([1000 * seconds for _, seconds in times]).clip(1e-4)
    bars = axes.barh(np.arange(len(times)), milliseconds, color=_BLUE, height=0.6, log=True)
    axes.bar_label(bars, [f"{float(f'{value:.2g}'):g}" for value in milliseconds], padding=3)
    axes.set_xlim(milliseconds.min() / 10, milliseconds.max() * 5)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel("Mean milliseconds a move")
    return figure
