"""A referee in a process of its own: the caller's end, and the program at the other."""

import contextlib
import gc
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...agents.processes.piped import (
    GRACE_SECONDS,
    PipedProcess,
    ProcessEnded,
    own_import_path,
    take_standard_streams,
)
from ...agents.users.loading import describe
from ...envs.compiling.kernels import on_first_compile
from ..runs.schedule import Fixture
from .containment.agent_process import COMPILING
from .referee import Played, Referee, Sources, Tournament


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
        if self._process.has_ended:
            self._start()
        return self._thread.submit(self.call, Referee.play, batch)

    def dismiss(self) -> None:
        self._process.dismiss()

    def end(self, gently: bool) -> None:
        self._process.kill(GRACE_SECONDS if gently else 0)
        self._thread.shutdown()

    def _start(self) -> None:
        self._process, self._sources = PipedProcess(main, self._directory, self._import_path), None

    def _ask(self, request: object, on_compile: Callable[[], None] = lambda: None) -> Any:
        def is_notice(reply: Any) -> bool:
            if is_compiling := bool(reply == COMPILING):
                on_compile()
            return is_compiling

        try:
            return self._process.ask(request, is_notice)
        except ProcessEnded as how:
            raise RefereeLost(f"a referee's process ended ({how})") from None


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
