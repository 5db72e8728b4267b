import json
from pathlib import Path

import pytest

from jigo.arena.runs.openings import choose_openings
from jigo.envs import Go, TicTacToe

TWO = [[4, 2], [6, 8]]


def read(text, encoding="utf-8", game=None):
    Path("openings").write_bytes(text.encode(encoding))
    return choose_openings(game or TicTacToe(), "openings")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TWO),
        json.dumps(TWO, indent=2),
        "\ufeff[\r\n [4, 2],\r\n [6, 8]\r\n]",
        "[4, 2]\n[6, 8]\n",
        "[4 2],\n[6 8],\n",
        '"4","2",,\n,,,\n"6","8",,\n',
        '"4,2"\n"6,8"',
        "4;2\r6;8",
        "4\t2 # the centre, then [a corner]\n\n6\xa08",
    ],
)
def test_two_openings_however_they_are_written(text):
    assert read(text) == TWO


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_lines_read_as_editors_save_them(encoding):
    assert read("4 2 # le côté\r\n6 8\r\n", encoding) == TWO


def test_json_may_name_the_points_of_go():
    assert read('[["C3", "pass"], [0]]', game=Go(5)) == [[12, 25], [0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[4, 2], [6, 8]", "line 1: write one opening on each line"),
        ("# two\n[[4, 2], [6, 8]]", "line 2: write one opening on each line"),
        ("4,2;6,8", "one opening on each line"),
        ("4 2, 6 8", "a move in each cell"),
        ('["4 2", "6 8"]', "a move in each cell"),
        (",0,1\n0,4,2\n", "a move in each cell"),  # pandas' header and index
        ("4,#N/A\n6,8", "line 1: '#N/A' is not a move"),
        ("[4,\n2]", "one opening on each line"),
        (json.dumps([4, 2], indent=2), "a list of move lists"),
        (json.dumps({"openings": TWO}), "a list of move lists"),
        ("[[4, 2], [6, 8]", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[[4, 2], [true]]", "opening 2: True is not"),
        ("[[[4, 2]]]", r"opening 1: \[4, 2] is not"),
    ],
    ids=lambda value: value[:30],
)
def test_what_could_mean_other_openings_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
