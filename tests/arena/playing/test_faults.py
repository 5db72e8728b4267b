import json
from pathlib import Path

import pytest

from helpers import arena, saved_games
from jigo.arena.tournament import run_tournament

pytestmark = pytest.mark.slow

AGENTS = """
import ctypes, os, re, sys, threading, time

def sound(seen): return bytearray(20 * 2**20)[0] + seen["action_mask"].argmax()
def nonsense(seen): return "e5"
def occupied(seen): return 0
def raises(seen): return 1 / 0
def exits(seen): sys.exit(4)
def asks(seen): return input()
def dies(seen): os._exit(7)
def segfaults(seen): ctypes.string_at(0)
def sleeps(seen): time.sleep(600)
def holds_the_gil(seen): re.match("(a+)+b", "a" * 99)
def babbles(seen):
    while True: print("blah" * 100)

hoard = []
def hoards(seen):
    while True:
        hoard.append(b"x" * 2**25)
        time.sleep(0.001)

def reports_imports(seen):
    raise RuntimeError([name for name in ("torch", "pygame", "numba") if name in sys.modules])

class Meddles:
    def act(self, state):
        state.play(state.legal_mask().argmax())
        return state.moves[-1]

class Tires:
    resets = 0
    def reset(self, game, seed):
        self.resets += 1
        assert self.resets == 1, "tired"
    def act(self, state): pass

def dies_later(seen):
    threading.Timer(0.05, os._exit, [3]).start()
    return seen["action_mask"].argmax()

def slow(seen): return time.sleep(0.3) or seen["action_mask"].argmax()

def kills_the_referee(seen):
    if not os.path.exists("killed"):
        import psutil
        open("killed", "w").close()
        psutil.Process().parent().parent().kill()
        time.sleep(600)
    return seen["action_mask"].argmax()
"""
FAULTS = {
    "nonsense": ("illegal move", "'e5' is illegal: an action is an integer from 0 to 8", None),
    "occupied": ("illegal move", "square 0 is illegal: the square is occupied", None),
    "raises": ("exception", "ZeroDivisionError: division by zero", "return 1 / 0"),
    "exits": ("exception", "SystemExit: 4", "in exits"),
    "asks": ("exception", "EOFError: EOF when reading a line", "in asks"),
    "reports_imports": ("exception", "RuntimeError: ['numba']", "in reports_imports"),
    "Tires": ("exception", "AssertionError: tired", "in reset"),
    "Meddles": ("changed the state", "it changed the state it was given", None),
    "dies": ("crash", "its process ended (exit code 7)", None),
    "segfaults": ("crash", "its process ended (signal 11, Segmentation fault)", "in segfaults"),
    "babbles": ("too much output", "it printed over 8 MB in one move", "in babbles"),
    "hoards": ("out of memory", "it used over 600 MB", "in hoards"),
}


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("bots.py").write_text(AGENTS)


def check_forfeits(faults, *flags):
    agents = [f"bots.py:{name}:name={name}" for name in ("sound", *faults)]
    done = arena("--agents", *agents, "--gauntlet", "--games", 2, "--json", "--out", "run", *flags)
    assert json.loads(done.stdout)["standings"][0]["wins"] == 2 * len(faults), done.stderr
    assert len(done.stderr) < 200_000
    for game in saved_games("run"):
        forfeit = game["forfeit"]
        reason, cause, trace = faults[game["players"][forfeit["player"]]]
        assert (game["reason"], game["winner"]) == (reason, 1 - forfeit["player"])
        assert forfeit["cause"].startswith(cause)
        assert trace is None or trace in forfeit["traceback"]


def test_each_fault_costs_its_own_agent_one_game():
    check_forfeits(FAULTS, "--memory", 600, "--jobs", 1)


def test_hanging_in_python_or_in_native_code():
    hangs = {
        name: ("timeout", "it gave no answer in 1 seconds", f"in {name}")
        for name in ("sleeps", "holds_the_gil")
    }
    check_forfeits(hangs, "--move-timeout", 1, "--jobs", 2)


def test_a_built_in_agent_is_held_to_the_timeout_too():
    results = run_tournament(
        agents=["mcts:seconds=600", "random"], games=1, move_timeout=0.5, jobs=1
    )
    assert [standing.forfeits for standing in results.standings] == [0, 1]


def test_a_crash_during_the_opponents_move_is_not_the_opponents():
    results = run_tournament(agents=["bots.py:dies_later", "bots.py:slow"], games=2, jobs=1)
    assert [(one.name, one.forfeits) for one in results.standings] == [
        ("bots.py:slow", 0),
        ("bots.py:dies_later", 2),
    ]


def test_losing_a_referee_loses_no_game():
    results = run_tournament(agents=["bots.py:kills_the_referee", "random"], games=4, jobs=1)
    assert Path("killed").exists()
    assert (results.pairs[0].games, results.pairs[0].forfeits) == (4, 0)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import os; os._exit(3)", r"cannot start: its process ended \(exit code 3\)"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_an_agent_that_cannot_start_stops_the_run_before_it_begins(code, message):
    Path("broken.py").write_text(code)
    with pytest.raises(ValueError, match=message):
        run_tournament(agents=["random", "broken.py:play"], jobs=1)
    assert not Path("runs").exists()
