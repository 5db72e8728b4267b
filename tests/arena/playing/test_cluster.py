"""Real Ray clusters, each in a network namespace with no route out."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from helpers import ROOT, python, saved_games
from jigo.agents.specs import arguments_for, parse_spec, with_options
from jigo.agents.training.run_folder import load_checkpoint
from jigo.arena.playing.bundle import Bundle

pytestmark = pytest.mark.slow

# By default Ray's workers give way to every other process, and starve on a busy machine.
RAY_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_worker_niceness": "0"}
AGENT = """
import os, random, time
bias = int(open("weights.txt").read())
def play(seen):
    import late
    if node := os.environ.get("RAY_RAYLET_PID"):
        assert {home!r} not in (os.getcwd(), os.path.dirname(__file__)), "these should be copies"
        open(os.path.join({home!r}, "nodes", node), "w").close()
        time.sleep(0.01)
    legal = seen["action_mask"].nonzero()[0]
    return legal[(random.randrange(9) + bias + late.BIAS) % len(legal)]
"""
GAME_WITH_A_CACHED_HELPER = """
import dataclasses, functools, numpy as np
from jigo.envs import Rules, Shapes
@functools.cache
def most(): return 3
@dataclasses.dataclass(frozen=True)
class Nim(Rules):
    compiled = False
    def shapes(self): return Shapes(3, (1,), np.dtype([("taken", np.int8), ("turn", np.int8)]))
    def to_play(self, p): return p["turn"]
    def write_mask(self, p, mask): mask[: most()] = True
    def play(self, p, action): p["taken"] += action + 1; p["turn"] = 1 - p["turn"]
    def is_over(self, p): return p["taken"] >= 9
    def margin(self, p): return 1 if p["turn"] else -1
    def write_observation(self, p, player, seen): seen[0] = p["taken"]
"""


def run_without_a_network(script, *launcher):
    if not (shutil.which("ip") and shutil.which("unshare")) or subprocess.call(
        ["unshare", "-rn", "true"]
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs iproute2 and network namespaces"
        )
    namespace = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    with tempfile.TemporaryDirectory() as sockets:  # Ray needs a short path
        done = subprocess.run(
            [*namespace, *launcher, sys.executable, ROOT / "tests/support" / script],
            env=os.environ | RAY_SETTINGS | {"RAY_TMPDIR": sockets},
            capture_output=True,
            text=True,
            timeout=400,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_a_local_cluster_stays_on_loopback_and_cleans_up_even_under_uv_run():
    # Ray knows `uv run` by an ancestor's command line. This one cannot start a worker.
    Path("uv").symlink_to(shutil.which("sh"))
    Path("run").write_text('"$@"; exit $?')
    seen = json.loads(run_without_a_network("local_ray.py", "./uv", "run"))
    assert seen == {"node": "127.0.0.1", "proxy": "", "unrouted": 0, "left": []}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Ray stays on loopback anyway")
def test_a_local_cluster_is_refused_if_ray_was_imported_for_the_network():
    code = """
import ray
from jigo.agents.processes.ray_cluster import connected
ray.init = None
connected("local").__enter__()
"""
    done = python("-c", code, UV_RUN_RECURSION_DEPTH="1")
    assert "would upload this folder and listen to the whole network: set RAY_" in done.stderr


@pytest.mark.parametrize("folder", ["plain", "lr=0.1, seed 2", "12:30"])
def test_the_paths_in_specs_name_the_copies_on_a_node(folder, monkeypatch):
    home, node = Path("home", folder).absolute(), Path("node").absolute()
    monkeypatch.setenv("HOME", str(home))
    names = ["bot.py", "run/net.onnx", "run/net.onnx.data", "a b.cfg"]
    (home / "run").mkdir(parents=True)
    for name in names:
        (home / name).write_text(name)
    bundle, copies = Bundle.of([str(home / name) for name in names], Path.cwd()), f"{node}{home}"
    bundle.unpack(str(node))
    assert [Path(copies, name).read_text() for name in names] == names

    def moved(spec, **options):
        return parse_spec(bundle.relocated(with_options(spec, options), str(node)))

    user = moved(f"{home}/bot.py:Bot", a="~/a b.cfg", b=["~/run", 1], logs=str(home), c="bot.py")
    assert user.source == f"{copies}/bot.py"
    assert arguments_for(lambda **_: None, user.options, {}) == {
        "a": f"{copies}/a b.cfg",
        "b": [f"{copies}/run", 1],
        "logs": str(home),
        "c": "bot.py",
    }
    assert moved("mcts-value", net="~/bot.py:Net").options == {"net": f"{copies}/bot.py:Net"}
    command = moved("gtp", cmd=f"/bin/go -c '{home}/a b.cfg' --net=~/run {{seed}}").options["cmd"]
    words = ["/bin/go", "-c", f"{copies}/a b.cfg", f"--net={copies}/run", "{seed}"]
    assert shlex.split(command) == words


def test_a_cluster_plays_the_same_games_even_when_it_loses_a_node():
    Path("nodes").mkdir()
    Path("agent.py").write_text(AGENT.format(home=str(Path.cwd())))
    Path("late.py").write_text("BIAS = 2")
    Path("weights.txt").write_text("1")
    Path("nim.py").write_text(GAME_WITH_A_CACHED_HELPER)
    run_without_a_network("two_nodes.py")
    assert len(list(Path("nodes").iterdir())) == 3  # two, and then the one that --ray local starts
    assert not any(game["forfeit"] for game in saved_games("here"))
    assert saved_games("there") == saved_games("here")
    assert [game in saved_games("here") for game in saved_games("local")] == [True] * 4
    here, there = (load_checkpoint(Path(name))[0] for name in ("net-here", "net-there"))
    assert here["steps"] > 0
    assert load_checkpoint(Path("nim-there"))[0]["steps"] > 0
    assert all(np.array_equal(here[name], there[name]) for name in here)
