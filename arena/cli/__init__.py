"""The command line. Each command is a module with `make_parser` and a function of its own name.

Those modules import whatever is heavy inside their functions, so that `--help` is quick.
"""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from ..console.text import one_line_warnings, printable

COMMANDS = (
    "run",
    "report",
    "rate",
    "audit",
    "solve",
    "play",
    "serve",
    "export",
    "analyse",
    "train",
    "gtp",
    "worker",
)
_USAGE_ERROR, _FAILED, _INTERRUPTED = 2, 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except KeyboardInterrupt as error:
        return _complain("interrupted", error, _INTERRUPTED)
    except ValueError as error:
        return _complain(f"error: {error}", error, _USAGE_ERROR)
    except (OSError, RuntimeError, MemoryError) as error:
        return _complain(f"error: {error}", error, _FAILED)
    return 0


@one_line_warnings()
def _dispatch(words: list[str]) -> None:
    is_named = words and not words[0].startswith("-") and not words[0].lower().endswith(".toml")
    command = words.pop(0) if is_named else "run"
    if command not in COMMANDS:
        raise ValueError(f"unknown command {command!r}: use {', '.join(COMMANDS)}, or see --help")
    module = importlib.import_module(f".{command}", __package__)
    getattr(module, command)(module.make_parser().parse_args(words))


def _complain(message: str, error: BaseException, exit_code: int) -> int:
    print(printable("; ".join([message, *getattr(error, "__notes__", [])])), file=sys.stderr)
    return exit_code
