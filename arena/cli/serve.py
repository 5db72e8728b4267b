"""`python -m arena serve`: the play page."""

import contextlib
import importlib.util
import socket
import sys
from argparse import Namespace
from concurrent.futures import Future, ThreadPoolExecutor

from .flags import Parser, add_count_flags


def make_parser() -> Parser:
    parser = Parser("serve", "Play the agents in a browser. Needs the web extra.")
    add = parser.add_argument
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="besides the built-in ones")
    add("--port", type=int, default=8000, metavar="P", help="default: 8000; 0 picks a free one")
    add("--host", default="127.0.0.1", help="default: 127.0.0.1. There is no login")
    add("--max-seconds", type=float, default=10, metavar="S", help="for a search (default: 10)")
    add("--searches", type=int, metavar="N", help="at once (default: one for each core)")
    add_count_flags(parser, default_rules=None)  # the page chooses them
    return parser


def serve(options: Namespace) -> None:
    from ...agents.processes.cores import chosen_jobs
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.support.checks import finite_number, whole_number
    from ..runs.settings import label_agents
    from ..servers.messages import MAX_MESSAGE_BYTES
    from ..servers.web.menus import build_menus

    port = whole_number("--port", options.port, 0, 65535)
    seconds = finite_number("--max-seconds", options.max_seconds, low=0.001)
    searches = chosen_jobs(options.searches)
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn", "websockets"))):
        raise RuntimeError(
            "serve needs the project's web extra: pip install starlette uvicorn websockets"
        )
    import uvicorn

    from ..servers.web.server import Menus, Options, make_app

    named = label_agents(options.agents or [])
    menus = Future[Menus | None]()
    app = make_app(Options(options.host, seconds, searches, named, menus, options.all_alive))
    limits = {"ws_max_size": 2 * MAX_MESSAGE_BYTES, "timeout_graceful_shutdown": 2}
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", server_header=False, **limits))  # type: ignore[arg-type]
    # The main thread builds the agents, so that Ctrl-C can interrupt that.
    with _listening(options.host, port) as listener, ThreadPoolExecutor(1) as thread:
        host = f"[{options.host}]" if ":" in options.host else options.host
        address = f"http://{host}:{listener.getsockname()[1]}/"
        serving = thread.submit(server.run, [listener])
        try:
            with on_first_compile(lambda: _announce_starting(address)):
                menus.set_result(build_menus(named))
            with contextlib.suppress(KeyboardInterrupt):
                print(f"Play at {address} (Ctrl-C stops)", flush=True)
                serving.result()
        finally:
            if not menus.done():
                menus.set_result(None)
            server.should_exit = True


def _announce_starting(address: str) -> None:
    from ..console.progress import announce_compiling

    print(f"Starting at {address}", file=sys.stderr)
    announce_compiling()


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ValueError(f"cannot listen on {host}, port {port}: {error}") from None
