"""A worker, as seen from outside.

It is a plain child process that exchanges pickles over pipes. `multiprocessing` would either run
the caller's script again in it, or fork a process that has threads.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, cast

from ...agents.processes.children import ProcessGroup, folder_for_sockets
from ..runs.schedule import Fixture
from .containment.agent_process import COMPILING
from .pool_worker import Played, Ready, Retrace
from .referee import Job

# A worker imports from wherever the caller does. Its fork server's socket goes in `tempdir`.
_BOOTSTRAP = (
    "import sys, tempfile; tempfile.tempdir, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from jigo.arena.playing.pool_worker import main; main()"
)
# Defaults that keep games repeatable, and keep each worker to one core.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
GRACE_SECONDS = 3


def own_import_path() -> list[str]:
    """`sys.path`, as it must be written from another folder. Some entries are not paths at all."""
    return [str(Path(entry).absolute() if Path(entry).exists() else entry) for entry in sys.path]


class WorkerLost(RuntimeError):
    """A worker's process ended. No agent that could be to blame runs in it."""


class WorkerProcess:
    """`directory` is where the job's paths start from."""

    def __init__(self, job: Job, directory: Path, import_path: Sequence[str] = ()) -> None:
        scratch = tempfile.mkdtemp(prefix="jigo-", dir=folder_for_sockets())
        self._job, self._group = job, ProcessGroup(scratch)
        self.ready: Ready | None = None
        self._process = self._group.start(
            [sys.executable, "-P", "-c", _BOOTSTRAP, scratch, *(import_path or own_import_path())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=directory,
            env={**_ENVIRONMENT, **os.environ},
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def prepare(self, on_compile: Callable[[], None] = lambda: None) -> Ready:
        """Returns once the agents are built. A `ValueError` refuses one."""
        if self.ready is None:
            reply = self._ask(self._job)
            while reply == COMPILING:
                on_compile()
                reply = self._ask(None)
            self.ready = cast(Ready, reply)
        return self.ready

    def play(self, batch: list[Fixture]) -> Played:
        self.prepare()
        return cast(Played, self._ask(batch))

    def retrace(self, request: Retrace) -> str | None:
        return cast(str | None, self._ask(request))

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def end(self, grace_seconds: float) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._process.kill()
        self._group.kill()
        self.dismiss()
        return self._process.wait()

    def _ask(self, request: object) -> Any:
        try:
            if request is not None:
                pickle.dump(request, self._requests)
                self._requests.flush()
            reply = pickle.load(self._replies)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            code = self.end(GRACE_SECONDS)
            how = f"signal {-code}" if code < 0 else f"exit code {code}"
            raise WorkerLost(f"a worker process ended ({how})") from None
        if isinstance(reply, Exception):
            raise reply
        return reply
