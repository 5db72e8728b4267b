"""A Python process that exchanges pickles with ours over pipes.

`multiprocessing` would either run the caller's script again in it, or fork a process with threads.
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

from .children import ProcessGroup, folder_for_sockets

GRACE_SECONDS = 3
# It imports from wherever the caller does. Any socket that it makes goes in `tempdir`.
_BOOTSTRAP = (
    "import sys, tempfile; tempfile.tempdir, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from {0.__module__} import {0.__name__} as main; main()"
)
# Defaults that keep games repeatable, and keep each process to one core.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class ProcessEnded(RuntimeError):
    """Its message says how."""


class PipedProcess:
    """It runs `main`, which takes its own end of the pipes with `take_standard_streams`."""

    def __init__(
        self, main: Callable[[], None], folder: Path | None = None, import_path: Sequence[str] = ()
    ) -> None:
        scratch = tempfile.mkdtemp(prefix="jigo-", dir=folder_for_sockets())
        self._group, command = ProcessGroup(scratch), _BOOTSTRAP.format(main)
        self._process = self._group.start(
            [sys.executable, "-P", "-c", command, scratch, *(import_path or own_import_path())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**_ENVIRONMENT, **os.environ},
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    def ask(self, request: object, is_notice: Callable[[Any], bool] = lambda _: False) -> Any:
        """The first reply that is no notice. If that is an exception, it is raised."""
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            while is_notice(reply := pickle.load(self._replies)):
                pass
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            code = self.kill(GRACE_SECONDS)
            raise ProcessEnded(f"signal {-code}" if code < 0 else f"exit code {code}") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def kill(self, grace_seconds: float = 0) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._process.kill()
        self._group.kill()
        self.dismiss()
        return self._process.wait()


def own_import_path() -> list[str]:
    """`sys.path`, as it must be written from another folder. Some entries are not paths at all."""
    return [str(Path(entry).absolute() if Path(entry).exists() else entry) for entry in sys.path]


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the two from users' code: it reads nothing, and what it prints goes to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies
