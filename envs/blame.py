"""Where in a user's code an error came from."""

import sysconfig
import traceback
from pathlib import Path

_PROJECT = Path(__file__).resolve().parents[1]
_NOT_THE_USERS = [_PROJECT / name for name in ("envs", "agents", "arena")]
_NOT_THE_USERS += [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib")]


def is_users_file(name: str) -> bool:
    return not any(map(Path(name).resolve().is_relative_to, _NOT_THE_USERS))


def own_line(error: BaseException) -> str:
    """The last line of the user's own that it came through, in brackets, or else nothing."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users_file(frame.filename):
            return f" ({frame.filename}, line {frame.lineno}: {frame.line})"
    return ""
