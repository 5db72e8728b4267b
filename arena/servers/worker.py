"""A search behind JSON messages. See docs/protocols.md."""

import contextlib
import json
import math
import queue
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Protocol

from ...agents import Agent, Analysis, Budget, make_agent
from ...agents.go.endgame import should_pass
from ...agents.search.searcher import Searcher
from ...agents.users.loading import describe
from ...envs import Go, Resignation
from ...envs.game import legal_actions
from ...envs.go import GoState
from ..console.streams import read_line
from . import messages
from .messages import Message, Request

__all__ = ["Port", "Worker"]


class Port(Protocol):
    """Where a worker's messages come from and go to: a pipe, a WebSocket or a test.

    Examples:
        >>> class Silent(Port):
        ...     def receive(self):
        ...         return None
        >>> Worker(Silent()).run()
    """

    def receive(self) -> str | bytes | None:
        """Wait for the next message. None once there will be no more."""

    def send(self, message: str) -> None:
        """Called from two threads, though never at once. Raises `OSError` if no one listens."""


class StreamPort:
    """A message on each line."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies

    def receive(self) -> bytes | None:
        return read_line(self._requests, messages.MAX_MESSAGE_BYTES) or None

    def send(self, message: str) -> None:
        self._replies.write(f"{message}\n".encode())
        self._replies.flush()


@dataclass
class _Task:
    request: Request
    cancelled: threading.Event = field(default_factory=threading.Event)
    is_searching: bool = False  # so it will answer a cancel by itself


class Worker:
    """Answers requests one after another, each exactly once, while it listens for cancels.

    Args:
        port: Any object with `receive()`, which waits for a message or returns None at the end,
            and `send(text)`.
        max_seconds: No search outlasts this.
        agents: Specs by label, beside the built-in ones.
        turns: Workers that share this semaphore take one to think.
        max_waiting: Further requests get an error.

    Examples:
        >>> import json
        >>> class Once:
        ...     requests = [None, '{"type": "choose", "requestId": 1, "game": "tictactoe"}']
        ...     def receive(self):
        ...         return self.requests.pop()
        ...     def send(self, text):
        ...         print(json.loads(text)["type"])
        >>> Worker(Once()).run()
        result
    """

    def __init__(
        self,
        port: Port,
        max_seconds: float | None = None,
        agents: Mapping[str, str] | None = None,
        turns: threading.Semaphore | None = None,
        max_waiting: int = 1000,
    ) -> None:
        self._port, self._max_seconds, self._agents = port, max_seconds, agents or {}
        self._turns = turns or threading.Semaphore()
        self._queue: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._unanswered: dict[str | int, _Task] = {}
        self._lock = threading.RLock()
        self._max_waiting, self._is_abandoned = max_waiting, False
        self._last_agent: tuple[str, Agent] | None = None  # building one may take seconds
        self._quick_player = make_agent("level2")

    def run(self) -> None:
        """Serve until the port has no more messages, and every request has its answer."""
        self._quick_player.reset(Go(), 0)
        thinker = threading.Thread(target=self._think, daemon=True)
        thinker.start()
        try:
            while (line := self._port.receive()) is not None:
                if line.strip():
                    self._take(line)
            self._queue.put(None)
            thinker.join()
        finally:
            self.abandon()
            self._queue.put(None)
            thinker.join(1)

    def abandon(self) -> None:
        """Stop all searches, and start no more. Any thread may call this."""
        with self._lock:
            for task in self._unanswered.values():
                task.cancelled.set()
            self._unanswered.clear()
            self._is_abandoned = True

    def _take(self, line: str | bytes) -> None:
        identifier = None
        try:
            message = messages.decode(line)
            with contextlib.suppress(ValueError):
                identifier = messages.request_id(message)
            if message.get("type") == "cancel":
                self._cancel(messages.request_id(message))
            elif message.get("type") == "choose":
                self._accept(messages.read_request(message, self._agents))
            else:
                raise ValueError('type must be "choose" or "cancel"')
        except (ValueError, RecursionError) as error:
            self._send(messages.error(identifier, error))

    def _accept(self, request: Request) -> None:
        with self._lock:
            if request.id in self._unanswered:
                raise ValueError("a request with this requestId is still unanswered")
            if len(self._unanswered) > self._max_waiting:
                raise ValueError(f"{self._max_waiting:,} requests are already waiting")
            if not self._is_abandoned:
                self._unanswered[request.id] = task = _Task(request)
                self._queue.put(task)

    def _cancel(self, identifier: str | int) -> None:
        with self._lock:
            task = self._unanswered.get(identifier)
            if task is not None:
                task.cancelled.set()
                if not task.is_searching:  # it may be waiting, compiling, or unable to stop
                    state = task.request.state
                    is_go = isinstance(state, GoState)
                    action = self._quick_player.act(state) if is_go else legal_actions(state)[0]
                    self._answer(task, messages.result(identifier, Analysis(action, 0.0, 0, ())))

    def _think(self) -> None:
        while (task := self._queue.get()) is not None:
            with contextlib.nullcontext() if task.cancelled.is_set() else self._turns:
                if not task.cancelled.is_set():
                    self._answer(task, self._reply_to(task))
        self._last_agent = None  # which ends an outside engine

    def _reply_to(self, task: _Task) -> Message:
        request = task.request
        try:
            if self._last_agent is None or self._last_agent[0] != request.spec:
                self._last_agent = request.spec, make_agent(request.spec)
            agent = self._last_agent[1]
            seed = secrets.randbits(31) if request.seed is None else request.seed
            game, state, is_settled = request.game, request.state.copy(), False
            if request.rules and isinstance(state, GoState):
                is_settled = should_pass(state, request.rules)
                game = (state := request.rules.for_search(state)).game
            agent.reset(game, seed)
            if is_settled:
                analysis = Analysis(len(state.legal_mask()) - 1, 0.0, 0, ())
            elif isinstance(agent, Searcher):
                with self._lock:
                    task.is_searching = True
                analysis = agent.analyse(state, self._budget(task, agent.budget), request.top)
            else:
                state.play(agent.act(state.copy()))
                analysis = Analysis(state.moves[-1], 0.0, 0, ())
        except Resignation:
            resigned = messages.result(request.id, Analysis(0, 0.0, 0, ()))
            return resigned | {"move": None, "resigned": True}
        except (Exception, SystemExit) as error:
            cause = error if type(error) is ValueError else describe(error)
            return messages.error(request.id, cause)
        return messages.result(request.id, analysis)

    def _budget(self, task: _Task, own: Budget) -> Budget:
        """A request's limits replace the agent's own, or its clock would spoil a fixed count."""
        simulations, seconds = task.request.simulations, task.request.seconds
        if simulations is None and seconds is None:
            simulations, seconds = own.simulations, own.seconds
        if self._max_seconds is not None:
            seconds = min(self._max_seconds, math.inf if seconds is None else seconds)
        return Budget(simulations, seconds, task.cancelled.is_set)

    def _answer(self, task: _Task, reply: Message) -> None:
        with self._lock:
            if self._unanswered.get(task.request.id) is task:
                del self._unanswered[task.request.id]
                self._send(reply)

    def _send(self, message: Message) -> None:
        with self._lock:
            try:
                self._port.send(json.dumps(message))
            except OSError:
                self.abandon()
