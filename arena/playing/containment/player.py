"""An agent in a process of its own, so that whatever goes wrong there can only be its fault."""

import contextlib
import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, Self

import psutil

from ....agents.matches import MAX_TRACEBACK_LENGTH, Fault
from ....agents.processes.children import ProcessGroup
from ....agents.specs import parse_spec
from ....agents.users.reads import News
from ....envs import State
from ..building import Packed
from ..players import CRASH, MEMORY, OUTPUT, TIMEOUT
from . import agent_process
from .memory import MemoryCap

MAX_OUTPUT_BYTES = 8 * 2**20  # in one move
SHOWN_OUTPUT_BYTES = 2**16  # in one game
START_SECONDS = 60  # to be built, where moves have a timeout; compiling is not counted
_WATCH_SECONDS = 0.02


@dataclass(frozen=True)
class Limits:
    move_seconds: float | None
    mebibytes: int
    is_memory_chosen: bool
    shares_torch: bool = False  # it is imported once, for all the agents, as that takes seconds

    @classmethod
    def chosen(cls, move_seconds: float | None, mebibytes: int | None, jobs: int) -> Self:
        """Without a cap, an agent may take its share of the machine."""
        share = psutil.virtual_memory().total // 2**20 // (jobs + 1)
        return cls(move_seconds, mebibytes or max(share, 2048), mebibytes is not None)


class ContainedPlayer:
    """A `ValueError` refuses an agent that cannot start. After a crash it is built anew."""

    def __init__(
        self,
        label: str,
        entrant: Packed,
        packed_game: Packed,
        seed: int,
        limits: Limits,
        on_compile: Callable[[], None] = lambda: None,
        on_restart: Callable[[], None] = lambda: None,
    ) -> None:
        self._recipe, self._limits = (label, entrant, packed_game, seed), limits
        self._on_compile, self._on_restart = on_compile, on_restart
        self._news: News = {}
        self._move_seconds = limits.move_seconds or math.inf
        self._is_running, self._start_seconds = False, 0.0
        self._moves: list[int] = []  # those that the process knows of
        self._asked: list[tuple[Any, float]] = []  # this game's requests, and their time limits
        self._uses_torch = isinstance(entrant, str) and parse_spec(entrant).name == "sb3"
        try:
            self._start()
        except Fault as fault:
            raise ValueError(f"agent {label!r} cannot start: {fault.cause}") from None

    def reset(self, seed: int) -> None:
        if not self._is_running:
            self._restart()
        self._shown, self._moves, self._asked = 0, [], []
        # An agent without `reset` is built again, so that much time is allowed.
        self._ask_in_game(seed, self._move_seconds + 2 * self._start_seconds)

    def act(self, state: State) -> int:
        moves, known = list(state.moves), len(self._moves)
        known = known if moves[:known] == self._moves else 0
        self._moves = moves
        action: int = self._ask_in_game((known, moves[known:]), self._move_seconds)
        return action

    def take_news(self) -> News:
        news, self._news = self._news, {}
        return news

    def close(self, grace_seconds: float = 1.0) -> None:
        if self._is_running:
            self._is_running = False
            self._requests.close()
            self._process.join(grace_seconds)
            self._process.kill()
            self._group.kill()
            self._process.join()
            self._output.close()

    def _start(self) -> None:
        from multiprocessing import forkserver

        # A fork server makes starting again cheap, and shares the libraries' memory.
        context: Any = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            [agent_process.__name__, *["torch"] * self._limits.shares_torch]
        )
        # First, so that the agent inherits the server's folder for any sockets of its own.
        forkserver.ensure_running()
        self._requests, their_requests = context.Pipe()
        self._output, their_output = context.Pipe(duplex=False)
        self._group = ProcessGroup()
        arguments = their_requests, their_output, self._group.id, self._uses_torch, *self._recipe
        self._process = context.Process(target=agent_process.main, args=arguments)
        self._process.start()
        self._cap = MemoryCap(self._process.pid, self._group.id, self._limits.mebibytes)
        their_requests.close()
        their_output.close()
        self._is_running, self._shown, self._next_weighing = True, 0, 0.0
        started = time.monotonic()
        try:
            if self._ask(None, self._move_seconds + START_SECONDS) == agent_process.COMPILING:
                self._on_compile()
                self._ask(None, self._move_seconds + 10 * START_SECONDS)
        except agent_process.UnseededTorch:
            self._start()
            return
        except BaseException:
            self.close(0)
            raise
        self._start_seconds = time.monotonic() - started

    def _restart(self) -> None:
        self._on_restart()
        try:
            self._start()
        except ValueError as error:
            raise Fault(CRASH, f"it could not start again: {error}") from None

    def _ask_in_game(self, request: Any, seconds: float) -> Any:
        self._asked.append((request, seconds))
        try:
            return self._ask(request, seconds)
        except agent_process.UnseededTorch:
            self._restart()
            return [self._ask(*asked) for asked in self._asked][-1]

    def _ask(self, request: Any, seconds: float) -> Any:
        self._printed, self._last_output = 0, b""
        try:
            if request is not None:
                self._requests.send(request)
            reply = self._await_reply(seconds)
        except (EOFError, ConnectionError):
            raise self._crashed() from None
        if isinstance(reply, Fault) and reply.reason == MEMORY:
            self.close(0)  # it may still hold the memory
        if isinstance(reply, agent_process.UnseededTorch):
            self.close(0)
            self._uses_torch = True  # so the next process imports and seeds it first
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _await_reply(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        sources = [self._requests, self._output, self._process.sentinel]
        while True:
            ready = wait(sources, min(max(deadline - time.monotonic(), 0), _WATCH_SECONDS))
            now = time.monotonic()
            if self._output in ready and not self._read_output():
                sources.remove(self._output)
            if self._printed > MAX_OUTPUT_BYTES:
                limit = MAX_OUTPUT_BYTES // 2**20
                raise self._stopped(OUTPUT, f"it printed over {limit} MB in one move")
            if now > self._next_weighing:
                self._next_weighing = now + _WATCH_SECONDS
                if self._cap.is_exceeded():
                    raise self._stopped(MEMORY, f"it used over {self._limits.mebibytes:,} MB")
            if self._requests in ready:
                if not isinstance(reply := self._requests.recv(), dict):
                    return reply
                self._news |= reply
            elif self._process.sentinel in ready:
                raise EOFError
            elif now > deadline:
                raise self._stopped(TIMEOUT, f"it gave no answer in {seconds:.3g} seconds")

    def _read_output(self) -> bool:
        chunk = os.read(self._output.fileno(), 2**16)
        room = SHOWN_OUTPUT_BYTES - self._shown
        self._printed, self._shown = self._printed + len(chunk), self._shown + len(chunk)
        self._last_output = (self._last_output + chunk)[-MAX_TRACEBACK_LENGTH:]
        if room >= 0:
            notice = f"\n[the rest of {self._recipe[0]!r}'s output in this game is not shown]\n"
            text = chunk[:room].decode(errors="replace") + notice * (len(chunk) > room)
            with contextlib.suppress(OSError):
                print(text, end="", file=sys.stderr, flush=True)
        return bool(chunk)

    def _stopped(self, reason: str, cause: str) -> Fault:
        """End a process that is still running, once it has said where it was."""
        self._shown, self._last_output = SHOWN_OUTPUT_BYTES + 1, b""
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._process.pid, signal.SIGUSR1)  # it then prints its stack
        stack, give_up = b"", time.monotonic() + 0.3
        while time.monotonic() < give_up and self._output.poll(0.02 if stack else 0.2):
            chunk = os.read(self._output.fileno(), 2**20)
            start = chunk.find(b"most recent call first")
            stack += chunk if stack else chunk[max(start - 1, 0) :] * (start >= 0)
            if not chunk or len(stack) > MAX_TRACEBACK_LENGTH:
                break
        self._cap.kill_children()
        self.close(0)
        lines = stack.decode(errors="replace").splitlines()
        frames = [line for line in lines if line.startswith('  File "')][:20]
        return Fault(reason, cause, "\n".join(["Stack (most recent call first):", *frames]))

    def _crashed(self) -> Fault:
        self._process.join(1)
        for _ in range(16):
            if not (self._output.poll() and self._read_output()):
                break
        self.close(0)
        code = self._process.exitcode
        how = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
        said = self._last_output.decode(errors="replace").partition("\nExtension modules:")[0]
        return Fault(CRASH, f"its process ended ({how})", said)
