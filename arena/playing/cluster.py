"""Workers and self-play on a Ray cluster. Each node needs the same version of Jigo."""

import contextlib
import dataclasses
import functools
import logging
import os
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from importlib import metadata
from pathlib import Path
from typing import Any

from ...agents.outside.processes import folder_for_sockets
from ..runs.schedule import Fixture
from .bundle import Bundle
from .pool_worker import Played, Ready
from .referee import Job
from .worker_process import GRACE_SECONDS, WorkerLost, WorkerProcess


@contextlib.contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[Any]:
    """Gives the `ray` module. "local" starts a cluster that only this machine can reach."""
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
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        with contextlib.redirect_stdout(sys.stderr):
            if address == "local":
                _start_on_loopback(ray, num_cpus=cpus, **options)
            else:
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
    bundle = Bundle.of(ready, directory)
    with connected(address, count) as ray:
        cores = max(int(ray.available_resources().get("CPU", 0)), 1)
        shared = ray.put(job), ray.put(bundle)
        started = [RemoteSlot(ray, *shared) for _ in range(min(count or cores, cores))]
        try:
            yield started
        finally:
            for slot in started:
                slot.end()


class RemoteWorker:
    """A Ray actor: a worker whose files lie under a folder that stands in for the caller's root."""

    def __init__(self, job: Job, bundle: Bundle) -> None:
        self._job, self._bundle = job, bundle
        self._worker: WorkerProcess | None = None
        self._root = tempfile.TemporaryDirectory(prefix="jigo-")
        self._playing = threading.Lock()

    def close(self) -> None:
        """After Ctrl-C, this runs beside `play`, and ends it."""
        if (worker := self._worker) is not None:
            worker.dismiss()
            worker.end(0 if self._playing.locked() else GRACE_SECONDS)
        with self._playing:
            self._root.cleanup()

    def play(self, batch: list[Fixture]) -> Played | Exception:
        with self._playing:
            try:
                self._worker = self._worker or self._start()
                return self._worker.play(batch)
            except (RuntimeError, ValueError, OSError) as error:
                self._worker = None
                return error

    def _start(self) -> WorkerProcess:
        bundle, root = self._bundle, self._root.name
        if (version := metadata.version("jigo")) != bundle.version:
            raise RuntimeError(f"a node has Jigo {version}, and this machine {bundle.version}")
        bundle.unpack(root)
        entrants = {
            label: bundle.relocated(entrant, root) if isinstance(entrant, str) else entrant
            for label, entrant in self._job.entrants.items()
        }
        import_path = [*(root + folder for folder in bundle.import_path), *sys.path]
        job = dataclasses.replace(self._job, entrants=entrants)
        return WorkerProcess(job, Path(root + bundle.directory), import_path)


class RemoteSlot:
    def __init__(self, ray: Any, job: Any, bundle: Any) -> None:
        self._ray = ray
        actors = ray.remote(num_cpus=1, max_concurrency=2, scheduling_strategy="SPREAD")(
            RemoteWorker
        )
        self._start = functools.partial(actors.remote, job, bundle)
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
        if (actor := self._actor) is not None:  # `relay` may drop it meanwhile
            self._ray.wait([actor.close.remote()], timeout=GRACE_SECONDS)
            self._ray.kill(actor)


class RemoteExecutor(Executor):
    """Runs functions as Ray tasks, which Ray runs again if their worker is lost."""

    def __init__(self, ray: Any) -> None:
        self._task = ray.remote(num_cpus=1, max_retries=10, scheduling_strategy="SPREAD")(_call)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = self._task.remote(function, *arguments).future()
        return future


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _start_on_loopback(ray: Any, **options: Any) -> None:
    """Ray has no options for this, so two of its settings are replaced while it starts."""
    from unittest.mock import patch

    environment = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this means loopback
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_TMPDIR": os.environ.get("RAY_TMPDIR", folder_for_sockets()),
    }
    with (
        patch.dict(os.environ, environment),
        # This process read the first variable when it imported Ray.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no usage statistics, this server asks for cloud metadata.
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", include_dashboard=False, **options)


def _check_is_listening(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise ValueError(f"cannot reach Ray at {address!r}: {error}") from None
