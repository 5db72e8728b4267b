"""The results as tables for a paper or a page. An agent's name stays text in each format."""

import csv
import html
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..games import game_title
from ..text import printable

Summary = dict[str, Any]  # what `--json` prints

RESULTS = ("wins", "draws", "losses")
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*-"},  # or they could join up with what comes before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}


class Table(NamedTuple):
    name_columns: int  # the first so many hold users' text, and the others numbers
    headings: list[str]
    rows: list[list[str]]


def heading(summary: Summary) -> str:
    parts = [f"{count_of(summary['games_per_pair'])} a pair", f"seed {summary['seed']}"]
    if summary["sprt"]:
        parts[0] = f"at most {count_of(summary['games_per_pair'])}"
    if isinstance(openings := summary["openings"], int):
        parts.append(f"openings of {count_of(openings, 'random move')}")
    elif openings:
        parts.append(count_of(len(openings), "opening"))
    unfinished = "" if summary["finished"] else " (unfinished)"
    return f"{game_title(summary['game'])}: {', '.join(parts)}{unfinished}"


def count_of(count: int, noun: str = "game") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def elo_text(standing: Summary, anchor: str) -> str:
    if standing["elo"] is None or standing["name"] == anchor:
        return "" if standing["elo"] is None else "0 (anchor)"
    low, high = standing["elo_interval"]
    return f"{round(standing['elo'])} ± {(high - low) / 2:.0f}"


def sprt_text(summary: Summary) -> str:
    sprt, (pair,) = summary["sprt"], summary["pairs"]
    finding = "no verdict yet"
    if sprt["verdict"]:
        near, far = (sprt["elo0"], sprt["elo1"])[:: 1 if sprt["verdict"] == "H0" else -1]
        finding = f"{sprt['verdict']} accepted: {pair['a']} is nearer {near:+g} Elo than {far:+g}"
    return "SPRT: {}. LLR {:.2f} (bounds {:.2f} and {:.2f}).".format(
        finding, sprt["llr"], *sprt["bounds"]
    )


def notes(summary: Summary) -> Iterator[str]:
    unit = "distinct pairs of games" if summary["openings"] or summary["sprt"] else "distinct games"
    yield f"{heading(summary)}. Intervals are 95%, over {unit}."
    if summary["sprt"]:
        yield sprt_text(summary)
    yield from (f"{warning}." for warning in summary["warnings"])


def standings_table(summary: Summary) -> Table:
    counts = (*RESULTS, "games", "forfeits")
    rows = [
        [one["name"], elo_text(one, summary["anchor"]), f"{one['score']:.1f}"]
        + [f"{one[key]:,}" for key in counts]
        for one in summary["standings"]
    ]
    return Table(1, ["Agent", "Elo", "Score %", *map(str.capitalize, counts)], rows)


def pairs_table(summary: Summary) -> Table:
    def share(percent: float, interval: list[float]) -> str:
        return "{:.1f} ({:.1f} to {:.1f})".format(percent, *interval)

    rows = [
        [pair["a"], pair["b"], f"{pair['games']:,}", f"{pair['distinct']:,}"]
        + [share(pair["percent"][key], pair["interval"][key]) for key in RESULTS]
        + [share(pair["score"], pair["score_interval"])]
        for pair in summary["pairs"]
        if pair["games"]
    ]
    headings = ["Agent", "Opponent", "Games", "Distinct", "Win %", "Draw %", "Loss %", "Score %"]
    return Table(2, headings, rows)


def as_markdown(summary: Summary) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", html.escape(printable(text), quote=False))

    parts = [escape(note) for note in notes(summary)]
    for names, headings, rows in (standings_table(summary), pairs_table(summary)):
        lines = [f"| {' | '.join(map(escape, row))} |" for row in (headings, *rows)]
        lines.insert(1, "|" + "---|" * names + "---:|" * (len(headings) - names))
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def as_latex(summary: Summary) -> str:
    def line(row: list[str], names: int) -> str:
        cells = ["".join(_LATEX.get(char, char) for char in printable(cell)) for cell in row]
        numbers = [cell.replace("±", r"$\pm$").replace("{-}", "$-$") for cell in cells[names:]]
        return " & ".join(cells[:names] + numbers) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {printable(one)}" for one in notes(summary))]
    for names, headings, rows in (standings_table(summary), pairs_table(summary)):
        columns = "l" * names + "r" * (len(headings) - names)
        lines += ["", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(headings, names)]
        lines += [
            r"\midrule",
            *(line(row, names) for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    return "\n".join(lines) + "\n"


def as_csv(summary: Summary) -> str:
    """A row for each pair, with unrounded numbers and both agents' ratings."""

    def name(text: str) -> str:
        # A spreadsheet would run these as formulas.
        return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)

    counts = ("games", "distinct", *RESULTS, "forfeits")
    measures = ("win_percent", "draw_percent", "loss_percent", "score", "a_elo", "b_elo")
    ratings = {
        one["name"]: [one["elo"], *(one["elo_interval"] or [None] * 2)]
        for one in summary["standings"]
    }
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["a", "b", *counts, *(m + end for m in measures for end in ("", "_low", "_high"))]
    )
    for pair in filter(lambda pair: pair["games"], summary["pairs"]):
        row = [name(pair["a"]), name(pair["b"]), *(pair[key] for key in counts)]
        for key in RESULTS:
            row += [pair["percent"][key], *pair["interval"][key]]
        row += [pair["score"], *pair["score_interval"], *ratings[pair["a"]], *ratings[pair["b"]]]
        writer.writerow(row)
    return text.getvalue()


def html_table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        sides = ["left"] * table.name_columns + ["right"] * len(cells)
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{side}">{html.escape(printable(cell))}</{tag}>'
                for cell, side in zip(cells, sides, strict=False)
            )
        )

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<table><thead>{row(table.headings, 'th')}</thead><tbody>{body}</tbody></table>"


def as_html(summary: Summary) -> str:
    """For a notebook. The classes keep its MathJax away from dollar signs in names."""
    lines = "".join(f"<p>{html.escape(printable(note))}</p>" for note in notes(summary))
    tables = html_table(standings_table(summary)) + html_table(pairs_table(summary))
    return f'<div class="tex2jax_ignore mathjax_ignore">{lines}{tables}</div>'
