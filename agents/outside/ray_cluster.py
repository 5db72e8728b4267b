"""Reaching a Ray cluster, and calling functions on it."""

import contextlib
import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import Any

import cloudpickle

from .processes import folder_for_sockets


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


class RemoteExecutor(Executor):
    """Runs functions as Ray tasks, which Ray runs again if their worker is lost."""

    def __init__(self, ray: Any) -> None:
        self._task = ray.remote(num_cpus=1, max_retries=10, scheduling_strategy="SPREAD")(_call)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        # Ray's own copy of cloudpickle has not been told which modules a node cannot import.
        future: Future[Any] = self._task.remote(cloudpickle.dumps((function, arguments))).future()
        return future


def _call(pickled: bytes) -> Any:
    function, arguments = cloudpickle.loads(pickled)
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
