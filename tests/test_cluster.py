"""A real two-node Ray cluster, in a network namespace that has nothing but loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from helpers import ROOT, saved_games
from jigo.agents.training.run_folder import load_checkpoint

AGENT = """
import os, random, time
bias = int(open("weights.txt").read())
def play(seen):
    import late
    if node := os.environ.get("RAY_RAYLET_PID"):
        assert os.getcwd() != {home!r}, "the files should have travelled"
        open(os.path.join({home!r}, "nodes", node), "w").close()
        time.sleep(0.01)
    legal = seen["action_mask"].nonzero()[0]
    return legal[(random.randrange(9) + bias + late.BIAS) % len(legal)]
"""


def test_a_cluster_plays_the_same_games_even_when_it_loses_a_node():
    if not (shutil.which("ip") and shutil.which("unshare")) or subprocess.call(
        ["unshare", "-rn", "true"]
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs iproute2 and network namespaces"
        )
    Path("nodes").mkdir()
    Path("agent.py").write_text(AGENT.format(home=str(Path.cwd())))
    Path("late.py").write_text("BIAS = 2")
    Path("weights.txt").write_text("1")
    with tempfile.TemporaryDirectory() as sockets:  # Ray needs a short path
        script = 'ip link set lo up && exec "$@"'
        done = subprocess.run(
            [
                "unshare",
                "-rn",
                "sh",
                "-c",
                script,
                "-",
                sys.executable,
                ROOT / "tests/two_nodes.py",
            ],
            env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": sockets},
            capture_output=True,
            text=True,
            timeout=400,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    assert len(list(Path("nodes").iterdir())) == 3  # two, and then the one that --ray local starts
    assert not any(game["forfeit"] for game in saved_games("here"))
    assert saved_games("there") == saved_games("here")
    assert [game in saved_games("here") for game in saved_games("local")] == [True] * 4
    here, there = (load_checkpoint(Path(name))[0] for name in ("net-here", "net-there"))
    assert here["steps"] > 0
    assert all(here[name].equal(there[name]) for name in here)
