"""Users' text, made safe for a terminal."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out rather than obeyed."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


@contextlib.contextmanager
def one_line_warnings() -> Iterator[None]:
    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        print(printable(f"warning: {message}"), file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
