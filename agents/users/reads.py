"""The files that a piece of code imports or opens."""

import contextlib
import functools
import math
import os
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, Self

from ...envs.compiling.cache import cache_folder
from ...envs.support.blame import is_users_file
from .source import named_files

Stamp = tuple[int, ...] | None  # it changes when the file does. None where there is no file
News = dict[str, Stamp]  # by absolute path, with None for a file that the code writes

_EVENTS = {"open", "exec", "import", "os.rename", "subprocess.Popen", "os.system"}
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/share/")
# Libraries open these in native code, which Python does not see.
_NATIVE = (".onnx", ".safetensors", ".h5", ".hdf5", ".tflite", ".sqlite", ".so", ".dylib", ".dll")
_SHIPPED = str(Path(__file__).parents[1] / "weights")
_COMPARED_BYTES = 2**16  # an edit to a small file may leave its size and its time as they were
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag

_watching: list["Reads"] = []
_busy = threading.local()


class Reads:
    """As a context, it notes what any thread reads. What the code itself writes is no input."""

    def __init__(self) -> None:
        self.packages: tuple[str, ...] = ()  # installed files that count, by how their paths begin
        self.has_children_since = math.inf  # what changes after that may be a child's answer
        self._stamps: News = {}
        self._news: News = {}
        self._replaced: set[str] = set()

    def __enter__(self) -> Self:
        _listen()
        _watching.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watching.remove(self)

    @property
    def files(self) -> list[str]:
        return sorted(name for name, one in self._stamps.items() if one and self._counts(name))

    def take_news(self) -> News:
        """The files that have been read for the first time, or in a new state, or written."""
        news, self._news = self._news, {}
        return {name: one for name, one in news.items() if self._counts(name)}

    def is_stale(self) -> bool:
        return any(one in self._replaced or stamp(one) != self._stamps[one] for one in self.files)

    def note(self, name: str, found: Stamp) -> None:
        if name not in self._stamps or self._stamps[name] not in (found, None):
            if name in self._stamps:
                self._replaced.add(name)
            self._stamps[name] = self._news[name] = found

    def repeat(self) -> None:
        """Tell whoever is watching, who would see nothing of modules that are loaded already."""
        for reads in _watching:
            for name in self.files:
                reads.note(name, self._stamps[name])

    def _counts(self, name: str) -> bool:
        if name.startswith((*self.packages, _SHIPPED)):
            return True
        if not is_users_file(name) or ".egg-info" in name:
            return False
        return not name.startswith(("/bin/", "/usr/bin/", "/usr/lib/", str(cache_folder())))


def note_module(file: str) -> None:
    _note_read(file)
    if is_users_file(file) and file.endswith(".py"):
        for named in named_files(Path(file), _NATIVE):
            _note_read(named)


def stamp(name: str) -> Stamp:
    path, _busy.is_stamping = Path(name), True
    try:
        with contextlib.suppress(OSError, ValueError):
            if path.is_file() and not name.startswith(_SYSTEM_FOLDERS):
                status = path.stat()
                if status.st_size < _COMPARED_BYTES and is_users_file(name):
                    return status.st_size, zlib.crc32(path.read_bytes())
                return status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return None
    finally:
        _busy.is_stamping = False


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hear)  # once, as it cannot be removed


def _hear(event: str, details: tuple[Any, ...]) -> None:
    if not _watching or event not in _EVENTS or getattr(_busy, "is_stamping", False):
        return
    match event, details:
        case "exec", (code,) if getattr(code, "co_name", "") == "<module>":
            note_module(code.co_filename)
        case "import", (_, str(extension_module), *_):
            _note_read(extension_module)
        case "os.rename", (_, file, *_):
            _note_written(file)
        case "open", (file, _, flags) if not isinstance(file, int):
            if flags & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
                _note_written(file)
            elif _module_of(next(_callers(), None)) != "tokenize":  # that only quotes source
                _note_read(file)
        case "subprocess.Popen" | "os.system", _ if _is_called_by_a_user():
            for reads in _watching:
                reads.has_children_since = min(reads.has_children_since, time.time() - _CLOCK_TICK)
            command = details[event != "os.system"]
            for word in command.split() if isinstance(command, str | bytes) else command:
                _note_read(word)


def _note_read(file: Any) -> None:
    if (name := _name_of(file)) and (found := stamp(name)):
        for reads in _watching:
            is_an_answer = not name.endswith(".py") and _changed(name) > reads.has_children_since
            reads.note(name, None if is_an_answer else found)


def _note_written(file: Any) -> None:
    for reads in _watching if (name := _name_of(file)) else ():
        reads.note(name, None)


def _name_of(file: Any) -> str:
    """Empty for what Python or Numba derives from source."""
    name = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
    return "" if "__pycache__" in name or name.endswith(".pyc") else name


def _changed(name: str) -> float:
    with contextlib.suppress(OSError):
        return Path(name).stat().st_mtime
    return 0.0


def _callers() -> Iterator[FrameType]:
    """The calls that led to an event, the innermost first."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return (frame for frame in frames if _module_of(frame) != __name__)


def _module_of(frame: FrameType | None) -> str:
    return str(frame and frame.f_globals.get("__name__"))


def _is_called_by_a_user() -> bool:
    for frame in _callers():
        if _module_of(frame).partition(".")[0] not in sys.stdlib_module_names:
            return is_users_file(frame.f_code.co_filename)
    return False
