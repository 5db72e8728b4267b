"""Reaching a Ray cluster, and calling functions on it."""

import contextlib
import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import Any

from ..users.sending import Parcel
from .children import folder_for_sockets

# Ray reads these two as it is imported, and has no arguments for them.
# Under `uv run` it would upload the current folder, and install the project again for each process.
_UV_SWITCH = "RAY_ENABLE_UV_RUN_RUNTIME_ENV"
_NETWORK_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # on any system, 0 means loopback
_switches_at_import: dict[str, str] = {}


@contextlib.contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[Any]:
    """Gives the `ray` module. "local" starts a cluster that only this machine can reach."""
    switches = {_UV_SWITCH: os.environ.get(_UV_SWITCH, "0")}
    if address == "local":
        switches[_NETWORK_SWITCH] = "0"
    ray = _import_ray(switches)
    if ray.is_initialized():
        yield ray
        return
    _check_ray_has(switches)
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
    """Runs functions as Ray tasks, which Ray runs again if their process is lost."""

    def __init__(self, ray: Any, wants_gpu: bool = False) -> None:
        """Two tasks share a GPU, so that one can work on the CPU while the other waits."""
        self.has_gpu = wants_gpu and ray.cluster_resources().get("GPU", 0) > 0
        self._task = ray.remote(
            num_cpus=1,
            num_gpus=0.5 * self.has_gpu,
            max_calls=0,  # with a GPU, Ray would else start a process for each task
            max_retries=10,
            scheduling_strategy="SPREAD",
        )(_call)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = self._task.remote(Parcel((function, arguments))).future()
        return future


def _call(task: Any) -> Parcel:
    function, arguments = task
    return Parcel(function(*arguments))


def _import_ray(switches: dict[str, str]) -> Any:
    is_first = "ray" not in sys.modules
    try:
        with _environment(switches):
            import ray
    except ImportError:
        advice = "pip install ray, or the project's cluster extra"
        raise ValueError(f"--ray needs Ray: {advice}") from None
    if is_first:
        _switches_at_import.update(switches)
    return ray


def _check_ray_has(switches: dict[str, str]) -> None:
    defaults = {
        _UV_SWITCH: "1" if "UV_RUN_RECURSION_DEPTH" in os.environ else "0",  # `uv run` sets that
        _NETWORK_SWITCH: "0" if sys.platform in ("darwin", "win32") else "1",
    }
    found = defaults | dict(os.environ) | _switches_at_import
    effects = {_UV_SWITCH: "upload this folder", _NETWORK_SWITCH: "listen to the whole network"}
    if wrong := [name for name, value in switches.items() if found[name] != value]:
        raise ValueError(
            f"Ray is already imported, and would {' and '.join(map(effects.__getitem__, wrong))}: "
            f"set {' and '.join(f'{name}=0' for name in wrong)} before it is imported, "
            "or call ray.init yourself first"
        )


def _start_on_loopback(ray: Any, **options: Any) -> None:
    # Even with no dashboard and no usage statistics, Ray asks for cloud metadata over HTTP. A proxy
    # without a host makes that fail before it connects. Its tasks get the user's proxy back.
    no_http = {"http_proxy": "http://", "no_proxy": "127.0.0.1,localhost"}
    users = {name: os.environ.get(name, os.environ.get(name.upper(), "")) for name in no_http}
    settings = {
        _NETWORK_SWITCH: "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_TMPDIR": os.environ.get("RAY_TMPDIR", folder_for_sockets()),
    }
    with _environment(settings | no_http):
        ray.init("local", include_dashboard=False, runtime_env={"env_vars": users}, **options)


@contextlib.contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def _check_is_listening(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise ValueError(f"cannot reach Ray at {address!r}: {error}") from None
