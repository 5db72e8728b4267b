"""Standard input and output, for programs that speak a protocol over them."""

import os
import sys
from typing import IO


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the two from agents: they read nothing, and what they print goes to stderr."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def read_line(stream: IO[bytes], limit: int) -> bytes:
    """The next line, or b"" at the end. Of a line over `limit`, only `limit` + 1 bytes are kept."""
    line = rest = stream.readline(limit + 1)
    while len(rest) > limit and not rest.endswith(b"\n"):
        rest = stream.readline(limit + 1)
    return line
