import csv
import io
import json
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from helpers import NASTY_NAMES, go_position, saved_games, tictactoe_position
from jigo.arena.cli import main
from jigo.envs.go.sgf import read_records


def report(run, capsys, *flags):
    capsys.readouterr()
    assert main(["report", str(run), *flags]) == 0
    return capsys.readouterr().out


def test_markdown_shows_names_as_they_are(nasty_run, capsys):
    page = MarkdownIt().enable("table").render(report(nasty_run, capsys, "--markdown"))
    rows = ElementTree.fromstring(f"<div>{page}</div>").find("table/tbody")
    assert {row[0].text for row in rows} == set(NASTY_NAMES)
    assert {len(row) for row in rows} == {8}


def test_csv_holds_the_numbers_and_no_formula(nasty_run, capsys):
    rows = list(csv.DictReader(io.StringIO(report(nasty_run, capsys, "--csv"))))
    pairs = json.loads(report(nasty_run, capsys, "--json"))["pairs"]
    assert (rows[0]["a"], rows[0]["b"]) == (NASTY_NAMES[0], "'" + NASTY_NAMES[1])
    assert [float(row["score_low"]) for row in rows] == [
        pair["score_interval"][0] for pair in pairs
    ]


def test_latex_escapes_every_special_character(nasty_run, capsys):
    table = report(nasty_run, capsys, "--latex")
    assert r"{[}x{]}\textbackslash{}input\{y\} \$\_\$ 5\% \& \#" in table
    assert {line.count(" & ") for line in table.splitlines() if line.endswith(r"\\")} == {7}


def test_sgf_holds_every_game(nasty_run, capsys):
    report(nasty_run, capsys, "--sgf", "all.sgf")
    report(nasty_run, capsys, "--sgf", "each")
    records = list(read_records(Path("all.sgf")))
    found = [(list(one.players), one.state().moves, "BW".index(one.result[0])) for one in records]
    games = saved_games(nasty_run)
    assert sorted(found) == sorted((one["players"], one["moves"], one["winner"]) for one in games)
    assert len(list(Path("each").iterdir())) == len(games)
    assert any(record.result.endswith("+F") for record in records)


def test_charts_for_a_paper(nasty_run, capsys):
    report(nasty_run, capsys, "--charts", "charts", "--anchor", NASTY_NAMES[1])
    assert len(list(Path("charts").iterdir())) == 8
    assert Path("charts/seats.pdf").read_bytes().startswith(b"%PDF")
    texts = {one.text for one in ElementTree.parse("charts/ratings.svg").iter()}
    assert {NASTY_NAMES[2], f"Elo above {NASTY_NAMES[1]}, with 95% intervals"} <= texts


def test_an_export_cannot_replace_the_records(nasty_run, capsys):
    assert main(["report", str(nasty_run), "--csv", str(nasty_run / "games.jsonl")]) == 2
    assert "one of the run's own files" in capsys.readouterr().err


@pytest.mark.parametrize("state", [tictactoe_position(4), go_position("C3")], ids=type)
def test_states_show_as_boards_in_a_notebook(state):
    assert state._repr_png_().startswith(b"\x89PNG")
