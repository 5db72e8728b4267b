import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from helpers import (
    SETTLED,
    go_diagram,
    go_position,
    is_gone,
    play_game,
    saved_games,
    seeded,
    vertex,
    wait_until,
)
from jigo.agents import make_agent
from jigo.agents.outside.gtp_engine import EngineError
from jigo.arena.tournament import run_tournament
from jigo.envs import Go

ENGINE = """
import os, subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
with open("pids", "a") as file:
    print(os.getpid(), child.pid, file=file)
print("A banner", flush=True)
for line in sys.stdin:
    with open("heard", "a") as file:
        file.write(line)
    sys.stderr.write("chatter " * 20000 + "\\n")
    if line.startswith("genmove"):
        exec(sys.argv[1])
    else:
        print("=\\r\\n\\r", flush=True)
"""


def fake(on_genmove, options=""):
    Path("engine.py").write_text(ENGINE)
    return f"gtp:cmd={shlex.join([sys.executable, 'engine.py', on_genmove])}{options}"


def answering(text, then=""):
    return f"print('= {text}\\n', flush=True); {then}"


def assert_no_process_is_left():
    wait_until(lambda: all(map(is_gone, Path("pids").read_text().split())))


def test_an_engine_that_would_leave_dead_stones_is_made_to_take_them(gnugo_path):
    state = go_diagram(SETTLED)
    agent = seeded(f"gtp:cmd={gnugo_path} --mode gtp --chinese-rules", state.game)
    while state.outcome is None:
        state.play(81 if state.to_play else agent.act(state))
    assert not state.board[4, 1:3].any()


def test_gnu_go_plays_whole_games_and_a_seed_repeats_them(gnugo_path):
    agents = [make_agent("gnugo:level=1"), make_agent("level1")]
    one, other, same = (play_game(Go(7, 0.5), agents, seed) for seed in (1, 2, 1))
    assert one.moves == same.moves != other.moves
    assert (one.outcome.winner, one.outcome.reason) == (0, "two passes")


def test_gnu_go_sees_setup_stones(gnugo_path):
    state = go_diagram("....... ..XXX.. .XOOO.. ..XXX.. ....... ..O.O.. .......", komi=0.5)
    agent = seeded("gnugo:level=1", state.game)
    agent.act(state)
    agent._engine.ask("undo")
    assert agent._engine.ask("list_stones white").split() == ["C5", "D5", "E5", "C2", "E2"]


@pytest.mark.slow
def test_our_own_engine_plays_as_an_outside_one(gnugo_path):
    ours = f"gtp:cmd={shlex.quote(sys.executable)} -m arena gtp level2"
    results = run_tournament(Go(5), [ours, "gnugo:level=0"], games=2, jobs=1, progress=False)
    assert (results.pairs[0].games, results.pairs[0].forfeits) == (2, 0)


def test_what_the_engine_is_told():
    agent = seeded(fake(answering("a1") + "x=1,2", ",timeout=30,name=x"), Go(5, 2), 7)
    assert agent.act(go_position("C3 pass", komi=2)) == vertex("A1", 5)
    assert Path("heard").read_text().splitlines() == [
        *("boardsize 5", "clear_board", "komi 2", "set_random_seed 7"),
        *("play B C3", "play W pass", "genmove B"),
    ]


def test_the_seed_can_go_in_the_command():
    spec = fake(answering("A{seed}"))
    assert [seeded(spec, Go(5), seed).act(Go(5).new_state()) for seed in (1, 5)] == [20, 0]


def test_a_resignation_is_a_result():
    spec = fake(answering("RESIGN"))
    results = run_tournament(Go(5), [spec, "random"], games=2, jobs=1, progress=False)
    assert (results.pairs[0].losses, results.pairs[0].forfeits) == (2, 0)
    assert {game["reason"] for game in saved_games(results.folder)} == {"resignation"}
    env = gymnasium.make("jigo/Go-v0", board_size=5, opponent=spec, seat=0)
    env.reset(seed=0)
    assert env.step(12)[1:] == (1.0, True, False, {"reason": "resignation", "margin": 0.0})
    env.close()
    assert_no_process_is_left()


def test_an_engine_may_exit_after_its_pass():
    agent = seeded(fake(answering("PASS", "sys.exit()")), Go(5))
    assert agent.act(go_position("")) == agent.act(go_position("pass C3")) == 25
    agent.reset(Go(5), 1)
    assert agent.act(go_position("")) == 25


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("time.sleep(600)", "did not answer 'genmove B' in 2 seconds"),
        ("sys.exit('out of memory')", r"ended \(exit code 1\) at 'genmove B'.*out of memory"),
        ("while True: print('=' * 999)", "printed over 1 MB"),
        (answering("Z99"), "'Z99' is not a point"),
    ],
)
def test_a_failing_engine_is_explained_and_ended(fault, message):
    agent = seeded(fake(fault, ",timeout=2"), Go(5))
    with pytest.raises(EngineError, match=message):
        agent.act(go_position(""))
    assert_no_process_is_left()


def test_a_missing_engine_cannot_start():
    with pytest.raises(ValueError, match="cannot start 'no-such-engine': No such file"):
        seeded("gtp:cmd=no-such-engine --flag", Go(5))


def test_a_hanging_engine_ends_when_its_owner_is_killed():
    code = (
        "import sys, shlex; from jigo.agents.outside.gtp_engine import Engine; "
        "Engine(shlex.split(sys.argv[1]), 600).ask('genmove b')"
    )
    command = fake("time.sleep(600)").removeprefix("gtp:cmd=")
    with subprocess.Popen([sys.executable, "-c", code, command]) as owner:
        wait_until(Path("heard").exists)
        owner.kill()
    assert_no_process_is_left()
