"""Agents that start processes of their own, and what a run leaves in the temporary folder."""

import functools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from helpers import is_gone, saved_games, wait_until
from jigo.arena.tournament import run_tournament

pytestmark = pytest.mark.slow

AGENTS = """
import multiprocessing.util, os, subprocess, sys, time

def first(seen): return seen["action_mask"].argmax()

def forks(seen):
    os.fork()
    return first(seen)

class ForksWhenBuiltAndReset:
    def __init__(self): os.fork()
    def reset(self, game, seed): os.fork()
    def act(self, state): return state.legal_mask().argmax()

def waits_for_a_fork(seen):
    if os.fork() == 0:
        sys.exit(5)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 5
    return first(seen)

HOARD = "import os, time; open(f'{os.getpid()}.pid', 'w'); a = b'x' * 400 * 2**20; time.sleep(600)"
def child(seen): subprocess.run([sys.executable, "-c", HOARD])
def detached(seen): subprocess.run([sys.executable, "-c", HOARD], start_new_session=True)
def orphan(seen):
    subprocess.run(["sh", "-c", '"$@" &', "-", sys.executable, "-c", HOARD])
    time.sleep(600)

def shares(seen):
    if seen["action_mask"].sum() > 7:
        with multiprocessing.get_context("fork").Pool(6) as pool:
            pool.map(time.sleep, [0.3] * 6)
    return first(seen)

def stalls(seen):
    with open("folder.part", "w") as file:
        file.write(multiprocessing.util.get_temp_dir())
    os.rename("folder.part", "folder")
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("bots.py").write_text(AGENTS)


@pytest.fixture
def short_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def test_a_fork_that_returns_too_changes_no_game():
    names = ["first", "forks", "ForksWhenBuiltAndReset", "waits_for_a_fork"]
    run_tournament(agents=[f"bots.py:{name}" for name in names], games=4, jobs=1, out="run")
    games = [(game["moves"], game["forfeit"]) for game in saved_games("run")]
    assert games == [([0, 1, 2, 3, 4, 5, 6], None)] * 24


def test_the_cap_counts_an_agents_children_and_their_shared_memory_once():
    agents = {name: f"bots.py:{name}" for name in ("shares", "child", "detached", "orphan")}
    limits = {"memory": 300, "move_timeout": 20}
    run_tournament(agents=agents, gauntlet=True, games=1, jobs=1, out="run", **limits)
    losers = {game["players"][1 - game["winner"]]: game["reason"] for game in saved_games("run")}
    assert losers == dict.fromkeys(("child", "detached", "orphan"), "out of memory")
    hoarders = [path.stem for path in Path().glob("*.pid")]
    assert len(hoarders) == 3
    wait_until(lambda: all(map(is_gone, hoarders)), 10)


@pytest.mark.parametrize(("name", "length"), [("SIGINT", 1), ("SIGKILL", 1), ("SIGTERM", 200)])
def test_a_stopped_run_leaves_no_temporary_files_however_long_tmpdir_is(name, length, short_folder):
    temporary = short_folder / ("t" * length)
    temporary.mkdir()
    command = [sys.executable, "-m", "arena", "--agents", "bots.py:stalls", "random", "--jobs", "1"]
    # A shell's background job inherits SIGINT as ignored.
    hear_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, preexec_fn=hear_ctrl_c, env=environment) as process:
        try:
            wait_until(lambda: Path("folder").exists() or process.poll() is not None)
            sockets = Path(Path("folder").read_text())
            assert sockets.is_dir()
            process.send_signal(getattr(signal, name))
            process.wait(60)
        finally:
            process.kill()
    wait_until(lambda: not sockets.exists() and not any(temporary.iterdir()), 10)
