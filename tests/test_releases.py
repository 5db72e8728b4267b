"""What a release stored opens whole, and its docs' programs run. See data/store_release.py."""

import doctest
import importlib
import json
import pickle
import pkgutil
import re
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest

from helpers import ROOT, python, saved_games
from jigo.agents import load_net, make_agent
from jigo.agents.training import run_folder, train
from jigo.arena.cli import main
from jigo.arena.evaluation import load_scale, rate
from jigo.arena.tournament import read_results, run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

DATA = ROOT / "tests/data"
RELEASES = FIRST, SECOND = "ced97f0", "bfe7fa5"
DOCS = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
REFERENCE = json.loads((DATA / SECOND / "reference.json").read_text())
EXAMPLES = {  # each with the arguments that cut it down to seconds
    "connect_four.py": "",
    "my_agents.py": "",
    "alphazero.py": "1 4",
    "maskable_ppo.py": "1024",
    "ppo.py": "--minutes 0.01 --games 4",
    "two_methods.py": "--checkpoints 1 --updates 1 --games 20",
    "tiny5.py": "",
}
each_release = pytest.mark.parametrize("release", RELEASES)


@pytest.fixture
def release():
    return SECOND


@pytest.fixture(autouse=True)
def stored(scratch_folder, release):
    shutil.copytree(DATA / release, ".", dirs_exist_ok=True)
    yield
    for name in ("nim", "small_net", "choosing", "domineering"):
        sys.modules.pop(name, None)


def nim():
    return importlib.import_module("nim").Nim()


def assert_it_is_the_unbroken_run(name):
    whole = map(json.loads, Path(f"runs/{name}.jsonl").read_text().splitlines())
    assert saved_games(f"runs/{name}") == sorted(whole, key=lambda record: record["id"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "name"),
    [
        *[(one, run) for one in RELEASES for run in ("tictactoe", "go", "named-net", "own-game")],
        *[(SECOND, run) for run in ("helped-agent", "game-with-options")],
    ],
)
def test_a_run_resumes_with_the_games_that_the_release_plays(name):
    assert read_results(f"runs/{name}").finished
    for games in ("2", "4"):
        assert main(["--resume", f"runs/{name}", "--games", games, "--jobs", "1"]) == 0
    assert_it_is_the_unbroken_run(name)


@pytest.mark.slow
@each_release
def test_a_run_of_live_agents_resumes_only_with_agents_that_make_its_moves(release):
    def resume(spec):
        agents = {"net": make_agent(spec), "search": make_agent("mcts:sims=8")}
        run_tournament(agents=agents, games=4, jobs=1, resume="runs/objects")

    specs = [
        "mcts-value:sims=8,net=go-2",
        "mcts-value:sims=8,net=go-1,precision=float32,cache=0,choice=visits",
    ]
    wrong, right = specs if release == FIRST else specs[::-1]
    with pytest.raises(ValueError, match=r"'net' has changed.* no longer makes move"):
        resume(wrong)
    resume(right)
    assert_it_is_the_unbroken_run("objects")


@pytest.mark.slow
@each_release
def test_an_agent_that_now_gets_another_default_net_is_not_mixed_with_the_old():
    assert read_results("runs/own-agent").finished
    with pytest.raises(ValueError, match="asks Jigo for a net that the run does not list"):
        run_tournament(games=4, jobs=1, resume="runs/own-agent")


def test_a_stored_scale_notices_a_new_legal_move_which_no_stored_game_breaks():
    game = Path("nim.py")
    game.write_text(game.read_text().replace("< self", "<= self").replace("== self", ">= self"))
    with pytest.raises(ValueError, match="other rules"):
        rate("nim.py:Nim", "random", scale="scale", games=20)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["compiled", "plain"])
def test_a_scripts_run_of_its_own_game_and_agents_resumes(kind):
    assert read_results(f"runs/script-{kind}").finished
    done = python("script.py", kind, "4", "resume", f"runs/script-{kind}")
    assert done.returncode == 0, done.stderr
    assert_it_is_the_unbroken_run(f"script-{kind}")


@each_release
def test_a_stored_run_still_refuses_changed_rules(capsys):
    game = Path("connect_four.py")
    game.write_text(game.read_text().replace(">= 4", ">= 3"))
    assert main(["--resume", "runs/own-game", "--games", "4"]) == 2
    assert "the game's rules have changed" in capsys.readouterr().err


@pytest.mark.slow
def test_a_scale_of_ones_own_has_its_rungs_and_gives_the_releases_rating():
    facts, scale = json.loads(Path("scale.json").read_text()), load_scale("scale")
    assert list(scale.rungs.values()) == pytest.approx(list(facts["rungs"].values()))
    assert list(scale.rungs) == list(facts["rungs"])
    assert scale.covariance == pytest.approx(np.array(facts["covariance"]), abs=1e-3)
    rating = rate(nim(), "mcts:sims=10", scale="scale", games=40)
    row = {name: rating.row()[name] for name in facts["rating"]}
    assert row == pytest.approx(facts["rating"], abs=0.01)


@each_release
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


@pytest.mark.parametrize("name", ["go", "own-game", "own-net", "objects"])
def test_the_nets_of_go_and_of_a_users_game_give_the_releases_answers(name):
    state = replay(Go(5), [12, 7]) if name == "go" else replay(nim(), [1, 0])
    answer = json.loads(Path("answers.json").read_text())[f"training-{name}"]
    assert load_net(f"training-{name}", "float32").value(state) == pytest.approx(answer, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "name"),
    [(FIRST, "training"), *[(SECOND, one.name) for one in sorted(DATA.glob(f"{SECOND}/train*"))]],
)
def test_a_training_run_goes_on(name):
    before = run_folder.load_checkpoint(Path(name))[1]
    if name == "training-objects":
        train(nim(), importlib.import_module("small_net").Net(), resume=name, rounds=3, jobs=1)
    else:
        assert main(["train", "value", "--resume", name, "--rounds", "3", "--jobs", "1"]) == 0
    *kept, added = run_folder.load_checkpoint(Path(name))[1]
    assert kept == before
    assert added["steps"] > before[-1]["steps"] > 0


@each_release
def test_pickled_games_and_states_open_and_pickle_under_the_same_names():
    stored = Path("states.pickle").read_bytes()
    games, states, facts = pickle.loads(stored)
    for game, state, fact in zip(games, pickle.loads(pickle.dumps(states)), facts, strict=True):
        arrays = state.legal_mask().tolist(), state.observe(0).tolist()
        assert [repr(game), repr(state.outcome), *arrays] == fact
        assert state.game == game
    named = set(re.findall(rb"jigo[\w.]+", pickle.dumps([*states, Go()], 2)))
    assert named >= {b"jigo.envs.game", b"jigo.envs.go.game", b"jigo.envs.tictactoe"}
    assert [name for name in named if name not in stored] == []


def is_unchanged(code, release):
    """Whether the release's files that `code` names are today's, which other tests run."""
    examples = {
        file: ROOT / "examples" / file.name for file in DATA.glob(f"{release}/examples/*.py")
    }
    return all(
        today.exists() and file.read_text() == today.read_text()
        for file, today in examples.items()
        if re.search(rf"\b{file.stem}\b", code)
    ) and ("domineering" not in code or (DATA / release / "domineering.py").read_text() in DOCS)


def outdated_programs():
    """A program that several releases have is run with the files of the last."""
    found = {
        code: pytest.param(release, code, id=f"{release}-{name}")
        for release in RELEASES
        for name, code in json.loads((DATA / release / "programs.json").read_text()).items()
    }
    return [
        one
        for code, one in found.items()
        if not (code in DOCS and is_unchanged(code, one.values[0]))
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("release", "code"), outdated_programs())
def test_the_programs_in_its_docs_run(code, capsys):
    if not Path("examples").exists():
        shutil.copytree(DATA / SECOND / "examples", "examples")
    exec(code, {"__name__": "example"})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    for expected in re.findall(r"^\s*print\(.*\)  # (.*)$", code, re.MULTILINE):
        assert expected in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_its_example_files_run(name):
    if is_unchanged(name + Path("examples", name).read_text(), SECOND):
        pytest.skip("it is today's")
    done = python(f"examples/{name}", *EXAMPLES[name].split())
    assert done.returncode == 0, done.stderr
    assert "forfeited" not in done.stdout


def has_the_same_examples(path):
    try:
        text = pkgutil.resolve_name(path).__doc__
    except (ImportError, AttributeError):
        return False
    today = [[one.source, one.want] for one in doctest.DocTestParser().get_examples(text or "")]
    return not REFERENCE[path] or today == REFERENCE[path]


@pytest.mark.slow
@pytest.mark.parametrize("path", [path for path in REFERENCE if not has_the_same_examples(path)])
def test_the_examples_in_its_reference_run(path):
    names = {listed.rpartition(".")[2]: pkgutil.resolve_name(listed) for listed in REFERENCE}
    names |= {"np": np, "Path": Path, "gymnasium": gymnasium, "pettingzoo": pettingzoo}
    examples = [doctest.Example(source, want) for source, want in REFERENCE[path]]
    test = doctest.DocTest(examples, names | {"__name__": __name__}, path, None, 0, None)
    assert doctest.DocTestRunner().run(test) == (0, len(examples))
