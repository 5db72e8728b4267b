"""What a release stored opens whole, and its docs' programs run. See data/store_release.py."""

import json
import pickle
import re
import shutil
import sys
from pathlib import Path

import pytest

from helpers import ROOT, saved_games
from jigo.agents import load_net, make_agent
from jigo.agents.training import run_folder
from jigo.arena.cli import main
from jigo.arena.tournament import read_results, run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

STORED = ROOT / "tests/data/ced97f0"
PROGRAMS = json.loads((STORED / "programs.json").read_text())
has_its_bytecode = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="hashed on 3.11")


@pytest.fixture(autouse=True)
def stored(scratch_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def assert_it_is_the_unbroken_run(name):
    whole = map(json.loads, Path(f"runs/{name}.jsonl").read_text().splitlines())
    assert saved_games(f"runs/{name}") == sorted(whole, key=lambda record: record["id"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["tictactoe", "go", "named-net", "own-agent", pytest.param("own-game", marks=has_its_bytecode)],
)
def test_a_run_resumes_with_the_games_that_the_release_plays(name):
    assert read_results(f"runs/{name}").finished
    for games in ("2", "4"):
        assert main(["--resume", f"runs/{name}", "--games", games, "--jobs", "1"]) == 0
    assert_it_is_the_unbroken_run(name)


@pytest.mark.slow
def test_a_run_of_live_agents_resumes_with_the_releases_net():
    agents = {"net": make_agent("mcts-value:sims=8"), "search": make_agent("mcts:sims=8")}
    with pytest.warns(UserWarning, match="nothing shows whether"):
        run_tournament(agents=agents, games=4, jobs=1, resume="runs/objects")
    assert_it_is_the_unbroken_run("objects")


@has_its_bytecode
def test_a_stored_run_still_refuses_changed_rules(capsys):
    game = Path("connect_four.py")
    game.write_text(game.read_text().replace(">= 4", ">= 3"))
    assert main(["--resume", "runs/own-game", "--games", "4"]) == 2
    assert "the game's code or options differ" in capsys.readouterr().err


def test_weights_give_the_releases_answers():
    answers, marks = json.loads(Path("answers.json").read_text()), replay(TicTacToe(), [4, 0])
    found = make_agent("mlp:weights=mlp.safetensors").scores(marks)
    assert found == pytest.approx(answers["mlp"], abs=1e-5)
    assert load_net("tiny5.onnx").value(replay(Go(5), [12, 7])) == pytest.approx(
        answers["tiny5.onnx"], abs=1e-5
    )
    assert load_net("training", "float32").value(marks) == pytest.approx(
        answers["training"], abs=1e-5
    )
    assert load_net("training").value(marks) == pytest.approx(answers["training"], abs=0.02)


def test_a_training_run_goes_on():
    before = run_folder.load_checkpoint(Path("training"))[1]
    assert main(["train", "value", "--resume", "training", "--rounds", "3"]) == 0
    *kept, added = run_folder.load_checkpoint(Path("training"))[1]
    assert kept == before
    assert added["steps"] > before[-1]["steps"] > 0


def test_pickled_games_and_states_open_and_pickle_under_the_same_names():
    games, states, facts = pickle.loads(Path("states.pickle").read_bytes())
    for game, state, fact in zip(games, pickle.loads(pickle.dumps(states)), facts, strict=True):
        arrays = state.legal_mask().tolist(), state.observe(0).tolist()
        assert [repr(game), repr(state.outcome), *arrays] == fact
        assert state.game == game
    named = set(re.findall(rb"jigo[\w.]+", pickle.dumps([*states, Go()], 2)))
    assert named == {b"jigo.envs.game", b"jigo.envs.go.game", b"jigo.envs.tictactoe"}


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_programs_in_its_docs_run(name, capsys):
    today = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    if PROGRAMS[name] in today:
        pytest.skip("test_docs.py runs it")
    shutil.copytree(ROOT / "examples", "examples")
    exec(PROGRAMS[name], {"__name__": "example"})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    for expected in re.findall(r"^\s*print\(.*\)  # (.*)$", PROGRAMS[name], re.MULTILINE):
        assert expected in printed
