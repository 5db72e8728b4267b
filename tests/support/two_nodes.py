"""The part of test_cluster.py that runs inside the network namespace."""

import os
import socket
import subprocess
import sys
from pathlib import Path

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
os.environ |= {"http_proxy": "http://", "no_proxy": "127.0.0.1,localhost"}  # as in ray_cluster.py

from ray.cluster_utils import Cluster

from helpers import arena, wait_until
from jigo.agents.processes.ray_cluster import RemoteExecutor, connected
from jigo.arena.cli import main

assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
PLAY = ["--agents", f"{Path('agent.py').absolute()}:play:name=x", "mcts:sims=20"]
TRAIN = ["train", "value", "--games", "70", "--rounds", "2", "--sims", "4"]
LOOPBACK = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}


def check(*arguments):
    """In this process, which then imports torch and exports a net only once."""
    assert main([*map(str, arguments)]) == 0


cluster = Cluster(initialize_head=True, head_node_args=LOOPBACK | {"include_dashboard": False})
try:
    second = cluster.add_node(**LOOPBACK, num_gpus=1)  # Ray takes the node's word for it
    with connected(cluster.address) as ray:
        for wants_gpu in (True, False):
            given = RemoteExecutor(ray, wants_gpu).submit(lambda: ray.get_gpu_ids()).result()
            assert len(given) == wants_gpu
    check(*TRAIN, "--out", "net-there", "--ray", cluster.address)
    check(*TRAIN, "--game", "nim.py:Nim", "--out", "nim-there", "--ray", cluster.address)
    flags = [*PLAY, "--games", "200", "--out", "there", "--ray", cluster.address]
    with subprocess.Popen([sys.executable, "-m", "arena", *flags]) as run:
        wait_until(lambda: len(list(Path("nodes").iterdir())) == 2 or run.poll() is not None)
        assert run.poll() is None
        cluster.remove_node(second, allow_graceful=False)
    assert run.returncode == 0
finally:
    cluster.shutdown()
assert arena(*PLAY, "--games", 4, "--out", "local", "--ray", "local", "--jobs", 1).returncode == 0
check(*PLAY, "--games", 200, "--out", "here", "--jobs", 1)
check(*TRAIN, "--out", "net-here")
refused = arena(*PLAY, "--ray", "127.0.0.1:1")
assert (refused.returncode, "cannot reach Ray" in refused.stderr) == (2, True)
