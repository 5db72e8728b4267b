"""`python -m arena worker`: moves on request, as JSON lines."""

from argparse import Namespace

from .flags import Parser


def make_parser() -> Parser:
    example = '{"type": "choose", "requestId": "a", "game": "go", "moves": [40], "agent": "level5"}'
    description = "Answer requests for moves: JSON lines on standard input and output."
    return Parser("worker", description, f"example:\n  {example}")


def worker(_: Namespace) -> None:
    from ...agents.processes.piped import take_standard_streams
    from ..servers.worker import StreamPort, Worker

    Worker(StreamPort(*take_standard_streams())).run()
