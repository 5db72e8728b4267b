import json
from pathlib import Path

import pytest

from helpers import tictactoe_position
from jigo.arena.cli import main


def audit(capsys, *arguments):
    assert main(["audit", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.slow
def test_random_has_the_known_odds(capsys):
    found = audit(capsys, "random")
    assert found["first"]["random"]["exact"] == {
        "win": "737/1260",
        "draw": "8/63",
        "loss": "121/420",
    }
    assert (found["positions"], found["samples"], found["second"]["perfect"]["win"]) == (
        4520,
        None,
        0,
    )


def test_the_mlp_cannot_be_beaten(capsys):
    found = audit(capsys, "mlp")
    assert (found["best"], found["random"], found["samples"], found["mistakes"]) == (
        4520,
        False,
        3,
        [],
    )
    for seat in ("first", "second"):
        assert (found[seat]["losing_line"], found[seat]["perfect"]["draw"]) == (None, 1)


@pytest.mark.slow
def test_a_weak_agent_is_shown_its_losing_lines(capsys):
    Path("weak.py").write_text("def play(seen): return seen['action_mask'].argmax()")
    found = audit(capsys, "weak.py:play")
    for seat, name in enumerate(("first", "second")):
        line = found[name]["losing_line"]
        assert tictactoe_position(*line).outcome.winner == 1 - seat
        for turn in range(seat, len(line), 2):
            assert line[turn] == tictactoe_position(*line[:turn]).legal_mask().argmax()
    assert 0 < found["best"] < found["sound"] < 4520


@pytest.mark.slow
def test_sampling_and_forfeits_are_owned_up_to(capsys):
    Path("wild.py").write_text("import random\ndef play(seen): return random.randrange(9)")
    assert main(["audit", "wild.py:play", "--samples", "3"]) == 0
    shown = capsys.readouterr().out
    assert "sampled 3 times in each position" in shown
    assert "is illegal: the square is occupied" in shown
    assert "A win becomes a loss" in shown
