"""Each kind of edit, against each thing that must notice it or must not."""

import json
import shutil
import sys
from contextlib import chdir, nullcontext
from pathlib import Path

import pytest

from helpers import Nim, python, saved_games
from jigo.agents import make_agent
from jigo.arena.cli import main
from jigo.arena.evaluation import evaluate, load_scale, rate
from jigo.arena.runs.games import make_game
from jigo.arena.runs.live_objects import hash_state
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay
from jigo.envs.identity import identify
from lab import CHANGES, EDITS, HARMLESS, RACE, edit, write_lab

GAME, AGENT = "game/main.py:Race", "agent/main.py:Walker"
FIELD = [f"{AGENT}:name=walker", "random", "mcts:sims=3"]
each_edit = pytest.mark.parametrize("name", EDITS)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("played")):
        write_lab()
        run_tournament(GAME, FIELD, games=20, openings=1, jobs=1, out="run", progress=False)
    return folder


@pytest.fixture
def lab(played, scratch_folder):
    """A copy. Nothing is left where the run began, so it has moved as a whole."""
    shutil.copytree(played, ".", dirs_exist_ok=True)
    history = Path("run/history.jsonl")
    history.write_text(history.read_text().replace(str(played), "/gone"))


def refused_if_changed(name, match):
    return pytest.raises(ValueError, match=match) if name in CHANGES else nullcontext()


@each_edit
def test_an_edit_takes_effect_in_the_same_process(name):
    def answers(game, agent):
        winner = replay(make_game(game), [1, 1, 1, 1]).outcome.winner
        return winner, make_agent(agent).act(replay(TicTacToe(), [4, 5]))

    write_lab()
    assert answers(GAME, AGENT) == (1, 0)
    game = edit("game", name)
    assert answers(game, AGENT) == (int(name in HARMLESS), 0)
    assert answers(game, edit("agent", name))[1] == (8 if name in CHANGES else 0)


@pytest.mark.parametrize("name", CHANGES)
def test_a_run_refuses_a_changed_game(lab, name):
    with pytest.raises(ValueError, match="the game's rules have changed"):
        run_tournament(edit("game", name), resume="run", games=22, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_a_run_refuses_a_changed_agent(lab, name):
    edit("agent", name)
    with pytest.raises(ValueError, match=f"'walker' has changed: agent/{CHANGES[name][0]} differs"):
        run_tournament(resume="run", games=22, jobs=1)


@pytest.mark.slow
def test_a_run_goes_on_after_every_harmless_edit_and_still_knows_its_files(lab):
    for name in HARMLESS:
        game, agent = edit("game", name), edit("agent", name)
    run_tournament(game, [f"{agent}:name=walker"], resume="run", games=22, jobs=1)
    assert len(saved_games("run")) == 66
    hashes = json.loads(Path("run/settings.json").read_text())["agents"][0]["hashes"]
    assert {*hashes} == {str(path) for path in Path("elsewhere/agent").glob("*.*")}


@each_edit
def test_a_scale_notices_its_game(lab, name):
    with refused_if_changed(name, "this game has other rules"):
        assert rate(edit("game", name), "random", games=20, scale="run").games == 20


@pytest.mark.parametrize("name", [name for name in EDITS if name != "a move"])
def test_a_scale_notices_its_rungs_even_once_it_is_loaded(lab, name):
    scale = load_scale("run")
    edit("agent", name)
    for source in (scale, "run"):
        with refused_if_changed(name, "has changed, or is not here"):
            assert rate(GAME, "random", games=20, scale=source).games == 20


def test_a_scale_serves_from_a_folder_whose_own_files_have_its_rungs_names(lab, capsys):
    expected = rate(GAME, "mcts:sims=2", games=40, scale="run")
    write_lab("other")
    with chdir("other"):
        edit("agent", "a constant")
        found = rate(GAME, "mcts:sims=2", games=40, scale="../run")
        shutil.rmtree("game")
        assert main(["rate", "mcts:sims=2", "--games", "40", "--scale", "../run", "--json"]) == 0
    assert found.elo == expected.elo == json.loads(capsys.readouterr().out)[0]["elo"]
    assert f"{AGENT}:name=walker" in [pair.b for pair in found.pairs]


@pytest.mark.slow
@each_edit
def test_a_training_run_and_its_net_notice_their_game(trained, name):
    from jigo.agents.training import train

    shutil.copytree(trained, ".", dirs_exist_ok=True)
    game = make_game(edit("game", name))
    with refused_if_changed(name, "rules"):
        assert evaluate(game, "gumbel:sims=2,net=training", games=2).games == 2
    with refused_if_changed(name, "cannot resume"):
        train(game, resume="training", rounds=1, jobs=1, progress=False)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    from jigo.agents.training import train

    with chdir(folder := tmp_path_factory.mktemp("trained")):
        write_lab()
        sizes = {"games": 2, "simulations": 2, "blocks": 1, "channels": 4}
        train(make_game(GAME), out="training", rounds=1, jobs=1, progress=False, **sizes)
    return folder


@pytest.mark.parametrize("name", [name for name in EDITS if name != "weights read late"])
def test_a_live_agent_is_all_that_is_sent_of_it(name):
    write_lab()
    before = hash_state(make_agent(AGENT))
    assert before
    assert (hash_state(make_agent(edit("agent", name))) != before) == (name in CHANGES)


SCRIPT = """
import dataclasses, enum, numpy as np, torch
from jigo.agents import make_agent
from jigo.arena.runs.live_objects import hash_state

class Side(enum.Enum):
    LEFT = 0

@dataclasses.dataclass
class Mine:
    '''Mine.'''
    rate: float = 0.5

    def __post_init__(self):
        torch.manual_seed(0)
        self.net, self.table, self.side = torch.nn.Linear(2, 2), np.array([7, 8]), Side.LEFT
        self.inner, self.names = make_agent("mcts:sims=5"), {"a", "b", "c", Side.LEFT}

    @property
    def bias(self):
        return 9

    def act(self, state):
        return self.bias
"""


@pytest.mark.slow
def test_a_scripts_agent_is_its_state_in_every_process():
    changes = ["", "seed(0)/seed(1)", "7, 8/7, 9", "0.5/0.6", "= 0\n/= 1\n", "=5/=6", "n 9/n 8"]
    program = f"""
for change in {changes}:
    exec({SCRIPT!r}.replace(*(change or "/").split("/")))
    print(*hash_state(Mine()).values())
"""
    first = python("-c", program, PYTHONHASHSEED="1").stdout.split()
    moved = program.replace("class Side", "# Lower.\\n\\nclass Side").replace("Mine.", "Ours.")
    assert python("-c", moved, PYTHONHASHSEED="2").stdout.split() == first
    assert len({*first}) == len(changes)


@pytest.mark.slow
def test_an_installed_agent_is_its_files_too(monkeypatch):
    (package := Path("dist-packages/theirs")).mkdir(parents=True)
    code = "class Agent:\n    def act(self, state):\n        return state.legal_mask().argmax()\n"
    (package / "__init__.py").write_text(code)
    monkeypatch.syspath_prepend(package.parent)
    agents = {"live": __import__("theirs").Agent(), "named": "theirs:Agent"}
    run_tournament(agents=agents, games=2, jobs=1, out="run")
    for agent in json.loads(Path("run/settings.json").read_text())["agents"]:
        assert str(package / "__init__.py") in agent["hashes"]
    agents["live"].temperature = 1
    with pytest.raises(ValueError, match="'live' has changed: its code or its state differs"):
        run_tournament(agents=agents, resume="run", jobs=1)


@pytest.mark.slow
def test_other_observations_matter_only_to_an_agent_that_reads_them(lab):
    Path("reader.py").write_text("def play(seen):\n    return int(seen['observation'][0]) % 2\n")
    run_tournament(GAME, ["reader.py:play", "random"], games=4, jobs=1, out="reading")
    game = Path("game/main.py")
    game.write_text(
        game.read_text().replace("= position.count, player", "= 1 + position.count, player")
    )
    assert rate(GAME, "random", games=20, scale="run").games == 20
    with pytest.raises(ValueError, match="the game's observations have changed"):
        run_tournament(resume="reading", games=6, jobs=1)


def test_a_stored_game_shows_a_rule_that_random_games_never_meet(lab):
    from jigo.arena.runs.folder import RunFolder
    from jigo.arena.runs.games import change_of_rules, describe_game

    records = list(RunFolder(Path("run")).games.read())
    game = make_game(GAME)
    found = describe_game(game)
    assert change_of_rules(found, found, game, records) is None
    records[-1].winner = 1 - records[-1].winner
    assert "its winner and margin were" in change_of_rules(found, found, game, records)


@pytest.mark.slow
def test_a_run_stops_when_weights_change_under_an_agent():
    Path("weights.txt").write_text("0")
    Path("reader.py").write_text(
        "def play(seen):\n"
        "    open('log.txt', 'a').write(open('weights.txt').read()); open('log.txt').read()\n"
        "    return seen['action_mask'].argmax()\n"
    )
    Path("trainer.py").write_text(
        "import os\n"
        "def play(seen):\n"
        "    if os.path.getsize('run/games.jsonl'):\n"
        "        open('weights.txt', 'w').write('1')\n"
        "    return seen['action_mask'].argmax()\n"
    )
    with pytest.raises(RuntimeError, match=r"weights\.txt has changed while 'reader\.py:play' was"):
        run_tournament(agents=["reader.py:play", "trainer.py:play"], games=400, jobs=1, out="run")


@pytest.mark.slow
def test_a_live_game_whose_file_has_been_edited_since_is_not_played_by_the_new_rules(monkeypatch):
    (file := Path("stale.py")).write_text(f"def number(_):\n    return 0\n{RACE}")
    game = __import__("stale").Race()
    monkeypatch.setitem(sys.modules, "stale", sys.modules.pop("stale"))  # gone after the test
    file.write_text(file.read_text().replace("return 0", "return 0 + 1"))
    with pytest.raises(ValueError, match="in a new process the game plays otherwise"):
        run_tournament(game, ["random", "random"], games=2, jobs=1)


def test_stored_hashes_of_a_game_never_change():
    found = [part[:8] for game in (TicTacToe(), Go(5), Nim(9)) for part in identify(game)]
    assert found == ["71919da3", "268c4cc8", "f2987cd0", "d487030e", "4300355a", "a99079be"]
