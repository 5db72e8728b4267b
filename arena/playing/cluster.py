"""Workers on a Ray cluster. Each node needs the same version of Jigo."""

import contextlib
import dataclasses
import functools
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from importlib import metadata
from pathlib import Path
from typing import Any

from ...agents.processes.ray_cluster import connected
from ..runs.schedule import Fixture
from .bundle import Bundle
from .pool_worker import Played
from .referee import Job
from .worker_process import GRACE_SECONDS, WorkerLost, WorkerProcess


@contextlib.contextmanager
def slots(
    address: str, count: int | None, job: Job, bundle: Bundle
) -> Iterator[list["RemoteSlot"]]:
    """`count` workers, or one for each core that the cluster has free."""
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
                return self._as_at_home(self._worker.play(batch))
            except (RuntimeError, ValueError, OSError) as error:
                self._worker = None
                return error

    def _as_at_home(self, played: Played) -> Played:
        root = os.path.realpath(self._root.name)
        hashes = {
            label: {name.removeprefix(root): digest for name, digest in some.items()}
            for label, some in played.hashes.items()
        }
        return played._replace(hashes=hashes)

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
        game = self._job.game
        game = bundle.relocated(game, root) if isinstance(game, str) else game
        job = dataclasses.replace(self._job, game=game, entrants=entrants)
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
