"""Agents that are tables in a TOML file, and the specs that they become."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigo.agents import make_agent
from jigo.agents.specs import parse_spec
from jigo.arena.cli import main
from jigo.arena.cli.toml_file import read_flags

AGENT = """
class Bot:
    def __init__(self, **options): self.options = options
    def reset(self, game, seed): pass
    def act(self, state): return state.legal_mask().argmax()

def checks(seen, layers):
    assert layers == [64, 64]
    return seen["action_mask"].argmax()
"""


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("bot.py").write_text(AGENT)


def spec_of(table):
    Path("t.toml").write_text(f"agents = [{{ {table} }}]", encoding="utf-8")
    (flag,) = read_flags(Path("t.toml"))
    return flag.removeprefix("--agents=")


@pytest.mark.slow
def test_a_run_and_its_resumption_get_the_values_as_written(capsys):
    Path("t.toml").write_text(
        '[[agents]]\nspec = "mcts:sims=5"\nname = "old, c=2"\n'
        '[[agents]]\nspec = "bot.py:checks"\nlayers = [64, 64]\n'
    )
    for flags in (["t.toml", "--out", "run", "--games", "1"], ["--resume", "run", "--games", "2"]):
        assert main([*flags, "--jobs", "1", "--json"]) == 0
        standings = json.loads(capsys.readouterr().out)["standings"]
        forfeits = {one["name"]: one["forfeits"] for one in standings}
        assert forfeits == {"old, c=2": 0, "bot.py:checks:layers=[64, 64]": 0}


@pytest.mark.parametrize(
    ("toml", "value"),
    [
        *((f"'{text}'", text) for text in ("007", "none", "true", "", " a ", "a,b=1", "a, b:=1")),
        (r"'C:\nets\é'", r"C:\nets\é"),
        ("[1, 'a,b=1', [2.0, true]]", [1, "a,b=1", [2.0, True]]),
        ("{ pi = [64], act = 'relu' }", {"pi": [64], "act": "relu"}),
        ("[]", []),
        ("1.0", 1.0),
        ("-inf", float("-inf")),
        ("false", False),
        ("2024-01-31", "2024-01-31"),
    ],
)
def test_values_keep_their_types(toml, value):
    agent = make_agent(spec_of(f"spec = 'bot.py:Bot:a=1', x = {toml}, z = 2"))
    assert repr(agent.options) == repr({"a": 1, "x": value, "z": 2})


@given(st.text('ab1,:= ."[]\\\n', max_size=10))
def test_any_text_arrives_whole(text):
    spec = spec_of(f"spec = 'bot.py:Bot', x = {json.dumps(text)}, name = {json.dumps(text + 'n')}")
    assert (make_agent(spec).options, parse_spec(spec).label) == ({"x": text}, text + "n")


@pytest.mark.parametrize(
    ("table", "spec"),
    [
        ("spec = 'mcts', sims = 50, name = 'quick mcts'", "mcts:sims=50,name=quick mcts"),
        ("spec = 'mcts:c=1', sims = '50', reuse = false", "mcts:c=1,sims=50,reuse=False"),
        ("spec = 'gtp', cmd = 'go -o a=1,b=2'", "gtp:cmd=go -o a=1,b=2"),
        ("spec = 'bot.py:Bot', x = 'a, b', name = '1'", "bot.py:Bot:x=a, b,name=1"),
        ("spec = 'lr=0.1/bot.py:Bot', x = 0.5", "lr=0.1/bot.py:Bot:x=0.5"),
    ],
)
def test_plain_values_give_the_plain_spec_on_which_labels_and_seeds_rest(table, spec):
    assert spec_of(table) == spec


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("spec = 'mcts', 'sims=1,c' = 2", "cannot be called 'sims=1,c'"),
        ("spec = 'mcts:sims=1', sims = 2", "only once"),
        ("spec = 'mcts', name = ''", "a name is text"),
        ("spec = 'mcts', name = ['a']", "a name is text"),
    ],
)
def test_bad_tables_are_refused(table, message):
    with pytest.raises(ValueError, match=rf"t\.toml: .*{message}"):
        spec_of(table)
