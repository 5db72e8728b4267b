"""Reading files within a limit, and writing them so that a crash loses nothing."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# A few players' names are too little text to tell all of the library's encodings apart.
_LIKELY = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LIKELY += ["gb18030", "big5", "cp932", "cp949", "cp1252"]


def read_limited(path: Path, limit: int) -> bytes:
    """The file's bytes. A `ValueError` names the file and says why it cannot be read."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit:
        raise ValueError(f"{path} is over the limit of {limit / 2**20:g} MB")
    return content


def read_utf8(path: Path, limit: int) -> str:
    """For TOML and JSON, which allow no other encoding. Editors may add a byte-order mark."""
    try:
        text = read_limited(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:  # as UTF-16 is full of
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text


def detect_text(content: bytes, name: str) -> "CharsetMatch":
    """For formats that fix no encoding. The result has an `encoding`, and `str` gives its text."""
    import charset_normalizer

    # To the library, records are largely noise, so it may reject nothing as too noisy.
    match = charset_normalizer.from_bytes(content, threshold=math.inf, cp_isolation=_LIKELY).best()
    if match is None:
        raise ValueError(f"{name}: it is not text: save it as UTF-8")
    return match


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace the file in one step, or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keep other processes out of a run's folder. The system lifts the lock if we die."""
    import filelock

    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another process is using {folder}") from None
    try:
        yield
    finally:
        lock.release()
