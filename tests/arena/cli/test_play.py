import io
import re
from pathlib import Path

import pytest

from helpers import SETTLED, go_diagram
from jigo.agents import judge_life, make_agent
from jigo.arena.cli import main
from jigo.arena.cli.terminal_game import Entrant
from jigo.arena.cli.terminal_go import TerminalGo
from jigo.envs import load_sgf
from jigo.envs.go.rule_sets import RULE_SETS
from jigo.envs.go.sgf import read_record, score_text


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
    shown = play("undo;ten;0;hint;B 2;5;undo;a1;2;3;4;6;8;9;1", "--first", "--agent", "mlp")
    for text in (
        "no move to take back",
        "a square is 1 to 9",
        "5 is illegal: the square is occupied",
        "5     draws with best play",
    ):
        assert text in shown
    assert "You lose (three in a row)." in shown


def test_go_moves_as_people_type_them_and_saving(play):
    typed = "e5;E 5;i3;z99; d-4 ;PASS;resign;save my game.sgf;save my game.sgf;"
    shown = play(typed, "--game", "go", "--first", "--agent", "level3", "--komi", "-100")
    for text in ("E5 is illegal", "'i3' is not a move", "You resigned.", "already exists"):
        assert text in shown
    assert load_sgf("my game.sgf").moves[::2] == [40, 48, 81]
    assert "RE[W+R]" in Path("my game.sgf").read_text()


@pytest.fixture
def finish(monkeypatch, capsys):
    def run(typed, state, rules="chinese"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace(";", "\n")))
        match = TerminalGo(state, [None, Entrant("random", make_agent("random"))], RULE_SETS[rules])
        match.prepare(0)
        match.play()
        return capsys.readouterr().out

    return run


def test_dead_stones_are_shown_corrected_played_on_from_and_counted(finish):
    shown = finish("hint;pass;a9;b5;play;pass;undo;pass;;save;;", go_diagram(SETTLED))
    assert "pass  the game is settled" in shown
    assert " 7 + + X + X O - x -" in shown
    assert "Area: Black 45, White 36 + 7.5 komi." in shown
    assert "there is no stone on that point" in shown
    assert shown.count(" 5 + o o X X O") == 4
    assert " 5 . O O X X O" in shown.partition("That would be W+")[0].partition("no stone")[2]
    assert shown.count("You win (B+1.5).") == 1
    assert "RE[B+1.5]" in Path("game.sgf").read_text()


def test_the_old_count_is_kept_behind_a_flag(finish):
    state = go_diagram(SETTLED)
    state.play(81)
    state.play(81)
    assert f"You lose (W+{-state.score()})." in finish(";", state, rules="tromp_taylor")


def test_handicap(play, capsys):
    play("save", "--game", "go", "--first", "--agent", "level2", "--handicap", "4")
    state = load_sgf("game.sgf")
    assert (state.game.komi, state.board.sum(), state.to_play) == (0.5, 3, 0)
    assert main(["play", "--game", "go", "--size", "7", "--handicap", "5"]) == 2
    assert "a 7x7 board takes 2 to 4 stones" in capsys.readouterr().err


def test_a_person_who_names_japanese_rules_is_counted_and_saved_by_them(finish):
    shown = finish("pass;;save;;", go_diagram(SETTLED), rules="japanese")
    assert "Territory and prisoners: Black" in shown
    record = read_record("game.sgf")
    assert record.rules == "Japanese"
    assert record.result == score_text(judge_life(record.state(), rules="japanese").score)


def test_moves_go_by_name_both_ways(play):
    shown = play("moves;c3;c3;hint", "--game", "hex:size=3", "--first", "--agent", "random")
    assert "Moves: a1, b1, c1, a2" in shown
    assert re.search(r"random plays [a-c][1-3]\.", shown)
    assert "c3 is illegal" in shown
    assert "with best play" in shown


def test_two_agents_are_watched_to_the_end(play):
    shown = play("", "--agent", "mcts:sims=300", "--watch", "minimax")
    assert re.search(r"mcts:sims=300 plays \d \(value [+-]0\.\d\d; \d \d+%", shown)
    assert shown.count("minimax plays") == 4
    assert shown.endswith("It is a draw.\n")


def test_shares_of_a_reused_tree_are_of_all_its_visits(play):
    shown = play("", "--agent", "mcts-value:sims=30", "--watch", "mcts-value:sims=30")
    thoughts = re.findall(r"plays \d \((.*)\)", shown)
    totals = [sum(map(int, re.findall(r"(\d+)%", one))) for one in thoughts]
    assert all(one.startswith("value") for one in thoughts)
    assert (len(totals), max(totals) <= 101, min(totals[-3:]) >= 99) == (9, True, True)
