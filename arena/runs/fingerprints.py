"""Hashes of the files that an agent is made of, so that a resumed run notices a change."""

import contextlib
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...agents.nets.weight_files import SHIPPED
from ...envs.compiling.cache import cache_folder

Hashes = dict[str, str]  # by path, which is relative if the file is under the current folder

_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_PACKAGE_FOLDERS = [
    Path(__file__).resolve().parents[2] / name for name in ("envs", "agents", "arena")
]


def hash_files(paths: Iterable[str | Path]) -> Hashes:
    """Of those that are files."""
    hashes, here = {}, Path.cwd()
    for name in paths:
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = Path(os.path.normpath(here / Path(name).expanduser()))
            if path.is_file():
                key = str(path.relative_to(here) if path.is_relative_to(here) else path)
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                hashes[f"shipped:{path.name}" if path.parent == SHIPPED else key] = digest
    return dict(sorted(hashes.items()))


@contextlib.contextmanager
def files_read() -> Iterator[set[str]]:
    """Gives a set that ends up with the user's own modules, and the files that the block reads."""
    found: set[str] = set()
    is_listening = True

    def listen(event: str, details: tuple[Any, ...]) -> None:
        is_named = is_listening and event == "open" and not isinstance(details[0], int)
        if is_named and not details[2] & (os.O_WRONLY | os.O_RDWR):
            found.add(os.fsdecode(details[0]))

    sys.addaudithook(listen)
    try:
        yield found
    finally:
        is_listening = False  # an audit hook cannot be removed
    modules = [module for name, module in sys.modules.copy().items() if "_main__" not in name]
    found.update(vars(one).get("__file__") or "" for one in modules if hasattr(one, "__dict__"))
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    others: list[str | Path] = [*libraries, *_SYSTEM_FOLDERS, *_PACKAGE_FOLDERS, cache_folder()]
    skipped = tuple(f"{os.path.realpath(folder)}{os.sep}" for folder in others)
    for name in list(found):
        is_derived = name.endswith(".pyc") or ".egg-info" in name or "site-packages" in name
        if is_derived or os.path.realpath(name).startswith(skipped):
            found.remove(name)
