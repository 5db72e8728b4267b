"""An outside program that speaks GTP: its process, its replies and its failures."""

import collections
import contextlib
import io
import os
import queue
import subprocess
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import IO, cast

from ..processes.children import ProcessGroup

MAX_REPLY_BYTES = 2**20
_QUIT_SECONDS = 0.5
_LINE_BYTES = 4096


class EngineError(RuntimeError):
    """The engine is missing, hung, died or does not speak GTP. Its process has been ended."""


class CommandRefused(EngineError):
    """The engine answered with an error, and is still running."""


class EngineEnded(EngineError):
    """The engine's process ended by itself."""


class Engine:
    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._name, self._timeout = command[0], timeout
        group, pipes = ProcessGroup(), dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            self._process = process = group.start(list(command), bufsize=0, **pipes)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise EngineError(f"cannot start {command[0]!r}: {cause}") from None
        self._end = weakref.finalize(self, _end_processes, self._process, group, os.getpid())
        # Bounded, so that an engine that prints without end cannot fill our memory.
        self._lines = lines = queue.Queue[bytes](1024)
        self._last_words: collections.deque[bytes] = collections.deque(maxlen=3)

        def deliver(line: bytes) -> None:
            while process.returncode is None or not lines.full():
                with contextlib.suppress(queue.Full):
                    lines.put(line, timeout=0.1)
                    break

        _drain(process.stdout, deliver)
        self._stderr_reader = _drain(process.stderr, self._last_words.append)

    @property
    def is_closed(self) -> bool:
        return not self._end.alive

    def ask(self, command: str) -> str:
        """Send a command, and return the text of its reply."""
        try:
            reply = self._exchange(command)
        except BaseException:  # Ctrl-C too: a late reply would be taken for the next command's
            self.close()
            raise
        if reply.startswith("?"):
            raise CommandRefused(f"{self._name} refused {command!r}: {reply[1:].strip()[:200]}")
        return reply[1:].strip()

    def close(self) -> None:
        self._end()

    def _exchange(self, command: str) -> str:
        requests = cast(IO[bytes], self._process.stdin)
        with contextlib.suppress(OSError, ValueError):  # the missing reply reports a dead engine
            requests.write(f"{command}\n".encode())
        deadline = time.monotonic() + self._timeout
        reply, size = b"", 0
        while True:
            line = self._next_line(command, deadline)
            size += len(line)
            if size > MAX_REPLY_BYTES:
                raise EngineError(f"{self._name} printed over 1 MB in answer to {command!r}")
            if reply and not line.strip():
                return reply.decode(errors="replace")
            if reply or line.startswith((b"=", b"?")):  # some engines print a banner first
                reply += line

    def _next_line(self, command: str, deadline: float) -> bytes:
        try:
            line = self._lines.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            waited = f"{self._timeout:g} seconds"
            raise EngineError(f"{self._name} did not answer {command!r} in {waited}") from None
        if not line:
            self.close()
            self._stderr_reader.join(_QUIT_SECONDS)
            said = " ".join(b"".join(self._last_words).decode(errors="replace").split())[-200:]
            ending = f"{self._name} ended (exit code {self._process.returncode}) at {command!r}"
            raise EngineEnded(f"{ending}, saying: {said}" if said else ending)
        return line


def _end_processes(process: subprocess.Popen[bytes], group: ProcessGroup, owner: int) -> None:
    if os.getpid() != owner:  # a forked copy of us must leave the engine alone
        return
    with contextlib.suppress(OSError), cast(IO[bytes], process.stdin) as requests:
        requests.write(b"quit\n")  # the pipe has room, as only one command is ever unanswered
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_QUIT_SECONDS)
    process.kill()
    process.wait()
    group.kill()


def _drain(stream: IO[bytes] | None, deliver: Callable[[bytes], object]) -> threading.Thread:
    """Pass on each line, and then an empty one for the end."""

    def read() -> None:
        with io.BufferedReader(cast(io.RawIOBase, stream)) as lines:
            while line := lines.readline(_LINE_BYTES):
                deliver(line)
        deliver(b"")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread
