import io
from pathlib import Path

import pytest

from helpers import arena
from jigo.agents.outside.gtp_engine import CommandRefused, Engine
from jigo.arena.servers.game_clock import GameClock
from jigo.arena.servers.gtp import GtpServer


def talk(*lines, spec="level2", seed=0):
    replies = io.BytesIO()
    GtpServer(spec, seed).serve(io.BytesIO("\n".join(lines).encode()), replies)
    assert replies.getvalue().endswith(b"\n\n")
    return [reply.rstrip() for reply in replies.getvalue().decode().split("\n\n")[:-1]]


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
    server = GtpServer("random", 0)
    for size in {*range(5, 20)} - {12}:  # there GNU Go moves to the fourth line a size early
        for count in range(1, 11):
            for line in (f"boardsize {size}", "clear_board"):
                gnugo.ask(line)
                server.answer(line.encode())
            ours = server.answer(f"fixed_handicap {count}".encode()).split()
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
    replies = talk("loadsgf game.sgf 3", "final_status_list alive", "undo", "loadsgf game.sgf")
    assert replies == ["= white", "= A3 B2 C1", "=", "= black"]


def test_a_seed_fixes_the_moves():
    one, same, other = (talk("boardsize 9", *["genmove b"] * 4, seed=seed) for seed in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize(
    ("spec", "settings", "simulations", "seconds"),
    [
        ("mcts", ["time_settings 0 10 5"], None, (1.5, 2)),
        ("mcts", ["time_settings 600 0 0", "time_left b 4 0"], None, (0.01, 0.1)),
        ("mcts:sims=77", ["kgs-time_settings byoyomi 0 3 5", "time_left b 3 5"], 77, (2.5, 3)),
        ("level4", ["time_settings 6000 0 0"], None, (0.3, 0.3)),
    ],
)
def test_the_clock_sets_the_budget(spec, settings, simulations, seconds, monkeypatch):
    server, budgets = GtpServer(spec, 0), []
    analyse = server._agent.analyse

    def spy(state, budget, top):
        budgets.append(budget)
        return analyse(state, type(budget)(1))

    monkeypatch.setattr(server._agent, "analyse", spy)
    assert all(server.answer(line.encode())[0] == "=" for line in [*settings, "genmove b"])
    assert budgets[0].simulations == simulations
    assert seconds[0] <= budgets[0].seconds <= seconds[1]


@pytest.mark.parametrize("settings", [(60, 0, 0), (10, 5, 3), (0, 1, 1)])
def test_using_every_allowance_never_loses_on_time(settings):
    clock, (left, period, period_stones), stones = GameClock(*settings), settings, 0
    for move in range(150):
        spent = clock.allowance(max(361 - 2 * move, 30))
        clock.charge(spent)
        left -= spent
        if left < 0 and stones == 0 and period_stones:
            left, stones = left + period, period_stones
        assert left >= 0
        if stones:
            left, stones = (period, period_stones) if stones == 1 else (left, stones - 1)


def test_the_command_keeps_an_agents_printing_and_faults_out_of_the_protocol():
    Path("noisy.py").write_text("print('hello')\ndef play(seen):\n    print('= A1')\n    1 / 0\n")
    done = arena("gtp", "noisy.py:play", input="1 genmove b\n2 name\n")
    failure = "?1 the agent failed: ZeroDivisionError: division by zero\n\n"
    assert (done.returncode, done.stdout) == (0, f"{failure}=2 Jigo noisy.py:play\n\n")
    with pytest.raises(ValueError, match="only tic-tac-toe"):
        GtpServer("mlp", 0)
