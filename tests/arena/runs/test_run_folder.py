"""Damage to the files of a run."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import saved_games
from jigo.arena.cli import main
from jigo.arena.tournament import read_results, run_tournament

TIMES = b'{"random": [2, 1.0]}\n', b'{"random": [2, 3.0]}\n'


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return run_tournament(agents=["random", "mlp"], games=2, jobs=1, out=folder).folder


@pytest.fixture(autouse=True)
def copy_of_the_run(finished_run, scratch_folder):
    shutil.copytree(finished_run, "run")


@pytest.mark.parametrize(
    "damage",
    [
        b'{"random": [2,',
        b"\0\0\xff",
        b"[1]",
        b'{"random": [2]}',
        b'{"random": [2, NaN]}',
        b'{"random": [-4, 1.0]}',
        b'{"random": [1' + b"0" * 400 + b", 1.0]}",
        b'{"random": [2, 1.0]}{"random": [2, 1.0]}',
    ],
    ids=lambda damage: repr(damage[:30]),
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_damaged_line_of_times_is_left_out(damage, place):
    Path("run/times.jsonl").write_bytes(b"".join([*TIMES[:place], damage + b"\n", *TIMES[place:]]))
    with pytest.warns(UserWarning, match=rf"times\.jsonl.* line {place + 1}\b"):
        assert read_results("run").to_dict()["seconds_per_move"] == {"random": 1.0}


def test_a_run_with_damaged_times_and_history_reports_and_resumes(capsys):
    times, history = Path("run/times.jsonl"), Path("run/history.jsonl")
    times.write_bytes((whole := b"oops\n".join(TIMES)) + b'{"torn')
    history.write_bytes(b"oops\n" + history.read_bytes())
    assert main(["report", "run"]) == 0
    assert capsys.readouterr().err == "warning: run/times.jsonl: left out the damaged line 2\n"
    assert main(["--resume", "run", "--games", "4", "--jobs", "1"]) == 0
    assert "warning: run/history.jsonl: left out the damaged line 1\n" in capsys.readouterr().err
    assert len(saved_games("run")) == 4
    added = times.read_bytes().removeprefix(whole).splitlines()
    assert {name for line in added for name in json.loads(line)} == {"random", "mlp"}


@pytest.mark.parametrize("ending", [b"\r", b""])
def test_records_run_together_are_not_taken_for_a_torn_line(ending, capsys):
    games = Path("run/games.jsonl")
    games.write_bytes(joined := games.read_bytes().replace(b"\n", ending))
    assert main(["--resume", "run", "--jobs", "1"]) == 2
    assert "line 1, holds several records" in capsys.readouterr().err
    assert games.read_bytes() == joined


def test_a_whole_last_line_that_is_damaged_is_not_taken_for_a_torn_one():
    games = Path("run/games.jsonl")
    games.write_text(games.read_text().removesuffix("\n") + ",\n")
    with pytest.raises(ValueError, match="line 2, is not JSON: mend it"):
        read_results("run")
