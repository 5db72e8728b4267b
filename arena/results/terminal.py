"""Results for the terminal, drawn from the same object that `--json` prints."""

import io
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ..console.text import printable
from .tables import RESULTS, Summary, count_of, heading, pairs_left_out, sprt_text, standings_table

_CAUSES_SHOWN = 3
_MOST_PAIRS = 190  # a round robin of 20 agents
_MOST_FORFEIT_LINES = 80
_FILE_WIDTH = 200  # off a terminal, names should not be folded


def show(summary: Summary) -> None:
    console = Console()
    _print(console if console.is_terminal else Console(width=_FILE_WIDTH), summary)


def as_text(summary: Summary) -> str:
    text = io.StringIO()
    _print(Console(file=text, width=_FILE_WIDTH, color_system=None, force_jupyter=False), summary)
    return text.getvalue().rstrip()


def _print(console: Console, summary: Summary) -> None:
    for part in _parts(summary):
        console.print(part, soft_wrap=isinstance(part, Text))


def _parts(summary: Summary) -> Iterator[RenderableType]:
    yield _plain(heading(summary), "bold")
    pairs = summary["pairs"] if len(summary["pairs"]) <= _MOST_PAIRS else []
    if pairs:
        yield Text("The first-named agent's results, overall and by seat, with 95% intervals.\n")
        yield from _pair_lines(pairs)
    else:
        yield Text(pairs_left_out(summary))
    yield Text()
    yield _standings_table(summary)
    yield Text()
    forfeits = [line for standing in summary["standings"] for line in _forfeit_lines(standing)]
    yield from forfeits[:_MOST_FORFEIT_LINES]
    if forfeits[_MOST_FORFEIT_LINES:]:
        yield Text("--json lists the other causes of forfeits.", "yellow")
    for pair in pairs:
        # Against perfect play a draw is the best result there is, so this is the MLP's grade.
        if {pair["a"], pair["b"]} == {"mlp", "minimax"} and pair["games"]:
            share = pair["percent"]["draws"]
            yield Text(f"mlp drew {share:.1f}% of its {count_of(pair['games'])} against minimax.")
    if summary["sprt"]:
        yield _plain(sprt_text(summary), "bold")
    yield from (_plain(f"Warning: {warning}.", "yellow") for warning in summary["warnings"])
    yield _plain(f"The games are saved in {summary['folder']}")


def _pair_lines(pairs: Iterable[Summary]) -> Iterator[Text]:
    """Not a `Table`: names get a line of their own, so that the numbers fit in 80 columns."""
    headings = "".join(f"{title:<18}" for title in (" Win %", "Draw %", "Loss %"))
    yield Text(f"{'':9}{headings}{'Games':>7}{'Distinct':>9}", "bold")
    for pair in pairs:
        forfeits = f"  ({count_of(pair['forfeits'])} forfeited)" if pair["forfeits"] else ""
        yield _plain(f"{pair['a']} v {pair['b']}{forfeits}", "bold")
        for name in ("overall", "first", "second"):
            series = pair.get(name, pair)
            if series["games"]:
                shares = (_share(series, result) for result in RESULTS)
                counts = f"{series['games']:7} {series['distinct']:8}"
                yield Text.assemble(f"  {name:7}", *shares, counts)


def _share(series: Summary, result: str) -> Text:
    interval = "({:.1f}-{:.1f})".format(*series["interval"][result]).replace("100.0", "100")
    return Text.assemble(f"{series['percent'][result]:6.1f} ", (f"{interval:11}", "dim"))


def _standings_table(summary: Summary) -> Table:
    _, (_, *headings), rows = standings_table(summary)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    table.add_column("Standings", overflow="fold")
    for title in headings:
        table.add_column(title, justify="right", no_wrap=True)
    scores = [standing["score"] for standing in summary["standings"]]
    for score, (name, *numbers) in zip(scores, rows, strict=True):
        table.add_row(_plain(f"{scores.index(score) + 1}. {name}"), *numbers)
    return table


def _forfeit_lines(standing: Summary) -> Iterator[Text]:
    causes = list(standing["forfeit_causes"].items())
    if others := causes[_CAUSES_SHOWN:]:
        causes[_CAUSES_SHOWN:] = [("other causes", sum(count for _, count in others))]
    for cause, count in causes:
        yield _plain(f"{standing['name']} forfeited {count_of(count)}: {cause}", "yellow")


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
