"""Standard input, for programs that speak a protocol over it."""

from typing import IO


def read_line(stream: IO[bytes], limit: int) -> bytes:
    """The next line, or b"" at the end. Of a line over `limit`, only `limit` + 1 bytes are kept."""
    line = rest = stream.readline(limit + 1)
    while len(rest) > limit and not rest.endswith(b"\n"):
        rest = stream.readline(limit + 1)
    return line
