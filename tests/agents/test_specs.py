from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import tictactoe_position
from jigo.agents import make_agent
from jigo.agents.specs import parse_spec
from jigo.envs import TicTacToe

SOURCE = """
from dataclasses import dataclass

@dataclass
class Options:
    number: float = 0
    text: str = ""
    flag: object = 0
    def reset(self, game, seed): pass
    def act(self, state): return 0

class Counting:
    def __init__(self): self.calls = 0
    def act(self, state):
        self.calls += 1
        return self.calls

class Mute: pass

class Broken:
    def __init__(self): raise KeyError("model")
    def act(self, state): pass

def count_marks(observation, plane=0):
    return observation["observation"][..., plane].sum()

def two_arguments(observation, mask): pass

constant = 3  # café
"""


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("mine.py").write_text(SOURCE, encoding="utf-8")


def test_labels():
    assert parse_spec("mcts:sims=3").label == "mcts:sims=3"
    assert parse_spec("mcts:name=a:b, c,sims=3").label == "a:b, c"
    assert parse_spec(r"C:\bots\a.py:Bot:name=b").source == r"C:\bots\a.py"


def test_options_get_the_type_that_is_meant():
    agent = make_agent("mine.py:Options:number=1e-3,text=007,flag=False,name=x")
    assert (agent.number, agent.text, agent.flag) == (0.001, "007", False)


def test_json_options_are_taken_exactly():
    agent = make_agent('mine.py:Options:number=1, flag := [1, {"a": "b,c=2"}] ,text:=null')
    assert (agent.number, agent.text, agent.flag) == (1, None, [1, {"a": "b,c=2"}])


def test_a_function_gets_the_observation_dictionary():
    state = tictactoe_position(0, 1, 2)
    assert make_agent("mine.py:count_marks").act(state) == 1
    assert make_agent("mine.py:count_marks:plane=1").act(state) == 2


def test_a_class_without_reset_starts_each_game_afresh():
    agent, state = make_agent("mine.py:Counting"), tictactoe_position()
    assert [agent.act(state), agent.act(state)] == [1, 2]
    agent.reset(TicTacToe(), 0)
    assert agent.act(state) == 1


def test_modules_and_files_that_import_their_neighbours():
    Path("some_lab/bots").mkdir(parents=True)
    Path("some_lab/bots/favourite_square.py").write_text("def play(observation): return 7")
    Path("some_lab/bots/random.py").write_text("from favourite_square import play")
    for spec in ("some_lab.bots.favourite_square:play", "some_lab/bots/random.py:play"):
        assert make_agent(spec).act(tictactoe_position()) == 7


def test_a_file_saved_on_windows():
    Path("my bot.PY").write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    assert make_agent("my bot.PY:Counting").act(tictactoe_position()) == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mtcs", "did you mean 'mcts'.*random, minimax, mlp, mcts"),
        ("alphago:sims=3", "unknown agent 'alphago'"),
        ("", "unknown agent"),
        ("mcts:simulations=3", "unknown option 'simulations': use sims, seconds, c, reuse"),
        ("random:sims=3", "unknown option 'sims': use name"),
        ("mcts:300", "key=value"),
        ("mcts:sims:=[1", "one JSON value after sims:="),
        ("mcts:sims:=1 2", "one JSON value after sims:="),
        ('mcts:sims:="5"', "sims must be a whole number"),
        ("mlp:weights:=[1]", r"no weights file \[1\]"),
        ("mcts:sims=1,sims=2", "only once"),
        *(
            (f"mcts:sims={sims}", "sims must be a whole number")
            for sims in ("0", "x", "1.5", "true")
        ),
        ("mcts:seconds=-1", "seconds must be a finite number of 0 or more"),
        ("mcts:c=nan", "c must be a finite number"),
        ("minimax:depth=0", "from 1 to 64"),
        ("minimax:deterministic=maybe", "True or False"),
        ("mlp:weights=12", "no weights file 12"),
        ("x" * 5000, "at most 4096"),
        ("mine.py", "as in mine.py:MyAgent"),
        ("absent.py:Bot", "there is no file"),
        ("absent.module:Bot", "No module named 'absent'"),
        ("mine.py:Bot", "no 'Bot'; it defines Options, Counting"),
        ("mine.py:Mute", "needs a method act"),
        ("mine.py:Broken", r"Broken\(\) raised KeyError: 'model'"),
        ("mine.py:constant", "a class or a function"),
        ("mine.py:two_arguments", "cannot be called with.*'mask'"),
        ("mine.py:Options:colour=1", "use number, text, flag, name"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_specs_say_what_would_work(spec, message):
    with pytest.raises(ValueError, match=message):
        make_agent(spec)


@pytest.mark.parametrize("source", ["def f(:", "raise SystemExit(3)", "import not_installed"])
def test_a_file_that_fails_to_import(source):
    Path("bad.py").write_text(source)
    for _ in range(2):
        with pytest.raises(ValueError, match=r"importing bad\.py raised"):
            make_agent("bad.py:f")


@given(
    st.sampled_from(["mcts", "minimax", "mlp"]), st.text("simcdepthna=,:01.-e \n\0", max_size=14)
)
def test_any_options_give_an_agent_or_one_line_of_refusal(name, options):
    try:
        outcome = make_agent(f"{name}:{options}").act.__name__
    except ValueError as error:
        outcome = str(error)
    assert outcome == "act" or (outcome.startswith("agent ") and "\n" not in outcome)


def test_options_after_a_comma_are_told_to_follow_a_colon():
    with pytest.raises(ValueError, match=r"colon.*mine\.py:Agent:name=ppo,rate=1"):
        parse_spec("mine.py:Agent,name=ppo,rate=1")
