"""A game scores the same under the same rules, however it was entered."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from gtp_talk import talk
from helpers import go_diagram
from jigo.agents import judge_life
from jigo.agents.outside.gtp_engine import Engine
from jigo.arena.cli import main
from jigo.arena.servers.web.go import count
from jigo.arena.servers.web.menu import Menu
from jigo.arena.servers.web.records import open_record
from jigo.envs import Go, load_sgf, save_sgf
from jigo.envs.game import play_all
from jigo.envs.go.notation import move_name, parse_move
from jigo.envs.go.rule_sets import RULE_SETS, name_in_record
from jigo.envs.go.sgf import read_record, score_text, to_sgf
from jigo.envs.go.state import Move, steps_of

HANDICAP = ["b2", "b8", "c5"]
# Black has 45 points of area to White's 36. Each has a dead stone, and Black has captured one.
MOVES = [at for row in range(1, 10) for at in (f"f{row}", f"e{row}")]
MOVES += ["a1", "a2", "pass", "b1", "a9", "j9", "pass", "pass"]
SCORES = {
    "chinese": 9 - 3 - 0.5,
    "aga": 9 - 2 - 0.5,
    "new_zealand": 9 - 0.5,
    "japanese": (45 - 14 + 2) - (36 - 9 + 1) - 0.5,
    "korean": 4.5,
}


def handicap_game():
    state = Go(9, komi=0.5).new_state()
    state.set_up([parse_move(at, 9) for at in HANDICAP], to_play=1)
    for at in MOVES:
        state.play(parse_move(at, 9))
    return state


def as_commands(state):
    moves = (step for step in steps_of(state) if isinstance(step, Move))
    return [f"play {'bw'[player]} {move_name(action, 9)}" for player, action in moves]


def analysed(capsys, *words):
    assert main(["analyse", "game.sgf", "--json", *words]) == 0
    return json.loads(capsys.readouterr().out)["count"]["score"]


@pytest.mark.parametrize(("rules", "score"), SCORES.items())
def test_every_way_of_entering_a_game_gives_one_score(rules, score, capsys):
    state, final = handicap_game(), f"= {score_text(score)}"
    assert judge_life(state, rules=rules).score == score
    placed, played = (
        [f"set_free_handicap {' '.join(HANDICAP)}"],
        [f"play b {at}" for at in HANDICAP],
    )
    for stones in (placed, played):
        lines = ["boardsize 9", "komi 0.5", *stones, *as_commands(state), "final_score"]
        assert talk(*lines, rules=rules)[-1] == talk(f"kgs-rules {rules}", *lines)[-1] == final

    Path("game.sgf").write_text(to_sgf(state, result="Void", rules=RULE_SETS[rules]))
    assert talk("loadsgf game.sgf", "final_score")[-1] == final
    assert analysed(capsys) == score
    position = json.loads(json.dumps(open_record(Path("game.sgf").read_bytes(), "1")["position"]))
    assert count(Menu(None, [], False), position)["score"] == score

    # Rules that a person or a controller names come before the record's.
    assert talk("kgs-rules aga", "loadsgf game.sgf", "final_score")[-1] == "= B+6.5"
    assert analysed(capsys, "--rules", "aga") == 6.5


def test_a_saved_result_agrees_with_the_rules_beside_it(capsys):
    state = handicap_game()
    state.set_up(black=[parse_move("h1", 9)], empty=[parse_move("a9", 9)])
    play_all(state, [81, 81])
    save_sgf("game.sgf", state)
    record = read_record("game.sgf")
    assert (record.rules, record.result) == ("Tromp-Taylor", score_text(state.outcome.margin))
    assert talk("loadsgf game.sgf", "final_score")[-1] == f"= {record.result}"
    assert analysed(capsys) == state.outcome.margin != judge_life(state).score


def test_a_position_that_is_entered_stone_by_stone_is_no_handicap():
    walls = [f"play {side}{row}" for side in ("b e", "w f") for row in range(1, 10)]
    assert talk("boardsize 9", "komi 0.5", *walls, "final_score")[-1] == "= B+8.5"


def test_eyes_in_seki_are_area_but_no_territory():
    rows = ".X.O.OX.. XXXOOOX.. OOOXXXXXX ..OX..X.. ..OX..X.. OOOXXXXXX ..OOOOOOO"
    state = go_diagram(rows + " ..O...O.." * 2, komi=0)
    area, territory = (judge_life(state, rules=rules) for rules in ("chinese", "japanese"))
    assert (area.area[0, :5].tolist(), area.points) == ([1, 1, 0, -1, -1], (35, 45))
    assert (territory.area[0, :5].tolist(), territory.points) == ([0, 1, 0, -1, 0], (12, 20))


def test_a_point_that_must_be_filled_is_no_territory():
    rows = "..XO..." * 4 + "..XOO.." + "..XXOO." + "..XO.O."
    life = judge_life(go_diagram(rows, komi=0), rules="japanese")
    assert (life.area[-1, 4], life.points) == (0, (14, 16))


def test_the_rules_of_a_record_are_known_by_their_spellings():
    texts = [
        "Japanese (1989)",
        "jp",
        "日本",
        "KOREAN",
        "New Zealand",
        "tromp-taylor",
        "Ing",
        "again",
    ]
    names = [*["japanese"] * 3, "korean", "new_zealand", "tromp_taylor", None, None]
    assert list(map(name_in_record, texts)) == names
    with pytest.raises(ValueError, match="rules must be"):
        judge_life(handicap_game(), rules="Ing")


def test_under_japanese_rules_the_engine_leaves_dead_stones_alone():
    lines = [
        "boardsize 9",
        *[f"play b {at}" for at in HANDICAP],
        *as_commands(handicap_game())[:-1],
    ]
    assert talk(*lines, "genmove b", spec="rave:sims=500", rules="japanese")[-1] == "= pass"


def test_suicide_is_a_move_only_where_the_rules_allow_it():
    lines = ["boardsize 5", "play w a1", "play b b1", "play b b2", "play b a3", "showboard"]
    lines += ["play w a2", "showboard", "undo", "showboard"]
    *_, before, move, after, _, undone = talk(*lines, rules="new_zealand")
    assert (move, before.count("O"), after.count("O"), undone.count("O")) == ("=", 1, 0, 1)
    assert talk(*lines)[-4] == "? illegal move"
    # It may not bring back an earlier position with the same side to move.
    again = [*lines[:7], "play b pass", "play w a1", "play b pass", "play w a2"]
    assert talk(*again, rules="new_zealand")[-1] == "? illegal move"


def test_a_game_comment_keeps_its_lines():
    Path("game.sgf").write_bytes(b"(;SZ[9]GC[One\r\n\r\nTwo \\] three]EV[A\nB];B[ee])")
    record = read_record("game.sgf")
    Path("game.sgf").write_text(to_sgf(load_sgf("game.sgf"), info=record.info))
    assert (info := read_record("game.sgf").info)["GC"] == "One\n\nTwo ] three"
    assert info["EV"] == "A B"


@pytest.mark.slow
@pytest.mark.parametrize("handicap", [0, 2, 3])
def test_gnugo_counts_the_same_territory_in_its_own_games(gnugo_path, handicap):
    flags = ["--japanese-rules", "--never-resign", "--level", "1", "--seed", "41"]
    state = Go(9, komi=6.5, ko="simple").new_state()
    with closing(Engine([gnugo_path, "--mode", "gtp", *flags], 60)) as gnugo:
        gnugo.ask("boardsize 9")
        gnugo.ask("komi 6.5")
        if handicap:
            stones = gnugo.ask(f"fixed_handicap {handicap}").split()
            state.set_up([parse_move(at, 9) for at in stones], to_play=1)
        while state.outcome is None:
            state.play(parse_move(gnugo.ask(f"genmove {'bw'[state.to_play]}"), 9))
        assert score_text(judge_life(state, rules="japanese").score) == gnugo.ask("final_score")
