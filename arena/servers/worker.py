"""A search behind JSON messages. See docs/protocols.md."""

import contextlib
import functools
import itertools
import json
import math
import queue
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Protocol

from ...agents import Analysis, Budget, make_agent
from ...agents.go.endgame import should_pass, view_against_a_person
from ...agents.search.searcher import Searcher
from ...agents.users.loading import locate
from ...envs import Game, Resignation
from ...envs.game import legal_actions
from ...envs.go import GoState
from ..console.streams import read_line
from ..viewing.hints import think
from . import messages
from .messages import Message, Request

__all__ = ["Port", "Worker"]

_LEAST_LOOKS = 4  # at the clock, which a search takes every few milliseconds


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
    turn: contextlib.ExitStack[None] = field(default_factory=contextlib.ExitStack)


class Worker:
    """Answers requests one after another, each exactly once, while it listens for cancels.

    Args:
        port: Any object with `receive()`, which waits for a message or returns None at the end,
            and `send(text)`.
        max_seconds: No search outlasts this.
        agents: Specs by label, beside the built-in ones.
        turns: Workers that share this semaphore take one to think.
        max_waiting: Further requests get an error.
        games: Games by name, beside the shipped ones.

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
        games: Mapping[str, Game] | None = None,
    ) -> None:
        self._port, self._max_seconds, self._agents = port, max_seconds, agents or {}
        self._turns = turns or threading.Semaphore()
        self._queue: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._unanswered: dict[str | int, _Task] = {}
        self._lock = threading.RLock()
        self._max_waiting, self._is_abandoned = max_waiting, False
        self._games = games
        # Building one may take seconds, and a page may ask two agents and a hint's in turn.
        self._agent_for = functools.lru_cache(3)(make_agent)
        self._quick_player = make_agent("level2")

    def run(self) -> None:
        """Serve until the port has no more messages, and every request has its answer."""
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
                task.turn.close()  # an agent that cannot be stopped is not to hold up others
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
                self._accept(messages.read_request(message, self._agents, self._games))
            else:
                raise ValueError('type must be "choose" or "cancel"')
        except (ValueError, RecursionError) as error:
            self._send(messages.error(identifier, error))

    def _accept(self, request: Request) -> None:
        if isinstance(request.state, GoState) and not request.wants_own_move:
            self._quick_player.act(request.state)  # compiles, so that a cancel is quick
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
                # It may be waiting, compiling, or unable to stop.
                if not (task.is_searching or task.request.wants_own_move):
                    state = task.request.state
                    is_go = isinstance(state, GoState)
                    action = self._quick_player.act(state) if is_go else legal_actions(state)[0]
                    self._answer(task, messages.result(identifier, Analysis(action, 0.0, 0, ())))

    def _think(self) -> None:
        while (task := self._queue.get()) is not None:
            if self._is_wanted(task):
                self._turns.acquire()
                with self._lock:
                    task.turn.callback(self._turns.release)
                try:
                    if self._is_wanted(task):
                        self._answer(task, self._reply_to(task))
                finally:
                    with self._lock:
                        task.turn.close()
        self._agent_for.cache_clear()  # which ends an outside engine

    def _is_wanted(self, task: _Task) -> bool:
        return self._unanswered.get(task.request.id) is task

    def _reply_to(self, task: _Task) -> Message:
        request = task.request
        try:
            agent = self._agent_for(request.spec)
            seed = secrets.randbits(31) if request.seed is None else request.seed
            game, state = request.game, request.state.copy()
            if request.rules and isinstance(state, GoState):
                if should_pass(state, request.rules):
                    passing = Analysis(state.game.board_size**2, 0.0, 0, ())
                    return messages.result(request.id, passing) | {"settled": True}
                game = (state := view_against_a_person(state, request.rules)).game
            agent.reset(game, seed)
            budget = None
            if isinstance(agent, Searcher):
                budget = self._budget(task, agent.budget)
                with self._lock:
                    task.is_searching = True
                if request.wants_own_move:
                    self._send({"type": "searching", "requestId": request.id})
            return messages.result(request.id, think(agent, state, request.top, budget))
        except Resignation:
            resigned = messages.result(request.id, Analysis(0, 0.0, 0, ()))
            return resigned | {"move": None, "resigned": True}
        except (Exception, SystemExit) as error:
            return messages.error(request.id, error if type(error) is ValueError else locate(error))

    def _budget(self, task: _Task, own: Budget) -> Budget:
        """A request's limits replace the agent's own, or its clock would spoil a fixed count."""
        simulations, seconds = task.request.simulations, task.request.seconds
        if simulations is None and seconds is None:
            simulations, seconds = own.simulations, own.seconds
        if self._max_seconds is not None:
            seconds = min(self._max_seconds, math.inf if seconds is None else seconds)
        # An agent's own move rests on some search, however soon it is hurried.
        looks, least = itertools.count(), _LEAST_LOOKS * task.request.wants_own_move
        return Budget(
            simulations, seconds, lambda: next(looks) >= least and task.cancelled.is_set()
        )

    def _answer(self, task: _Task, reply: Message) -> None:
        with self._lock:
            if self._is_wanted(task):
                del self._unanswered[task.request.id]
                self._send(reply)

    def _send(self, message: Message) -> None:
        with self._lock:
            try:
                self._port.send(json.dumps(message))
            except OSError:
                self.abandon()
