"""Referees on a Ray cluster. Each node needs the same version of Jigo."""

import contextlib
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

from ...agents.processes.piped import GRACE_SECONDS
from ...agents.processes.ray_cluster import connected
from ..runs.schedule import Fixture
from .bundle import Bundle
from .referee import Played, Referee, Tournament
from .referee_process import RefereeLost, RefereeProcess


@contextlib.contextmanager
def remote_referees(
    address: str, count: int | None, tournament: Tournament, bundle: Bundle
) -> Iterator[list["RemoteReferee"]]:
    """`count` of them, or one for each core that the cluster has free."""
    with connected(address, count) as ray, contextlib.ExitStack() as stack:
        cores = max(int(ray.available_resources().get("CPU", 0)), 1)
        shared = ray.put(tournament), ray.put(bundle)
        referees = (RemoteReferee(ray, *shared) for _ in range(min(count or cores, cores)))
        yield [stack.enter_context(contextlib.closing(referee)) for referee in referees]


class RefereeActor:
    """On a node, with its files under a folder that stands in for the caller's root."""

    def __init__(self, tournament: Tournament, bundle: Bundle) -> None:
        self._tournament, self._bundle = tournament, bundle
        self._referee: RefereeProcess | None = None
        self._root = tempfile.TemporaryDirectory(prefix="jigo-")
        self._playing = threading.Lock()

    def close(self) -> None:
        """After Ctrl-C, this runs beside `play`, and ends it."""
        if (referee := self._referee) is not None:
            referee.dismiss()
            referee.end(gently=not self._playing.locked())
        with self._playing:
            self._root.cleanup()

    def play(self, batch: list[Fixture]) -> Played | Exception:
        with self._playing:
            try:
                self._referee = self._referee or self._start()
                played: Played = self._referee.call(Referee.play, batch)
            except (RuntimeError, ValueError, OSError) as error:
                self._referee = None
                return error
        root = os.path.realpath(self._root.name)
        hashes = {
            label: {name.removeprefix(root): digest for name, digest in some.items()}
            for label, some in played.hashes.items()
        }
        return played._replace(hashes=hashes)

    def _start(self) -> RefereeProcess:
        bundle, root = self._bundle, self._root.name
        settings, game, entrants, limits = self._tournament
        if (version := metadata.version("jigo")) != bundle.version:
            raise RuntimeError(f"a node has Jigo {version}, and this machine {bundle.version}")
        bundle.unpack(root)
        entrants = {label: bundle.relocated(one, root) for label, one in entrants.items()}
        tournament = Tournament(settings, bundle.relocated(game, root), entrants, limits)
        import_path = [*(root + folder for folder in bundle.import_path), *sys.path]
        return RefereeProcess(tournament, Path(root + bundle.directory), import_path)


class RemoteReferee:
    """The caller's end of an actor."""

    def __init__(self, ray: Any, tournament: Any, bundle: Any) -> None:
        remote = ray.remote(num_cpus=1, max_concurrency=2, scheduling_strategy="SPREAD")
        self._start = functools.partial(remote(RefereeActor).remote, tournament, bundle)
        self._ray = ray
        self._actor: Any = None

    def submit(self, batch: list[Fixture]) -> Future[Played]:
        self._actor = self._actor or self._start()
        played: Future[Played] = Future()

        def relay(call: Future[Any]) -> None:
            if call.exception() is not None:
                self._actor = None
                played.set_exception(RefereeLost("a referee on the cluster was lost"))
            elif isinstance(call.result(), Exception):
                played.set_exception(call.result())
            else:
                played.set_result(call.result())

        self._actor.play.remote(batch).future().add_done_callback(relay)
        return played

    def close(self) -> None:
        if (actor := self._actor) is not None:  # `relay` may drop it meanwhile
            self._ray.wait([actor.close.remote()], timeout=GRACE_SECONDS)
            self._ray.kill(actor)
