from pathlib import Path

import pytest

from gtp_talk import talk
from helpers import arena
from jigo.agents.outside.gtp_engine import CommandRefused, Engine
from jigo.arena.cli import main
from jigo.arena.servers.gtp import GtpServer


def test_lines_are_cleaned_and_ids_echoed():
    lines = ["", "# hello", " \t", "7\tprotocol_version\r", "na\x01me # why", "8 nonsense", "9"]
    assert talk(*lines, "quit", "name") == [
        "=7 2",
        "= Jigo level2",
        "?8 unknown command",
        "?9 unknown command",
        "=",
    ]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("boardsize 20", "unacceptable size"),
        ("boardsize x", "syntax error"),
        ("komi nan", "syntax error"),
        ("play b", "syntax error"),
        ("play red a1", "syntax error"),
        ("play b i1", "syntax error"),
        ("play b t19", "illegal move"),
        ("undo", "cannot undo"),
        ("fixed_handicap 10", "invalid number of stones"),
        ("set_free_handicap a1 A1", "bad vertex list"),
        ("set_free_handicap a1 pass", "bad vertex list"),
        ("kgs-rules ing", "unknown rules: use chinese, japanese, korean, aga, new_zealand"),
        ("lz-analyze 10", "unknown command"),
        ("loadsgf missing.sgf", "cannot load file"),
        ("name " + "x" * 100_000, "the line is over the limit of 65,536 bytes"),
    ],
    ids=lambda text: text[:25],
)
def test_errors_leave_the_engine_running(line, error):
    assert talk("boardsize 9", line, "protocol_version") == ["=", f"? {error}", "= 2"]


def test_either_colour_moves_at_any_time_and_undo_takes_it_back():
    moves = ["play B a1", "play BLACK B1", "play w PASS", "play b pass", "play w c3"]
    replies = talk("boardsize 3", *moves, "play w a1", "showboard", *["undo"] * 4, "showboard")
    assert replies[6:8] == [
        "? illegal move",
        "=\n   A B C\n 3 . . O\n 2 . . .\n 1 X X .".replace("=", "= "),
    ]
    assert replies[-1].endswith(" 3 . . .\n 2 . . .\n 1 X . .")
    assert "= pass" not in talk("boardsize 9", *["genmove b"] * 3, spec="mcts:sims=50")


def test_the_score_follows_the_komi():
    lines = ["boardsize 5", "play b c3", "final_score", "komi 25", "final_score", "komi 30"]
    assert talk(*lines, "final_score")[2::2] == ["= B+17.5", "= 0", "= W+5"]


def test_fixed_handicap_is_gnu_gos(gnugo_path):
    gnugo = Engine([gnugo_path, "--mode", "gtp"], 60)
    for size in {*range(5, 20)} - {12}:  # there GNU Go moves to the fourth line a size early
        for count in range(1, 11):
            lines = [f"boardsize {size}", "clear_board"]
            for line in lines:
                gnugo.ask(line)
            ours = talk(*lines, f"fixed_handicap {count}", spec="random")[-1].split()
            try:
                assert sorted(ours[1:]) == sorted(gnugo.ask(f"fixed_handicap {count}").split())
            except CommandRefused:
                assert ours[0] == "?"


def test_free_handicap():
    replies = talk("boardsize 5", "place_free_handicap 24", "undo", "set_free_handicap a1 b2")
    assert len(set(replies[1].split()[1:])) == 24
    assert replies[2:] == ["? cannot undo", "? board not empty"]


def test_loadsgf_stops_before_the_given_move():
    Path("game.sgf").write_text("(;SZ[3]KM[0]AB[aa];W[bb];B[cc];W[ca])")
    lines = ["loadsgf game.sgf 3", "final_status_list alive", "undo", "loadsgf game.sgf"]
    assert talk(*lines, all_alive=True) == ["= white", "= A3 B2 C1", "=", "= black"]


def test_the_ko_rule_is_the_flags_or_the_rule_sets_and_no_record_changes_it():
    # The last move brings back the position after the first, which only simple ko allows.
    moves = ["b a1", "w b2", "b b1", "w a2", "b a1", "w b1", "b a1"]
    cycle = ["boardsize 2", *(f"play {move}" for move in moves)]
    Path("cycle.sgf").write_text("(;SZ[2];B[ab];W[ba];B[bb];W[aa];B[ab];W[bb];B[ab])")
    assert talk(*cycle)[-1] == "? illegal move"
    assert talk("kgs-rules japanese", *cycle)[-1] == "="
    assert talk("kgs-rules japanese", *cycle, ko="positional")[-1] == "? illegal move"
    assert talk(*cycle, "kgs-rules chinese", rules="japanese")[-1].startswith("? the game so far")
    replies = talk("loadsgf cycle.sgf", *cycle)
    assert (replies[0], replies[-1]) == ("= white", "? illegal move")


def test_a_seed_fixes_the_moves():
    one, same, other = (talk("boardsize 9", *["genmove b"] * 4, seed=seed) for seed in (1, 1, 2))
    assert one == same != other


def test_the_command_keeps_an_agents_printing_and_faults_out_of_the_protocol():
    Path("noisy.py").write_text("print('hello')\ndef play(seen):\n    print('= A1')\n    1 / 0\n")
    done = arena("gtp", "noisy.py:play", input="1 genmove b\n2 name\n")
    failure = "?1 the agent failed: ZeroDivisionError: division by zero\n\n"
    assert (done.returncode, done.stdout) == (0, f"{failure}=2 Jigo noisy.py:play\n\n")
    with pytest.raises(ValueError, match="only tic-tac-toe"):
        GtpServer("mlp", 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["rave", "--resign", "5"], "--resign is a win rate from 0 to 0.5"),
        (["rave", "--resign", "nan"], "--resign is a win rate"),
        (["rave", "--all-alive", "--pass-early"], "not allowed with"),
    ],
)
def test_bad_flags(flags, cause, capsys):
    assert main(["gtp", *flags]) == 2
    assert cause in capsys.readouterr().err
