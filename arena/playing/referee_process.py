"""A referee in a process of its own: the caller's end, and the program at the other.

It is a plain child process that exchanges pickles over pipes. `multiprocessing` would either run
the caller's script again in it, or fork a process that has threads.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, cast

from ...agents.processes.children import ProcessGroup, folder_for_sockets
from ...agents.users.loading import describe
from ...envs.compiling.kernels import on_first_compile
from ..console.streams import take_standard_streams
from ..runs.schedule import Fixture
from .containment.agent_process import COMPILING
from .referee import Played, Referee, Sources, Tournament

# A referee imports from wherever the caller does. Its fork server's socket goes in `tempdir`.
_BOOTSTRAP = (
    "import sys, tempfile; tempfile.tempdir, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from jigo.arena.playing.referee_process import main; main()"
)
# Defaults that keep games repeatable, and keep each referee to one core.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
GRACE_SECONDS = 3


def own_import_path() -> list[str]:
    """`sys.path`, as it must be written from another folder. Some entries are not paths at all."""
    return [str(Path(entry).absolute() if Path(entry).exists() else entry) for entry in sys.path]


class RefereeLost(RuntimeError):
    """A referee's process ended. No agent that could be to blame runs in it."""


class RefereeProcess:
    """`directory` is where the tournament's paths start from. A lost process is replaced."""

    _sources: Sources | None  # once the process has built the agents

    def __init__(
        self, tournament: Tournament, directory: Path, import_path: Sequence[str] = ()
    ) -> None:
        self._tournament, self._directory = tournament, directory
        self._import_path, self._thread = import_path or own_import_path(), ThreadPoolExecutor(1)
        self._start()

    def prepare(self, on_compile: Callable[[], None] = lambda: None) -> Sources:
        """Returns once the agents are built. A `ValueError` refuses one."""
        if self._sources is None:
            self._sources = self._ask(self._tournament, on_compile)
        return self._sources

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """`method` is one of `Referee`'s."""
        self.prepare()
        return self._ask((method, arguments))

    def submit(self, batch: list[Fixture]) -> Future[Played]:
        if self._process.returncode is not None:
            self._start()
        return self._thread.submit(self.call, Referee.play, batch)

    def dismiss(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def end(self, gently: bool) -> None:
        self._kill(GRACE_SECONDS if gently else 0)
        self._thread.shutdown()

    def _start(self) -> None:
        scratch = tempfile.mkdtemp(prefix="jigo-", dir=folder_for_sockets())
        self._group, self._sources = ProcessGroup(scratch), None
        self._process = self._group.start(
            [sys.executable, "-P", "-c", _BOOTSTRAP, scratch, *self._import_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._directory,
            env={**_ENVIRONMENT, **os.environ},
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def _ask(self, request: object, on_compile: Callable[[], None] = lambda: None) -> Any:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            while (reply := pickle.load(self._replies)) == COMPILING:
                on_compile()
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            code = self._kill(GRACE_SECONDS)
            how = f"signal {-code}" if code < 0 else f"exit code {code}"
            raise RefereeLost(f"a referee's process ended ({how})") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _kill(self, grace_seconds: float) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._process.kill()
        self._group.kill()
        self.dismiss()
        return self._process.wait()


def main() -> None:
    """Receives a tournament, and then calls of the referee's methods until they end."""
    gc.freeze()  # or the caller would wait at the end while the libraries' objects are collected
    requests, replies = take_standard_streams()

    def reply(content: object) -> None:
        pickle.dump(content, replies)
        replies.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        tournament = pickle.load(requests)
        try:
            with on_first_compile(lambda: reply(COMPILING)):
                referee = Referee(tournament, lambda: reply(COMPILING))
        except Exception as error:
            is_refusal = type(error) is ValueError
            reply(ValueError(str(error) if is_refusal else f"the game raised {describe(error)}"))
            return
        with contextlib.closing(referee):
            reply(referee.sources)
            while True:
                method, arguments = pickle.load(requests)
                reply(method(referee, *arguments))
