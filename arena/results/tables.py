"""The results as tables for a paper or a page. An agent's name stays text in each format."""

import csv
import functools
import html
import io
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..console.text import printable
from ..runs.games import game_title

Summary = dict[str, Any]  # what `--json` prints, but `pairs` can only be counted and iterated

RESULTS = ("wins", "draws", "losses")
MOST_PAIRS_ON_A_PAGE = 5000  # a round robin of 100 agents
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
    rows: Iterable[list[str]]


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
    if standing["elo_bounded"] is None or standing["name"] == anchor:
        return "" if standing["elo_bounded"] is None else "0 (anchor)"
    numbers = standing["elo"] or 0, *standing["elo_interval"]
    elo, low, high = (round(one) if math.isfinite(one) else one for one in numbers)
    return {
        "both": f"{elo} ({low} to {high})",
        "below": f"at least {low}",
        "above": f"at most {high}",
        "neither": "unknown",
    }[standing["elo_bounded"]]


def sprt_text(summary: Summary) -> str:
    sprt, (pair,) = summary["sprt"], summary["pairs"]
    finding = "no verdict yet"
    if sprt["verdict"]:
        near, far = (sprt["elo0"], sprt["elo1"])[:: 1 if sprt["verdict"] == "H0" else -1]
        finding = f"{sprt['verdict']} accepted: {pair['a']} is nearer {near:+g} Elo than {far:+g}"
    low, high = sprt["bounds"]
    return f"SPRT: {finding}. LLR {sprt['llr']:.2f} (bounds {low:.2f} and {high:.2f})."


def notes(summary: Summary) -> Iterator[str]:
    unit = "rounds of two games" if summary["openings"] or summary["sprt"] else "games"
    yield f"{heading(summary)}. Intervals are 95%, over {unit}."
    if summary["sprt"]:
        yield sprt_text(summary)
    yield from (f"{warning}." for warning in summary["warnings"])


def pairs_left_out(summary: Summary) -> str:
    return f"The {len(summary['pairs']):,} pairs are too many to list: use report --csv or --json."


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

    rows = (
        [pair["a"], pair["b"], f"{pair['games']:,}", f"{pair['distinct']:,}"]
        + [share(pair["percent"][key], pair["interval"][key]) for key in RESULTS]
        + [share(pair["score"], pair["score_interval"])]
        for pair in summary["pairs"]
        if pair["games"]
    )
    headings = ["Agent", "Opponent", "Games", "Distinct", "Win %", "Draw %", "Loss %", "Score %"]
    return Table(2, headings, rows)


def as_markdown(summary: Summary) -> str:
    @functools.lru_cache(4096)  # a large run's cells repeat
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", html.escape(printable(text), quote=False))

    def line(row: list[str]) -> str:
        return f"| {' | '.join(map(escape, row))} |\n"

    lines = ["\n".join(f"{escape(note)}\n" for note in notes(summary))]
    for names, headings, rows in (standings_table(summary), pairs_table(summary)):
        lines.append(f"\n{line(headings)}|{'---|' * names}{'---:|' * (len(headings) - names)}\n")
        lines += map(line, rows)
    return "".join(lines)


def as_latex(summary: Summary) -> str:
    @functools.lru_cache(4096)  # a large run's cells repeat
    def escape(text: str, is_number: bool) -> str:
        escaped = "".join(_LATEX.get(char, char) for char in printable(text))
        return escaped.replace("{-}", "$-$") if is_number else escaped

    def line(row: list[str], names: int) -> str:
        return " & ".join(escape(cell, at >= names) for at, cell in enumerate(row)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", *(f"% {printable(one)}" for one in notes(summary))]
    for names, headings, rows in (standings_table(summary), pairs_table(summary)):
        columns = "l" * names + "r" * (len(headings) - names)
        lines += ["", rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(headings, names)]
        lines += [r"\midrule", *(line(row, names) for row in rows)]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def as_csv_text(text: str) -> str:
    """A spreadsheet would run some as formulas."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def as_csv(summary: Summary) -> str:
    """A row for each pair, with unrounded numbers and both agents' ratings."""
    name = functools.cache(as_csv_text)
    counts = ("games", "distinct", *RESULTS, "forfeits")
    measures = ("win_percent", "draw_percent", "loss_percent", "score", "a_elo", "b_elo")
    ratings = {
        one["name"]: [one["elo"], *(one["elo_interval"] or [None] * 2)]
        for one in summary["standings"]
    }
    bounded = {one["name"]: one["elo_bounded"] for one in summary["standings"]}
    measured = (measure + end for measure in measures for end in ("", "_low", "_high"))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["a", "b", *counts, *measured, "a_elo_bounded", "b_elo_bounded"])
    for pair in filter(lambda pair: pair["games"], summary["pairs"]):
        row = [name(pair["a"]), name(pair["b"]), *(pair[key] for key in counts)]
        for key in RESULTS:
            row += [pair["percent"][key], *pair["interval"][key]]
        row += [pair["score"], *pair["score_interval"], *ratings[pair["a"]], *ratings[pair["b"]]]
        writer.writerow([*row, bounded[pair["a"]], bounded[pair["b"]]])
    return text.getvalue()


def html_table(table: Table) -> str:
    def cell(column: int, text: str, tag: str) -> str:
        side = "left" if column < table.name_columns else "right"
        return f'<{tag} style="text-align:{side}">{html.escape(printable(text))}</{tag}>'

    def row(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(cell(*one, tag) for one in enumerate(cells))}</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f"<table><thead>{row(table.headings, 'th')}</thead><tbody>{body}</tbody></table>"


def html_pairs(summary: Summary) -> str:
    if len(summary["pairs"]) > MOST_PAIRS_ON_A_PAGE:
        return f"<p>{pairs_left_out(summary)}</p>"
    return html_table(pairs_table(summary))


def html_notes(summary: Summary) -> str:
    return "".join(f"<p>{html.escape(printable(note))}</p>" for note in notes(summary))


def as_html(summary: Summary) -> str:
    """For a notebook. The classes keep its MathJax away from dollar signs in names."""
    tables = html_table(standings_table(summary)) + html_pairs(summary)
    return f'<div class="tex2jax_ignore mathjax_ignore">{html_notes(summary)}{tables}</div>'
