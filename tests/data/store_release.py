"""Store what a release writes, for tests/test_releases.py.

Install the release, and run this in an empty folder with the path of that release's checkout.
Runs record the folder that they began in, so give it a neutral name, such as /tmp/lab.
"""

import doctest
import json
import pickle
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

from jigo.agents import load_net, make_agent
from jigo.agents.training import train
from jigo.arena.cli import main
from jigo.arena.evaluation import load_scale, rate
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

WRAPPER = """from jigo.agents import make_agent


class Wrapper:
    def __init__(self):
        self.inner = make_agent("mcts-value:sims=8")

    def reset(self, game, seed):
        self.inner.reset(game, seed)

    def act(self, state):
        return self.inner.act(state)
"""
RUNS = {
    "tictactoe": "--agents mlp mcts-value:sims=8 minimax mcts:sims=20",
    "go": "--game go --size 7 --max-moves 16 --agents mcts-value:sims=24 rave:sims=30 level2",
    "named-net": "--game go --size 7 --max-moves 16 --agents mcts-value:sims=8,net=go random",
    "own-agent": "--game go --size 7 --max-moves 16 --agents wrapper.py:Wrapper level1",
    "own-game": "--game connect_four.py:ConnectFour --agents mcts:sims=10 random --openings 2",
    "helped-agent": "--agents bot/agent.py:Keen bot/agent.py:Keen:boost=bot/boost.txt random",
    "game-with-options": "--game nim.py:Nim:heap=10 --agents bot/agent.py:Keen mcts:sims=8",
}
TRAINING = {
    "training": "--blocks 1 --channels 4",
    "training-go": "--game go --size 5 --blocks 1 --channels 4 --sims 4 --warm-up 1",
    "training-own-game": "--game nim.py:Nim --blocks 1 --channels 4",
    "training-own-board": "--game connect_four.py:ConnectFour --blocks 1 --channels 4",
    "training-own-net": "--game nim.py:Nim --net small_net.py:Net:width=6 --observation flat",
}
RUNGS = "random bot/agent.py:Keen:boost=bot/boost.txt mcts:sims=6 minimax:epsilon=0.4"


def command(text):
    assert main(text.split()) == 0


def store_runs():
    """Each has two games a pair, and beside it lie the four that an unbroken run plays."""
    for name, flags in RUNS.items():
        for games, folder in ((2, "runs"), (4, "whole")):
            command(f"{flags} --games {games} --seed 5 --jobs 1 --out {folder}/{name}")
    for games, folder in ((2, "runs"), (4, "whole")):
        agents = {"net": make_agent("mcts-value:sims=8"), "search": make_agent("mcts:sims=8")}
        run_tournament(Go(7, max_moves=16), agents, games=games, jobs=1, out=f"{folder}/objects")
        for kind in ("compiled", "plain"):
            arguments = [kind, str(games), "out", f"{folder}/script-{kind}"]
            subprocess.run([sys.executable, "script.py", *arguments], check=True)
    for folder in Path("whole").iterdir():
        shutil.move(folder / "games.jsonl", f"runs/{folder.name}.jsonl")
    shutil.rmtree("whole")


def store_scale():
    from nim import Nim

    command(f"--game nim.py:Nim --agents {RUNGS} --games 12 --seed 5 --jobs 1 --out scale")
    scale, rating = load_scale("scale"), rate(Nim(), "mcts:sims=10", scale="scale", games=40)
    facts = {"rungs": scale.rungs, "covariance": scale.covariance.tolist(), "rating": rating.row()}
    Path("scale.json").write_text(json.dumps(facts, indent=1))


def store_weights():
    from nim import Nim
    from small_net import Net

    command("train mlp --steps 20 --out mlp.safetensors")
    command("train tiny5 --games 4 --steps 4 --out tiny5.onnx")
    for name, flags in TRAINING.items():
        command(f"train value {flags} --games 4 --rounds 2 --jobs 1 --out {name}")
    train(Nim(), Net(), "flat", "training-objects", rounds=2, games=4, jobs=1)
    for folder in Path().glob("training*"):
        (folder / "progress.png").unlink()
        shutil.rmtree(folder / "tensorboard")  # its files are named after the machine
    marks, stones = replay(TicTacToe(), [4, 0]), replay(Go(5), [12, 7])
    answers = {
        "mlp": make_agent("mlp:weights=mlp.safetensors").scores(marks).tolist(),
        "tiny5.onnx": load_net("tiny5.onnx").value(stones),
        "training": load_net("training").value(marks),
        "training-go": load_net("training-go", "float32").value(stones),
    }
    for name in ("training-own-game", "training-own-net", "training-objects"):
        answers[name] = load_net(name).value(replay(Nim(), [1, 0]))
    Path("answers.json").write_text(json.dumps(answers))


def store_pickles():
    from nim import Nim

    handicap = Go(5, 0.5, "simple", None).new_state()
    handicap.set_up(black=[6, 18], to_play=1)
    handicap.play(12)
    states = [
        handicap,
        replay(Go(4, ko="situational"), [1, 2, 4, 7, 9, 10, 15, 5, 6]),
        replay(Go(3), [4, 9, 9]),
        replay(TicTacToe(), [4, 0]),
        replay(TicTacToe(), [0, 3, 1, 4, 2]),
        replay(Nim(), [1, 0]),
        replay(Nim(), [2, 2, 2, 0]),
    ]
    facts = [
        [repr(one.game), repr(one.outcome), one.legal_mask().tolist(), one.observe(0).tolist()]
        for one in states
    ]
    Path("states.pickle").write_bytes(pickle.dumps(([one.game for one in states], states, facts)))


def store_programs(checkout):
    pages = [checkout / "README.md", *sorted((checkout / "docs").glob("*.md"))]
    block = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
    programs = {
        f"{page.name}-{number}": code
        for page in pages
        for number, code in enumerate(block.findall(page.read_text()), 1)
    }
    Path("programs.json").write_text(json.dumps(programs, indent=1))
    saved = re.compile(r'^```python title="(\S+)"\n(.*?)^```', re.DOTALL | re.MULTILINE)
    for page in pages:
        for name, code in saved.findall(page.read_text()):
            Path(name).write_text(code)
    shutil.copytree(checkout / "examples", "examples")


def store_reference(checkout):
    """Each listed name, with the examples in its docstring."""
    pages = "".join(page.read_text() for page in sorted(checkout.glob("docs/reference/*.md")))
    examples = {}
    for path in re.findall(r"^::: (\S+)$", pages, re.MULTILINE):
        thing = pkgutil.resolve_name(path)
        found = doctest.DocTestParser().get_examples(thing.__doc__ if callable(thing) else "")
        examples[path] = [[one.source, one.want] for one in found]
    Path("reference.json").write_text(json.dumps(examples, indent=1))


if __name__ == "__main__":
    release = Path(sys.argv[1])
    Path("wrapper.py").write_text(WRAPPER)
    shutil.copy(release / "examples/connect_four.py", ".")
    shutil.copytree(Path(__file__).with_name("user_files"), ".", dirs_exist_ok=True)
    sys.path.insert(0, ".")
    store_programs(release)
    store_reference(release)
    store_pickles()
    store_runs()
    store_scale()
    store_weights()
    for lock in Path().rglob(".lock"):
        lock.unlink()
    for cache in list(Path().rglob("__pycache__")):
        shutil.rmtree(cache)
