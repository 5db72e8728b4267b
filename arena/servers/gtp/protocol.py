"""GTP's lines, replies and types of argument. It knows no command but `quit` and the lists."""

import contextlib
import inspect
import math
import re
import sys
import threading
from collections.abc import Callable
from typing import IO

from ...console.streams import read_line
from ...console.text import printable

MAX_LINE_BYTES = 2**16
SYNTAX_ERROR = "syntax error"
PLAYERS = {"b": 0, "black": 0, "w": 1, "white": 1}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class GtpProtocol:
    """The method `do_name` is the command `name`. A `ValueError` is its failure."""

    def __init__(self) -> None:
        self._commands: dict[str, Callable[..., str | None]] = {
            re.sub("^(kgs|lz)_", r"\1-", name.removeprefix("do_")): getattr(self, name)
            for name in dir(self)
            if name.startswith("do_")
        }
        self._id, self._is_streaming, self._has_quit = "", False, False
        self._read_ahead: list[bytes] = []
        self._reader: threading.Thread | None = None

    def serve(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        while not self._has_quit and (line := self._next_line()):
            self._answer(line)

    def do_protocol_version(self) -> str:
        return "2"

    def do_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        self._has_quit = True

    def _stream(self, line: str = "") -> None:
        """Begin the reply now, before the command has finished, and add `line` to it."""
        if not self._is_streaming:
            self._write(f"={self._id}\n")
            self._is_streaming = True
        if line:
            self._write(f"{line}\n")

    def _watch_for_input(self) -> threading.Event:
        """An event that is set once another line has come, or the input has ended."""
        arrived = threading.Event()

        def read() -> None:
            try:
                self._read_ahead.append(read_line(self._requests, MAX_LINE_BYTES))
            finally:
                arrived.set()

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()
        return arrived

    def _next_line(self) -> bytes:
        if self._reader is not None:
            self._reader.join()
            self._reader = None
        if self._read_ahead:
            return self._read_ahead.pop()
        return read_line(self._requests, MAX_LINE_BYTES)

    def _answer(self, line: bytes) -> None:
        text = _CONTROL_CHARACTERS.sub("", line.decode("utf-8-sig", "replace")).partition("#")[0]
        words = text.split()
        if not words:
            return
        self._id = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
        self._is_streaming = False
        try:
            if len(line) > MAX_LINE_BYTES:
                raise ValueError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
            mark, reply = "=", self._run(words) or ""
        except ValueError as error:
            mark, reply = "?", printable(str(error))
            if self._is_streaming:  # GTP cannot turn a reply that has begun into a failure
                print(f"error: {reply}", file=sys.stderr)
        self._write("\n" if self._is_streaming else f"{mark}{self._id} {reply}\n\n")

    def _run(self, words: list[str]) -> str | None:
        command = self._commands.get(words[0]) if words else None
        if command is None:
            raise ValueError("unknown command")
        try:
            inspect.signature(command).bind(*words[1:])
        except TypeError:
            raise ValueError(SYNTAX_ERROR) from None
        return command(*words[1:])

    def _write(self, text: str) -> None:
        self._replies.write(text.encode(errors="replace"))
        self._replies.flush()


def read_player(text: str) -> int:
    if text.lower() not in PLAYERS:
        raise ValueError(SYNTAX_ERROR)
    return PLAYERS[text.lower()]


def read_integer(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", text):
        raise ValueError(SYNTAX_ERROR)
    return int(text)


def read_real(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError(SYNTAX_ERROR)


def read_seconds(text: str) -> float:
    return max(read_real(text), 0)  # a clock that has run out may be reported as negative
