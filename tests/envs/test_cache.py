"""The compile cache never serves old code, and keeps to its bound."""

import os
import pickle
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle
import pytest

from helpers import ROOT, python
from jigo.envs.compiling import cache
from jigo.envs.compiling.freezing import Freezer
from jigo.envs.game import replay
from own_games import TakeAway

IMPORTS = """
import collections, enum, functools, math, numba, numpy as np
from numba import extending, experimental, prange, uint64
from random import shuffle
"""
WRAPS = "def wrap(f):\n  return functools.wraps({})(lambda: f() * 5)\nhelper = wrap(lambda: 1)"
SEEN_INTO = [
    "def helper(): return 5",
    "helper = numba.njit(lambda: 5)",
    "helper = extending.register_jitable(lambda: 5)",
    WRAPS.format("f"),
    WRAPS.format("np.sum"),
    "helper = ([1, np.array([5])], 2)",
    "helper = (math.sqrt, np.maximum, np.int8, uint64, prange, shuffle, slice(5))",
    "helper = np.array([(np.arange(2000) == 1000) * 5], 'i8').view([('a', 'i8', 2000)])[0, 0]",
    "helper = collections.namedtuple('Points', 'won')(5)",
    "helper = enum.Enum('Rule', {'A': 1, 'B': 5}).A",
    "class helper(enum.IntEnum):\n  A = 5\n  __repr__ = lambda _: 'A'",
]
OPAQUE = [
    "helper = numba.vectorize(lambda x: x + 5)",
    "@numba.guvectorize('(n)->(n)')\ndef helper(x, out): out[0] = 5",
    "helper = numba.cfunc('i8()')(lambda: 5)",
    "def helper(): ...\nextending.overload(helper)(lambda: lambda: 5)",
    "def helper(): ...\nextending.type_callable(helper)(lambda _: lambda: uint64)",
    "helper = extending.intrinsic(lambda _: 5)",
    "@experimental.jitclass([])\nclass helper:\n  def __init__(self): pass",
    "helper = lambda a: a.five()\n"
    "extending.overload_method(numba.types.Array, 'five')(lambda a: lambda a: 5)",
]


def digest(source, name="__main__"):
    scope = {"__name__": name}
    exec(f"{IMPORTS}{source}\ndef method(): return helper", scope)
    freezer = Freezer(TakeAway())
    freezer.function(scope["method"])
    return freezer.digest


@pytest.mark.parametrize("name", ["__main__", "queue", "numpy", "jigo.mine"])
@pytest.mark.parametrize("source", SEEN_INTO)
def test_code_is_known_by_what_it_says_whatever_its_module_is_called(source, name):
    assert digest(source, name) == digest(source, name) != digest(source.replace("5", "6"), name)
    assert cache.AFRESH not in digest(source, name)


@pytest.mark.parametrize("source", OPAQUE)
def test_what_cannot_be_seen_into_equals_nothing(source):
    first = digest(source)
    assert cache.AFRESH in first
    assert first != digest(source)


@pytest.mark.parametrize("name", ["this", "an_installed_package"])
def test_another_packages_code_is_seen_into(name, monkeypatch):
    module, digests = ModuleType(name), set()
    module.__file__ = f"{name}.py"
    monkeypatch.setitem(sys.modules, name, module)
    for number in (5, 6):
        exec(f"def bonus(): return {number}", vars(module))
        digests.add(digest(f"import {name} as other\ndef helper(): return other.bonus()"))
        digests.add(digest(f"from {name} import bonus as helper"))
    assert len(digests) == 4


GAME = """
import enum, numba
from jigo.envs.contract import admit
from own_games import TakeAway

class Rule(enum.Enum):
    NORMAL, MISERE = 1, 2

@numba.vectorize
def bonus(taken):
    return 5 * taken

class Mine(TakeAway):
    rule = Rule.MISERE

    def margin(self, position):
        return {}

admit(game := Mine(1))
state = game.new_state()
state.play(0)
print(state.outcome.margin)
"""


@pytest.mark.slow
def test_a_vectorized_helper_is_never_written_and_an_enum_is_written_once():
    def run(code):
        done = python("-c", code, PYTHONPATH=str(ROOT / "tests/support"), NUMBA_CACHE_DIR="cache")
        return float(done.stdout), set(Path("cache").rglob("*.*"))

    vectorized = GAME.format("bonus(position.taken)")
    assert [run(vectorized), run(vectorized.replace("5", "-5"))] == [(5, set()), (-5, set())]
    first, second = (run(GAME.format("1 if self.rule == Rule.NORMAL else -1")) for _ in range(2))
    assert first == second
    assert (first[0], {file.suffix for file in first[1]}) == (-1, {".nbc", ".passed"})


def test_the_files_that_have_gone_unused_the_longest_make_room(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 30_000)
    Path("notes.txt").write_bytes(bytes(50_000))
    for age, name in enumerate("abc"):
        cache.store(Path(f"{name}.nbc"), bytes(10_000))
        os.utime(f"{name}.nbc", (age, age))
    cache.mark_as_used(Path("a.nbc"))
    cache.store(Path("d.passed"))
    assert {file.stem for file in Path().iterdir()} == {"notes", "a", "c", "d"}


def test_a_scripts_game_with_a_cached_property_can_be_sent_to_a_worker():
    script = {"__name__": "__main__", "TakeAway": TakeAway}
    exec(
        "import functools\nclass Mine(TakeAway):\n  compiled = False\n"
        "  @functools.cached_property\n  def prize(self): return 3 * self.heap\n"
        "  def margin(self, position): return self.prize",
        script,
    )
    game = pickle.loads(cloudpickle.dumps(script["Mine"](2)))
    assert replay(game, [1]).outcome.margin == vars(game)["prize"] == 6
