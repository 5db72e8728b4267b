"""Imports, the kernel cache and bounds checking, each in a process of its own."""

import os
import shutil
from pathlib import Path

import pytest

from helpers import ROOT, arena, python

pytestmark = pytest.mark.slow

BOUNDS_CHECKED = (
    "states",
    "go_rules",
    "go_playout",
    "mcts",
    "search",
    "levels",
    "batch",
    "batch_search",
)
PROBE = """
from jigo.envs.compiling.kernels import kernel, on_first_compile
from jigo.envs.compiling.rng import new_rng, random_below

@kernel
def draw(rng):
    return random_below(rng, 1000)

with on_first_compile(lambda: print("compiled", end=" ")):
    print(draw(new_rng(0)))
"""


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        (
            "import jigo.envs, jigo.agents, jigo.arena.tournament",
            {"torch", "pygame", "PIL", "ray", "onnxruntime", "matplotlib"},
        ),
        (
            "import importlib, jigo.arena.cli as cli; "
            "[importlib.import_module(f'jigo.arena.cli.{n}').make_parser() for n in cli.COMMANDS]",
            {"numpy", "numba", "rich"},
        ),
    ],
)
def test_heavy_libraries_wait_until_needed(code, heavy):
    modules = set(python("-c", f"{code}; import sys; print(*sys.modules)").stdout.split())
    assert "jigo" in modules
    assert not heavy & modules


@pytest.mark.parametrize("package", ["envs", "agents"])
def test_the_bare_names_say_what_to_import(package):
    assert f"as 'jigo.{package}'" in python("-c", f"import {package}", cwd=ROOT).stderr


def test_only_the_first_run_says_that_it_is_compiling(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [arena("--games", 2, env=environment) for _ in range(2)]
    assert [(run.returncode, run.stderr.count("Compiling")) for run in runs] == [(0, 1), (0, 0)]


@pytest.fixture
def editable_copy():
    shutil.copytree(ROOT / "envs", "jigo/envs")
    Path("jigo/__init__.py").touch()  # or else the installed package would be found first
    Path("jigo/envs/probe.py").write_text(PROBE.replace("from jigo.envs", "from "))
    Path("probe.py").write_text("import jigo.envs.probe")


def test_editing_a_helper_in_another_file_recompiles_its_callers(editable_copy):
    first, second = (python("probe.py", NUMBA_CACHE_DIR="cache").stdout for _ in range(2))
    assert first == f"compiled {second}"
    helper = Path("jigo/envs/compiling/rng.py")
    helper.write_text(helper.read_text().replace("return signed(", "return 5000 + signed("))
    assert python("probe.py", NUMBA_CACHE_DIR="cache").stdout == f"compiled {5000 + int(second)}\n"


def test_an_edit_elsewhere_recompiles_nothing(editable_copy):
    first = python("probe.py", NUMBA_CACHE_DIR="cache").stdout
    with Path("jigo/envs/go/board.py").open("a") as file:
        file.write("# edited")
    assert first == "compiled " + python("probe.py", NUMBA_CACHE_DIR="cache").stdout


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_file_is_compiled_again(kept):
    Path("probe.py").write_text(PROBE)
    first = python("probe.py", NUMBA_CACHE_DIR="cache").stdout
    (file,) = Path("cache").rglob("*.nbc")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert python("probe.py", NUMBA_CACHE_DIR="cache").stdout == first
    assert first == "compiled " + python("probe.py", NUMBA_CACHE_DIR="cache").stdout


def test_kernels_run_when_the_disk_is_full():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    Path("probe.py").write_text(limit + PROBE)
    done = python("-B", "probe.py", NUMBA_CACHE_DIR="cache")
    assert (done.stdout.split()[0], done.stderr, list(Path("cache/jigo").iterdir())) == (
        "compiled",
        "",
        [],
    )


AS_PYTHON = """
from jigo.agents import BatchSearch, make_agent
from jigo.envs import Batch, Go, TicTacToe

for game, specs in ((TicTacToe(), ["mcts"]), (Go(4), ["mcts:sims=6", "rave:sims=6", "level3"])):
    state, batch = game.new_state(), Batch(game, 2)
    for spec in [*specs, "minimax:depth=1", "mcts-value:sims=6,precision=float32"]:
        state.play(make_agent(spec).act(state))
    net = lambda seen: (seen.mean(1), seen[:, : batch.masks.shape[1]])
    batch.step(BatchSearch(batch, net, 4, observation="flat").run().actions)
    print(state, state.observe(0).sum(), batch.observations.nonzero(), batch.masks)
"""


def test_with_the_jit_off_everything_runs_as_python_and_plays_the_same():
    done = python("-c", AS_PYTHON, NUMBA_DISABLE_JIT="1")
    assert (done.stderr, done.stdout) == ("", python("-c", AS_PYTHON).stdout)


def test_kernels_run_where_no_cache_can_be_written():
    Path("probe.py").write_text(PROBE)
    done = python("probe.py", NUMBA_CACHE_DIR="probe.py/not-a-folder")
    assert (done.stdout.split()[0], done.stderr) == ("compiled", "")


@pytest.mark.longest
def test_rules_and_search_stay_within_their_arrays():
    overrun = (
        "from jigo.envs import Go; "
        "state = Go().new_state(); state._history = state._history[:0]; state.play(0)"
    )
    assert "IndexError" in python("-c", overrun, NUMBA_BOUNDSCHECK="1").stderr
    files = [next(ROOT.glob(f"tests/**/test_{name}.py")) for name in BOUNDS_CHECKED]
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}  # most of the time goes on compiling
    options = "-p", "no:cacheprovider", "-k", "not mctx"  # other tests there run the same kernels
    done = python("-m", "pytest", *options, *files, cwd=ROOT, **checked)
    assert done.returncode == 0, done.stdout
