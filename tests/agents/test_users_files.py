"""A user's file gets its own neighbours, from every entry point."""

import json
import os
import pickle
import sys
from pathlib import Path

import pytest

from helpers import saved_games
from jigo.agents import load_net, make_agent
from jigo.agents.users.loading import import_object
from jigo.agents.users.reads import Reads
from jigo.arena.cli import main
from jigo.arena.evaluation import evaluate, rate
from jigo.arena.tournament import run_tournament
from jigo.envs import TicTacToe

WAYS = {
    "at the top": ("import model", "model.SQUARE"),
    "late": ("", "__import__('model').SQUARE"),
    "by name": ("import importlib", "importlib.import_module('model').SQUARE"),
    "in a pickle": ("import pickle", "pickle.loads(b'cmodel\\nSQUARE\\n.')"),
    "from a package": ("from parts.model import SQUARE", "SQUARE"),
    "through sys.path": (
        "import os, sys; sys.path.append(os.path.dirname(__file__) + '/lib'); import shelved",
        "shelved.SQUARE",
    ),
}
AGENT = """{}
from jigo.agents import BatchedPolicy

def function(seen):
    return {square}

class Agent:
    def act(self, state):
        return {square}

batched = BatchedPolicy(lambda seen, masks: [{square}])

def net(boards):
    return boards[:, 0] * 0 + {square} / 10
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture(autouse=True)
def programs_own_modules():
    yield
    for name in ("model", "shelved", "colours", "palette"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("way", WAYS)
def test_two_folders_and_the_program_each_keep_their_own_module(way):
    for folder, square in {"old": 1, "new": 2}.items():
        write(
            {
                f"{folder}/{name}.py": f"SQUARE = {square}"
                for name in ("model", "parts/model", "lib/shelved")
            }
        )
        write({f"{folder}/agent.py": AGENT.format(WAYS[way][0], square=WAYS[way][1])})
    write({"model.py": "SQUARE = 7"})
    own, path, state = __import__("model"), list(sys.path), TicTacToe().new_state()
    for name in ("function", "Agent", "batched"):
        agents = [make_agent(f"{folder}/agent.py:{name}") for folder in ("old", "new")]
        assert [agent.act(state) for agent in agents * 2] == [1, 2, 1, 2]
    nets = [load_net(f"{one}/agent.py:net", observation="flat") for one in ("old", "new")]
    assert [net.value(state) for net in nets] == pytest.approx([0.1, 0.2])
    assert (sys.modules["model"], sys.path) == (own, path)
    assert not {"agent", "parts", "shelved"} & sys.modules.keys()


@pytest.mark.slow
def test_every_entry_point_tells_a_strong_agent_from_a_weak_one_of_the_same_name(capsys):
    agent = """
from jigo.agents import make_agent
import model

class A:
    def reset(self, game, seed):
        self.inner = make_agent(model.SPEC)
        self.inner.reset(game, seed)

    def act(self, state):
        return self.inner.act(state)
"""
    for folder, spec in {"new": "minimax", "old": "random"}.items():
        write({f"{folder}/agent.py": agent, f"{folder}/model.py": f"SPEC = {spec!r}"})
    specs = "new/agent.py:A", "old/agent.py:A"
    assert evaluate("tictactoe", *specs, games=40, openings=0).wins > 25
    strong, weak = (rate("tictactoe", spec, games=40).elo for spec in specs)
    assert strong > weak + 200
    assert main(["--agents", *specs, "--games", "40", "--jobs", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["pairs"][0]["wins"] > 25


def test_a_module_is_shared_with_the_program_until_it_or_what_it_imports_is_edited(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    agent = "import colours\ndef play(seen):\n    return colours"
    write({"agent.py": agent, "colours.py": "from palette import RED", "palette.py": "RED = 1"})
    own, state = __import__("colours"), TicTacToe().new_state()
    assert make_agent("agent.py:play").act(state) is own
    write({"palette.py": "RED = 2"})
    assert [make_agent(spec).act(state).RED for spec in ("agent.py:play", "agent:play")] == [2, 2]
    assert sys.modules["colours"] is own


def test_a_file_is_loaded_once_while_it_is_unchanged_and_its_agents_pickle():
    write({"random.py": AGENT.format("", square=3)})
    assert import_object("random.py", "Agent") is import_object("random.py", "Agent")
    for name in ("Agent", "function"):
        twin = pickle.loads(pickle.dumps(make_agent(f"random.py:{name}")))
        assert twin.act(TicTacToe().new_state()) == 3


def test_files_that_only_native_code_or_a_child_opens_count_but_not_what_the_agent_writes():
    code = """
import subprocess, sys
size = 9
MODEL = f"nets/go{size}.onnx"
subprocess.run([sys.executable, "engine.txt"])
open("log.txt", "w").close()
open("log.txt").read(), open("answer.txt").read()
def play(seen): ...
"""
    write({"a.py": code, "nets/go9.onnx": "", "nets/other.onnx": ""})
    write({"engine.txt": "open('answer.txt', 'w')"})
    os.utime("engine.txt", (0, 0))
    with Reads() as reads:
        make_agent("a.py:play")
    names = {os.path.relpath(name) for name in reads.files if name.startswith(str(Path.cwd()))}
    assert names == {"a.py", "nets/go9.onnx", "engine.txt"}


@pytest.mark.slow
def test_an_agent_that_was_made_here_takes_its_own_neighbours_to_the_referees():
    for folder, square in {"old": 1, ".": 7}.items():
        write({f"{folder}/model.py": f"SQUARE = {square}"})
    cached = (
        "import functools, model\nf = functools.cache(lambda n: f(n - 1) if n else model.SQUARE)"
    )
    write({"old/agent.py": AGENT.format(cached, square="f(2)")})
    __import__("model")
    agents = {name: make_agent(f"old/agent.py:{name}") for name in ("Agent", "function", "batched")}
    run_tournament(agents=agents, games=2, jobs=1, out="run")
    assert [game["moves"] for game in saved_games("run")] == [[1]] * 6


def test_a_library_that_imports_a_games_neighbour_by_name_finds_it():
    """As Numba does, for a helper with `cache=True`. No call to a game's state enters its scope."""
    game = """
import importlib, palette
from helpers import Nim

class Game(Nim):
    def new_state(self):
        assert importlib.import_module("palette") is palette
        return super().new_state()
"""
    write({"games/game.py": game, "games/palette.py": ""})
    assert evaluate("games/game.py:Game:counters=5", "random", games=2, openings=0).games == 2
