"""With the calls that only POSIX has taken away, in every process."""

import os
import sys
from pathlib import Path

import pytest

from helpers import arena, python, saved_games
from jigo.agents.processes.children import split_command

pytestmark = pytest.mark.slow

WITHOUT_POSIX = """
import os, signal, subprocess, multiprocessing.connection
for name in ("fork", "forkpty", "setpgid", "getpgid", "setsid", "killpg", "set_blocking",
             "register_at_fork", "sched_getaffinity"):
    if name == "register_at_fork":
        setattr(os, name, lambda **_: None)  # libraries call it wherever the system is Linux
    else:
        delattr(os, name)
del signal.SIGUSR1

start = subprocess.Popen.__init__
def checked(self, command, *others, **options):
    assert options.get("process_group") is None and "/bin/sh" not in command
    start(self, command, *others, **options)
subprocess.Popen.__init__ = checked
"""
LIBRARY = """
import gymnasium
from jigo.agents import BatchSearch, make_agent
from jigo.agents.training import train
from jigo.arena.evaluation import evaluate
from jigo.envs import Batch, TicTacToe

game = TicTacToe()
gymnasium.make_vec("jigo/TicTacToe-v0", 4, threads=2, opponent="mcts:sims=5").reset()
train(game, out="run", rounds=2, games=4, progress=False)
BatchSearch(Batch(game, 4, threads=2), "run", 4).run()
print(evaluate(game, "mcts-value:net=run,sims=4", "minimax", games=4, openings=0).wins)
"""


@pytest.fixture
def without_posix(tmp_path):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(WITHOUT_POSIX)
    paths = [str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(paths)}


def test_environments_search_training_and_evaluate_need_none(without_posix):
    done = python("-c", LIBRARY, **without_posix)
    assert done.stdout == "0\n", done.stderr


def test_a_tournament_runs_the_same_games_uncontained_and_says_so(without_posix):
    Path("mine.py").write_text(
        "import random\ndef play(seen): return random.choice(seen['action_mask'].nonzero()[0])"
    )
    engine = f"gtp:cmd={sys.executable} -m arena gtp level1"
    flags = (
        "--game",
        "go",
        "--size",
        3,
        "--games",
        2,
        "--jobs",
        1,
        "--agents",
        "mine.py:play",
        engine,
    )
    runs = [
        arena(*flags, "--out", name, env=os.environ | changes)
        for name, changes in (("with", {}), ("without", without_posix))
    ]
    assert [(run.returncode, "not contained" in run.stderr) for run in runs] == [
        (0, False),
        (0, True),
    ]
    assert saved_games("with") == saved_games("without")
    assert not any(game["forfeit"] for game in saved_games("without"))


def test_splitting_a_command_eats_no_backslash_of_a_path(monkeypatch):
    command = r""""C:\Program Files\katago.exe" -model nets\b6.gz """
    assert split_command(command) == [r"C:\Program Files\katago.exe", "-model", r"nets\b6.gz"]
    assert split_command(r"my\ engine \(new\)") == ["my engine", "(new)"]
    monkeypatch.delattr(os, "fork")
    assert split_command(r"\\server\(new)\ -v") == ["\\\\server\\(new)\\", "-v"]
