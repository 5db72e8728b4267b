"""Workers and self-play on a Ray cluster. Each node needs the same version of Jigo."""

import contextlib
import dataclasses
import functools
import logging
import os
import re
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from ...agents.nets.loading import NET_FILE
from ..schedule import Fixture
from .pool_worker import Played, Ready
from .referee import Job
from .worker_process import GRACE_SECONDS, WorkerLost, WorkerProcess, own_import_path

MAX_LUGGAGE_BYTES = 2**30
_LOOPBACK = "127.0.0.1"


class Luggage(NamedTuple):
    """What a node needs besides the job. All paths are absolute, on the caller's machine."""

    version: str
    home: str
    directory: str
    import_path: list[str]
    files: dict[str, bytes]


@contextlib.contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[Any]:
    """Gives the `ray` module. "local" starts a cluster that only this machine can reach."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: loopback
        options |= {"include_dashboard": False, "_node_ip_address": _LOOPBACK, "num_cpus": cpus}
    try:
        import ray
    except ImportError:
        raise ValueError(
            "--ray needs Ray: pip install ray, or the project's cluster extra"
        ) from None
    if ray.is_initialized():
        yield ray
        return
    _check_is_listening(address)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            ray.init(address, **options)
    except Exception as error:
        raise ValueError(f"cannot reach Ray at {address!r}: {error}") from None
    try:
        yield ray
    finally:
        ray.shutdown()


@contextlib.contextmanager
def slots(
    address: str, count: int | None, job: Job, ready: Ready, directory: Path
) -> Iterator[list["RemoteSlot"]]:
    """`count` workers, or one for each core that the cluster has free."""
    luggage = _pack(ready, directory)
    with connected(address, count) as ray:
        cores = max(int(ray.available_resources().get("CPU", 0)), 1)
        shared = ray.put(job), ray.put(luggage)
        started = [RemoteSlot(ray, *shared) for _ in range(min(count or cores, cores))]
        try:
            yield started
        finally:
            for slot in started:
                slot.end()


def _pack(ready: Ready, directory: Path) -> Luggage:
    """The files that the agents read, and the Python files beside those, for late imports."""
    names = [name for hashes in (*ready.hashes.values(), ready.game_files) for name in hashes]
    paths = {directory / name for name in names if not name.startswith("shipped:")}
    folders = {path.parent for path in paths if path.suffix == ".py"}
    paths |= {path for folder in folders for path in folder.glob("*.py") if path.is_file()}
    # Programs are not sent, as they may need libraries that are not.
    paths = {path for path in paths if path.suffix or not os.access(path, os.X_OK)}
    if sum(path.stat().st_size for path in paths) > MAX_LUGGAGE_BYTES:
        raise ValueError("the agents' files are over the limit of 1 GB for a cluster")
    import_path = own_import_path()
    files = {str(path): path.read_bytes() for path in paths}
    return Luggage(metadata.version("jigo"), str(Path.home()), str(directory), import_path, files)


class RemoteWorker:
    """A Ray actor: a worker whose files lie under a folder that stands in for the caller's root."""

    def __init__(self, job: Job, luggage: Luggage) -> None:
        self._job, self._luggage = job, luggage
        self._worker: WorkerProcess | None = None
        self._root = tempfile.TemporaryDirectory(prefix="jigo-")

    def close(self) -> None:
        if self._worker is not None:
            self._worker.dismiss()
            self._worker.end(GRACE_SECONDS)
        self._root.cleanup()

    def play(self, batch: list[Fixture]) -> Played | Exception:
        try:
            self._worker = self._worker or self._start()
            return self._worker.play(batch)
        except (RuntimeError, ValueError, OSError) as error:
            self._worker = None
            return error

    def _start(self) -> WorkerProcess:
        luggage = self._luggage
        if (version := metadata.version("jigo")) != luggage.version:
            raise RuntimeError(f"a node has Jigo {version}, and this machine {luggage.version}")
        root = self._root.name
        Path(root + luggage.directory).mkdir(parents=True, exist_ok=True)
        for name, content in luggage.files.items():
            Path(root + name).parent.mkdir(parents=True, exist_ok=True)
            Path(root + name).write_bytes(content)
        entrants = {
            label: _moved(entrant, luggage, root) if isinstance(entrant, str) else entrant
            for label, entrant in self._job.entrants.items()
        }
        import_path = [*(root + folder for folder in luggage.import_path), *sys.path]
        job = dataclasses.replace(self._job, entrants=entrants)
        return WorkerProcess(job, Path(root + luggage.directory), import_path)


class RemoteSlot:
    def __init__(self, ray: Any, job: Any, luggage: Any) -> None:
        self._ray = ray
        actors = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(RemoteWorker)
        self._start = functools.partial(actors.remote, job, luggage)
        self._actor: Any = None

    def submit(self, batch: list[Fixture]) -> Future[Played]:
        self._actor = self._actor or self._start()
        played: Future[Played] = Future()

        def relay(call: Future[Any]) -> None:
            if call.exception() is not None:
                self._actor = None
                played.set_exception(WorkerLost("a Ray worker was lost"))
            elif isinstance(call.result(), Exception):
                played.set_exception(call.result())
            else:
                played.set_result(call.result())

        self._actor.play.remote(batch).future().add_done_callback(relay)
        return played

    def end(self) -> None:
        if self._actor is not None:
            self._ray.wait([self._actor.close.remote()], timeout=GRACE_SECONDS)
            self._ray.kill(self._actor)


class RemoteExecutor(Executor):
    """Runs functions as Ray tasks, which Ray runs again if their worker is lost."""

    def __init__(self, ray: Any) -> None:
        self._task = ray.remote(num_cpus=1, max_retries=10, scheduling_strategy="SPREAD")(_call)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = self._task.remote(function, *arguments).future()
        return future


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _moved(spec: str, luggage: Luggage, root: str) -> str:
    """The spec, with absolute paths of files that were sent pointing at the copies."""

    def move(match: re.Match[str]) -> str:
        path = os.path.normpath(match[0].replace("~", luggage.home, match[0][0] == "~"))
        is_sent = path in luggage.files or f"{path}/{NET_FILE}" in luggage.files
        return root + path if is_sent else match[0]

    words = re.sub(r"(?<=[\s=])[/~][^\s:,]+", move, spec)  # in an engine's command line
    return re.sub(r"(?:^|(?<==))[/~][^:,]+", move, words)


def _check_is_listening(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise ValueError(f"cannot reach Ray at {address!r}: {error}") from None
