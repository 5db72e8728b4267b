"""Which code is a user's own, and where in it an error came from."""

import functools
import os
import sysconfig
import traceback
from pathlib import Path

_PROJECT = Path(__file__).resolve().parents[2]
_NOT_THE_USERS = [_PROJECT / name for name in ("envs", "agents", "arena")]
_NOT_THE_USERS.append(Path(sysconfig.get_path("stdlib")).resolve())


def is_users_file(name: str | Path) -> bool:
    """Whether it is neither Jigo's, nor Python's, nor an installed package's."""
    return _is_users(os.path.abspath(name))  # noqa: PTH100 (`Path` is slow, and imports ask often)


@functools.lru_cache(2**14)
def _is_users(name: str) -> bool:
    path = Path(name).resolve()
    if {"site-packages", "dist-packages"} & {*path.parts, *Path(name).parts}:
        return False
    return not any(map(path.is_relative_to, _NOT_THE_USERS))


def own_line(error: BaseException) -> str:
    """The last line of the user's own that it came through, in brackets, or else nothing."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users_file(frame.filename) and not frame.filename.startswith("<frozen"):
            return f" ({frame.filename}, line {frame.lineno}: {frame.line})"
    return ""
