import io
from pathlib import Path

import pytest

from jigo.arena.cli import main
from jigo.envs import load_sgf


@pytest.fixture
def play(monkeypatch, capsys):
    def run(typed, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace(";", "\n")))
        assert main(["play", "--seed", "0", *flags]) == 0
        return capsys.readouterr().out

    return run


def test_the_computer_starts_and_end_of_input_is_quiet(play):
    shown = play("")
    assert "You are O, against mcts:sims=1000" in shown
    assert shown.count("plays") == 1


def test_a_whole_game_with_slips_a_hint_and_undo(play):
    shown = play("undo;ten;0;B 2;5;undo;a1;hint;2;3;4;6;8;9;1", "--first", "--agent", "mlp")
    for text in (
        "no move to take back",
        "a square is 1 to 9",
        "5 is illegal: the square is occupied",
        "scores",
    ):
        assert text in shown
    assert "You lose (three in a row)." in shown


def test_go_moves_as_people_type_them_and_saving(play):
    typed = "e5;E 5;i3;z99; d-4 ;PASS;resign;save my game.sgf;save my game.sgf;"
    shown = play(typed, "--game", "go", "--first", "--agent", "level3", "--komi", "-100")
    for text in ("E5 is illegal", "'i3' is not a point", "You resigned.", "already exists"):
        assert text in shown
    assert load_sgf("my game.sgf").moves[::2] == [40, 48, 81]
    assert "RE[W+R]" in Path("my game.sgf").read_text()
