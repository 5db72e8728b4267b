"""Reading files within a limit, and writing them so that a crash loses nothing."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The fewer the candidates, the better a few names can tell them apart. Latin-1 decodes anything.
_ENCODINGS = [f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")]
_ENCODINGS += ["gb18030", "big5", "cp932", "euc_kr", "cp1252", "latin_1"]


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
    """The file's text, in whichever encoding an editor saved it, with plain line feeds."""
    content = read_limited(path, limit)
    text = content.decode(likely_encodings(content)[0]).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def likely_encodings(content: bytes) -> list[str]:
    """Encodings that can decode `content`, the likeliest first. There is always one."""
    if b"\0" not in content[:4]:  # which would be UTF-16 or UTF-32
        with suppress(UnicodeDecodeError):
            content.decode()
            return ["utf_8"]
    import charset_normalizer

    # To the library, records and settings are mostly noise, so it may reject nothing as too noisy.
    matches = charset_normalizer.from_bytes(content, threshold=math.inf, cp_isolation=_ENCODINGS)
    return [match.encoding for match in matches]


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
