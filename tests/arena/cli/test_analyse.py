import json
from pathlib import Path

import pytest

from jigo.agents import Analysis
from jigo.agents.go.review import Mistake, review_game
from jigo.arena.cli import main
from jigo.envs import Go
from jigo.envs.game import replay

# A wall each on 7x7, after two handicap stones. White's stone in the corner is dead.
WALLS = "".join(f";W[e{row}];B[d{row}]" for row in "abcdefg")
FINISHED = f"(;SZ[7]KM[0.5]HA[2]RU[Japanese]RE[B+7.5]AB[bc][be]{WALLS};W[aa];B[];W[])"


def analyse(capsys, record, *flags):
    Path("game.sgf").write_text(record)
    assert main(["analyse", "game.sgf", "--agent", "rave:sims=300", *flags]) == 0
    printed = capsys.readouterr().out
    return json.loads(printed) if "--json" in flags else printed


def test_a_finished_game_is_counted_without_its_dead_stones(capsys):
    printed = analyse(capsys, FINISHED)
    assert "The game is over: B+5.5 by territory." in printed
    assert "Dead: A7\n" in printed
    assert "recorded result is B+7.5." in printed
    assert "B+4.5 by area." in analyse(capsys, FINISHED, "--rules", "chinese")
    assert "The game is over: W+13.5 by area." in analyse(capsys, FINISHED, "--all-alive")


@pytest.mark.parametrize(("rules", "score"), [("Chinese", 4.5), ("AGA", 5.5), ("NZ", 6.5)])
def test_the_compensation_follows_the_records_rules(capsys, rules, score):
    record = FINISHED.replace("Japanese", rules).replace(";B[];W[]", "")
    assert analyse(capsys, record, "--json")["count"] == {"score": score, "dead": [0], "seki": []}
    assert "can differ" not in analyse(capsys, record)


def test_a_pass_is_not_answered_by_a_count_with_every_stone_alive(capsys):
    flags = ["--move", "16", "--json"]  # White is to move, and its dead stone spoils Black's area
    assert analyse(capsys, FINISHED, *flags, "--all-alive")["analysis"]["value"] == 1
    assert analyse(capsys, FINISHED, *flags)["analysis"]["value"] < 0


def test_a_resigned_game_is_not_counted(capsys):
    printed = analyse(capsys, FINISHED.replace("B+7.5", "B+R").replace(";B[];W[]", ""))
    assert "The recorded result is B+R.\n" in printed
    assert "by area" not in printed


def test_a_review_finds_the_move_that_threw_the_game_away(capsys):
    # Black's group has three points in a row, and lives only by taking the middle one.
    black = "[ad][bd][cd][dd][dc][db][da][ac][bc][cc][ab][bb][cb][ed][ec][eb][ea][ae][be][ce][de]"
    white = "[af][bf][cf][df][ef][ee][fe][fd][fc][fb][fa][ff][bg][dg][gb][gd]"
    record = f"(;SZ[7]KM[-5.5]AB{black}AW{white}PL[B];B[gg];W[ba];B[];W[])"
    review = analyse(capsys, record, "--review", "--json")["review"]
    worst = review["mistakes"][0]
    assert (worst["number"], worst["player"], worst["played"], worst["better"]) == (1, 0, 48, 1)
    assert worst["better_win_rate"] - worst["win_rate"] > 0.8
    assert len(review["win_rates"]) == 3
    assert "   1  Black   G1 " in analyse(capsys, record, "--review")
    assert "No move was found" in analyse(capsys, "(;SZ[7])", "--review")


def test_a_drop_that_the_better_move_shares_is_no_mistake():
    def search(state):
        """It wants action 0. Black's chances sink after any first move, and again if it plays 3."""
        blacks_value = 0.8 * (not state.moves) - 0.6 * (3 in state.moves)
        return Analysis(0, blacks_value * (1 - 2 * state.to_play), 1, ())

    review = review_game(replay(Go(5), [1, 2, 3, 4, 25, 25]), search, 5)
    assert review.win_rates == pytest.approx((0.9, 0.5, 0.5, 0.2, 0.2))
    assert review.mistakes == (Mistake(3, 0, 3, 0, pytest.approx(0.2), 0.5),)
