"""An agent is its files. Their hashes let a resumed run, or a scale, notice a change."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...agents.nets.weight_files import SHIPPED
from ...agents.users.loading import is_file_name
from ...agents.users.reads import News, Stamp, stamp
from ...agents.users.source import meaning

Hashes = dict[str, str]  # by path, which is relative if the file is under the current folder
Found = dict[str, str | None]  # the same, with None for a file that the agent writes

SHIPPED_PREFIX, OBJECT_PREFIX = "shipped:", "object:"  # of the names that are no paths
UNSTEADY = "it changed as it was read"  # in place of a hash


def hash_files(paths: Iterable[str | Path]) -> Hashes:
    """Of those that are files. Python's count by their code, without comments and layout."""
    hashes = {}
    for name in paths:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if (path := Path(name).expanduser()).is_file():
                hashes[_name_of(path)] = _hash_of_code(path) or _hash_of_bytes(path)
    return dict(sorted(hashes.items()))


def hash_news(news: News) -> Found:
    found: Found = {}
    for file, then in news.items():
        name = _name_of(Path(file))
        found[name] = None if then is None else hash_files([file]).get(name, UNSTEADY)
        if then not in (None, stamp(file)):
            found[name] = UNSTEADY
    return found


def files_in(hashes: Mapping[str, object]) -> list[str]:
    return [name for name in hashes if not name.startswith((SHIPPED_PREFIX, OBJECT_PREFIX))]


def has_hash(path: Path, digest: str) -> bool:
    with contextlib.suppress(OSError):
        return digest == _hash_of_code(path) or digest == _hash_of_bytes(path)
    return False


def followed(recorded: Hashes, found: Hashes, directory: Path) -> Hashes:
    """The recorded files under the names that they have now, or a `ValueError` about one of them.

    `found` are those that the agent has just been built from. Where one has moved, so have those
    beside it that the agent reads only later.
    """
    unseen, moves = [name for name in files_in(recorded) if name not in found], {}
    for new in (name for name in files_in(found) if name not in recorded):
        namesakes = [old for old in unseen if Path(old).name == Path(new).name]
        same = [old for old in namesakes if has_hash(directory / new, recorded[old])]
        if namesakes and not same:
            raise ValueError(f"{new} differs from the run's {namesakes[0]}")
        if same:
            old = max(same, key=lambda old: len({*Path(old).parts} & {*Path(new).parts}))
            moves[(directory / old).parent] = (directory / new).parent
    hashes: Hashes = {}
    with contextlib.chdir(directory):
        for name in files_in(recorded):
            path = directory / name
            home = next((one for one in path.parents if one in moves), None)
            if home and name in unseen:
                moved = moves[home] / path.relative_to(home)
                path = moved if moved.exists() else path
            if not has_hash(path, recorded[name]):
                raise ValueError(f"{_name_of(path)} {'differs' if path.exists() else 'is gone'}")
            hashes |= hash_files([path])
    return hashes


def _name_of(file: Path) -> str:
    here, path = Path.cwd(), Path(os.path.abspath(file))  # noqa: PTH100 (it drops each "..")
    if path.parent == SHIPPED:
        return SHIPPED_PREFIX + path.name
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _hash_of_code(path: Path) -> str | None:
    code = meaning(path) if is_file_name(path.name) else None
    return code and hashlib.sha256(code.encode(errors="backslashreplace")).hexdigest()


def _hash_of_bytes(path: Path) -> str:
    """Weights may be large, and a spec, a read and a check each ask for the same file."""
    found = stamp(name := str(path.absolute()))
    return (_read_and_hash if found else _read_and_hash.__wrapped__)(name, found)


@functools.lru_cache(1024)
def _read_and_hash(name: str, _: Stamp) -> str:
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
