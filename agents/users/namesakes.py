"""The program's own modules whose names a scope's folders also have: hide them, or share them."""

import contextlib
import importlib.util
import sys
from collections.abc import Container
from pathlib import Path
from types import ModuleType

import psutil

from ...envs.support.blame import is_users_file
from .reads import note_module
from .source import imported_names, named_files


class Namesakes:
    def __init__(self, folders: list[str]) -> None:
        self._homes: dict[str, Path] = {}  # by a top-level module's name: the first folder with it
        self._verdicts: dict[str, tuple[ModuleType, bool]] = {}
        for folder in map(Path, reversed(folders)):
            with contextlib.suppress(OSError):
                names = (one.name.partition(".")[0] for one in folder.iterdir() if _is_module(one))
                self._homes |= dict.fromkeys(names, folder.resolve())

    def take_out(self, loaded: Container[str]) -> dict[str, ModuleType]:
        """From `sys.modules`, all that the scope must not see. It has `loaded` some of its own."""
        names = sys.modules.keys() & self._homes
        hidden = [name for name in names if name in loaded or self._must_hide(name)]
        return {part: sys.modules.pop(part) for name in hidden for part in _parts_of(name)}

    def _must_hide(self, name: str) -> bool:
        """One that is the same file, and is up to date, is shared.

        An agent and the game that it is given then agree about the game's classes.
        """
        module = sys.modules[name]
        if name not in self._verdicts or self._verdicts[name][0] is not module:
            self._verdicts[name] = module, False  # modules may import one another
            files = [getattr(sys.modules[part], "__file__", None) for part in _parts_of(name)]
            paths = [Path(file).resolve() for file in files if file]
            if name != "__main__" and all(map(is_users_file, paths)):
                self._verdicts[name] = module, not self._can_share(name, paths)
        return self._verdicts[name][1]

    def _can_share(self, name: str, paths: list[Path]) -> bool:
        home = self._homes[name] / name
        if not all(home in (path.with_suffix(""), *path.parents) for path in paths):
            return False
        imported = {other for path in paths for other in imported_names(path)}
        others = imported & self._homes.keys() & sys.modules.keys()
        if any(map(_may_have_changed, paths)) or any(map(self._must_hide, others)):
            return False
        for path in paths:
            note_module(str(path))
        return True


def _is_module(path: Path) -> bool:
    return path.suffix in (".py", ".so", ".pyd") or path.name.isidentifier()


def _parts_of(name: str) -> list[str]:
    """A module, and those in it if it is a package."""
    if not hasattr(sys.modules[name], "__path__"):
        return [name]
    return [part for part in list(sys.modules) if part.partition(".")[0] == name]


def _may_have_changed(path: Path) -> bool:
    """Since the program imported it, which is when its bytecode was written, or else later."""
    imported = psutil.Process().create_time()
    with contextlib.suppress(OSError):
        imported = max(imported, Path(importlib.util.cache_from_source(path)).stat().st_mtime)
    try:
        return any(file.stat().st_mtime > imported for file in (path, *named_files(path)))
    except OSError:
        return True
