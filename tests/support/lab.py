"""A researcher's folder with a game and an agent, and the kinds of edit that it may get.

The game and the agent each compute a number in every way that an edit can reach. The game's decides
who wins, and the agent's which move it makes.
"""

import shutil
from pathlib import Path

NUMBER = '''
import functools
from collections import namedtuple
from pathlib import Path

import numba
import helper

CONSTANT = 0
Points = namedtuple("Points", "first second")
POINTS = Points(0, 1)
TABLE = {"rows": [0]}
DATA = int(Path(__file__).with_name("data.txt").read_text())


@functools.cache
def decorated():
    return 0  # decorated


@numba.njit
def compiled():
    return 0  # compiled


def late():
    import tardy

    return tardy.weight()


def number(is_late):
    """Whether the sum is odd."""
    total = CONSTANT + helper.flag() + DATA + POINTS.first + TABLE["rows"][0] + decorated()
    return (total + compiled.py_func() + (late() if is_late else 0)) % 2
'''
RACE = """
from dataclasses import dataclass
from jigo.envs import Rules, Shapes


@dataclass(frozen=True)
class Race(Rules):
    compiled = False

    def shapes(self):
        return Shapes(2, (2,), [("count", "i1"), ("turn", "i1")])

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        mask[:] = True

    def play(self, position, action):
        position.count += action + 1
        position.turn = 1 - position.turn

    def is_over(self, position):
        return position.count >= 7

    def margin(self, position):
        return 1 if position.turn != number(position.count > 0) else -1

    def write_observation(self, position, player, observation):
        observation[0], observation[1] = position.count, player
"""
WALKER = """

class Walker:
    def reset(self, game, seed):
        pass

    def act(self, state):
        return int(state.legal_mask().nonzero()[0][-number(len(state.moves) > 1)])
"""
NEIGHBOURS = {
    "helper.py": "import flags\n\ndef flag():\n    return flags.FLAG\n",
    "flags.py": "FLAG = 0\n",
    "tardy.py": (
        "import functools\nfrom pathlib import Path\n\n@functools.cache\ndef weight():\n"
        "    return int(Path(__file__).with_name('weights.txt').read_text())\n"
    ),
    "data.txt": "0",
    "weights.txt": "0",
}
# By name: the file, and the text in it before and after. Each keeps the file's size.
CHANGES = {
    "a constant": ("main.py", "CONSTANT = 0", "CONSTANT = 1"),
    "a helper two imports away": ("flags.py", "0", "1"),
    "a data file": ("data.txt", "0", "1"),
    "a decorated helper": ("main.py", "0  # decorated", "1  # decorated"),
    "a compiled helper": ("main.py", "0  # compiled", "1  # compiled"),
    "a named tuple": ("main.py", "Points(0, 1)", "Points(1, 0)"),
    "a dictionary": ("main.py", '"rows": [0]', '"rows": [1]'),
    "weights read late": ("weights.txt", "0", "1"),
}
HARMLESS = {
    "a comment": ("main.py", "CONSTANT = 0", "# Nought.\nCONSTANT = 0  # as it was"),
    "a docstring": ("main.py", "Whether the sum is odd.", "Its parity."),
    "a reformatting": ("helper.py", "    return flags.FLAG", "\treturn (\n  flags . FLAG\n)"),
    "a move": None,
}
EDITS = CHANGES | HARMLESS


def write_lab(folder="."):
    """Their neighbours have the same names."""
    for name, code in {"game": RACE, "agent": WALKER}.items():
        (home := Path(folder, name)).mkdir(parents=True)
        for file, text in (NEIGHBOURS | {"main.py": NUMBER + code}).items():
            (home / file).write_text(text)


def edit(folder, name):
    """Returns the spec of the game or the agent in that folder afterwards."""
    suffix = "main.py:Race" if folder == "game" else "main.py:Walker"
    if EDITS[name] is None:
        Path("elsewhere").mkdir(exist_ok=True)
        return f"{shutil.move(folder, 'elsewhere')}/{suffix}"
    file, before, after = EDITS[name]
    text = (path := Path(folder, file)).read_text()
    assert before in text
    path.write_text(text.replace(before, after))
    return f"{folder}/{suffix}"
