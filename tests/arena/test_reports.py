import csv
import io
import itertools
import json
import math
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from helpers import NASTY_NAMES, go_position, saved_games, tictactoe_position
from jigo.arena.cli import main
from jigo.arena.runs.folder import RunFolder
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.tournament import read_results
from jigo.envs.go.sgf import read_records


def report(run, capsys, *flags):
    capsys.readouterr()
    assert main(["report", str(run), *flags]) == 0
    return capsys.readouterr().out


def stored_run(names, winner_of, games=20, **options):
    """No two games are alike. `winner_of` takes the players and the round, and names one."""
    settings = Settings({"name": "tictactoe"}, dict.fromkeys(names), games, 0, **options)
    run, lines = Path("run"), []
    run.mkdir()
    RunFolder(run).write_settings(settings, run)
    for pair, game in itertools.product(settings.pairs, range(games)):
        players, round_ = pair[:: -1 if game % 2 else 1], game // 2
        winner, moves = players.index(winner_of(players, round_)), [*divmod(round_, 9)]
        lines.append(
            GameRecord(str(len(lines)), players, round_, 0, moves, winner, "", 0).to_line()
        )
    (run / "games.jsonl").write_text("".join(lines))
    return run


@pytest.mark.parametrize("flags", ["", "--markdown", "--latex", "--html -"])
def test_a_rating_with_an_open_end_is_shown_as_a_bound(flags, capsys):
    run = stored_run("abc", lambda players, _: max(players), anchor="b")
    ratings, text = read_results(run).ratings, report(run, capsys, *flags.split())
    text = text.replace("$-$", "-")
    assert f"at least {ratings['c'].low:.0f}" in text
    assert f"at most {ratings['a'].high:.0f}" in text
    assert "the Elo of c only from below" in text
    assert (ratings["a"].elo, ratings["c"].elo) == (-math.inf, math.inf)


def test_an_open_end_in_json_csv_and_charts(capsys):
    order = ["low", "mid", "first", "top"]
    names = ["first", "low", "mid", "top"]
    run = stored_run(names, lambda two, _: max(two, key=order.index), gauntlet=True, anchor="low")
    standings = {one["name"]: one for one in json.loads(report(run, capsys, "--json"))["standings"]}
    assert [standings[name]["elo_bounded"] for name in order] == ["both", "neither"] + ["below"] * 2
    assert standings["mid"]["elo_interval"] == [-1e9, 1e9]
    assert 0 < standings["top"]["elo_interval"][0] < 1000
    assert [standings[name]["elo"] for name in order] == [0, None, None, None]
    rows = list(csv.DictReader(io.StringIO(report(run, capsys, "--csv"))))
    assert [row["b_elo"] for row in rows] == ["0.0", "", ""]
    assert [row["b_elo_bounded"] for row in rows] == ["both", "neither", "below"]
    report(run, capsys, "--charts", "charts")
    texts = {one.text for one in ElementTree.parse("charts/ratings.svg").iter()}
    assert {"unknown", f"at least {standings['top']['elo_interval'][0]:.0f}"} <= texts


def test_a_gauntlet_says_when_its_ratings_rest_on_one_match(capsys):
    names = ["new", "old", "weak"]
    run = stored_run(names, lambda two, round_: (min if round_ else max)(two), gauntlet=True)
    assert "Warning" not in report(run, capsys)
    warning = "every rating rests on the one match of new against weak, in which it scored 90.0%"
    assert warning in report(run, capsys, "--anchor", "weak")


@pytest.mark.slow
def test_a_large_field_gets_a_summary_and_whole_exports(capsys, monkeypatch):
    monkeypatch.setattr("jigo.arena.reports.charts._MOST_AGENTS", 5)  # quicker to draw
    names = [f"agent{number:03}" for number in range(110)]
    run = stored_run(names, lambda two, _: two[int(two[0][-1]) > int(two[1][-1])], games=1)
    results, text = read_results(run), report(run, capsys)
    assert all(name in text for name in names)
    assert len(text.splitlines()) < 130
    assert json.loads(report(run, capsys, "--json")) == results.to_dict()
    assert len(report(run, capsys, "--csv").splitlines()) == 1 + 5995
    page = report(run, capsys, "--html", "-")
    assert "The 5,995 pairs are too many to list" in page
    assert "The 5 best scores of 110 agents" in page


def test_a_run_with_no_games_has_a_report(capsys):
    run = stored_run("ab", lambda players, _: "a", openings=1)
    (run / "games.jsonl").write_text("")
    assert [one.elo for one in read_results(run).standings] == [0, None]
    assert "0 (anchor)" in report(run, capsys, "--html", "-")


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
