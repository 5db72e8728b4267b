"""Reading files within a limit, and writing them so that a crash loses nothing."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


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


def read_text(path: Path, limit: int) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a mark, or else Windows-1252."""
    content = read_limited(path, limit)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        text = content.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
