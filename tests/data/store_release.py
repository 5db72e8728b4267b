"""Store what a release writes, for tests/test_releases.py.

Install the release, and run this in an empty folder with the path of that release's checkout.
"""

import json
import pickle
import re
import shutil
import sys
from pathlib import Path

from jigo.agents import load_net, make_agent
from jigo.arena.cli import main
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
}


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
    for folder in Path("whole").iterdir():
        shutil.move(folder / "games.jsonl", f"runs/{folder.name}.jsonl")
    shutil.rmtree("whole")


def store_weights():
    command("train mlp --steps 20 --out mlp.safetensors")
    command("train tiny5 --games 4 --steps 4 --out tiny5.onnx")
    command("train value --blocks 1 --channels 4 --games 4 --rounds 2 --out training")
    Path("training/progress.png").unlink()
    marks, stones = replay(TicTacToe(), [4, 0]), replay(Go(5), [12, 7])
    answers = {
        "mlp": make_agent("mlp:weights=mlp.safetensors").scores(marks).tolist(),
        "tiny5.onnx": load_net("tiny5.onnx").value(stones),
        "training": load_net("training").value(marks),
    }
    Path("answers.json").write_text(json.dumps(answers))


def store_pickles():
    handicap = Go(5, 0.5, "simple", None).new_state()
    handicap.set_up(black=[6, 18], to_play=1)
    handicap.play(12)
    states = [
        handicap,
        replay(Go(4, ko="situational"), [1, 2, 4, 7, 9, 10, 15, 5, 6]),
        replay(Go(3), [4, 9, 9]),
        replay(TicTacToe(), [4, 0]),
        replay(TicTacToe(), [0, 3, 1, 4, 2]),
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


if __name__ == "__main__":
    release = Path(sys.argv[1])
    Path("wrapper.py").write_text(WRAPPER)
    shutil.copy(release / "examples/connect_four.py", ".")
    store_programs(release)
    store_pickles()
    store_runs()
    store_weights()
    for lock in Path().rglob(".lock"):
        lock.unlink()
