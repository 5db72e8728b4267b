"""The part of test_cluster.py that starts a local cluster inside the network namespace."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from helpers import wait_until
from jigo.arena.tournament import Interrupted, run_tournament

AGENT = """
import os, time
def play(seen):
    with open({report!r} + ".part", "w") as file:
        print(os.getcwd(), os.environ["http_proxy"], sep="\\n", file=file)
    os.rename(file.name, {report!r})
    time.sleep(600)
"""


def unrouted_attempts():
    """How often any process in the namespace has asked for an address beyond it."""
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


def interrupt_the_first_move():
    wait_until(report.exists)
    seen["node"] = sys.modules["ray"].nodes()[0]["NodeManagerAddress"]
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
# Ray looks for a LAN address only on a machine that has one.
subprocess.run(["ip", "address", "add", "192.0.2.7/32", "dev", "lo"], check=True)
os.environ["TMPDIR"] = tempfile.mkdtemp("t" * 100, dir=Path.cwd())
del os.environ["RAY_TMPDIR"]
os.environ["http_proxy"] = ""
tempfile.tempdir = None
signal.signal(signal.SIGINT, signal.default_int_handler)

report, seen = Path("report").absolute(), {}
Path("agent.py").write_text(AGENT.format(report=str(report)))
threading.Thread(target=interrupt_the_first_move, daemon=True).start()
with contextlib.suppress(Interrupted):
    run_tournament(agents=["agent.py:play", "random"], jobs=1, ray="local")
folder, seen["proxy"] = report.read_text().splitlines()
copies = folder.removesuffix(str(Path.cwd()))
left = [copies] if Path(copies).exists() else []
print(json.dumps(seen | {"unrouted": unrouted_attempts(), "left": left}))
