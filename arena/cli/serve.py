"""`python -m arena serve`: the play page."""

import contextlib
import importlib.util
import socket
from argparse import Namespace

from .flags import Parser, add_count_flags, add_game_flags
from .game_of_run import game_of_run


def make_parser() -> Parser:
    parser = Parser("serve", "Play the agents in a browser. Needs the web extra.")
    add = parser.add_argument
    add("--agents", nargs="+", action="extend", metavar="SPEC", help="or training folders")
    add("--port", type=int, default=8000, metavar="P", help="default: 8000; 0 picks a free one")
    add("--host", default="127.0.0.1", help="default: 127.0.0.1. There is no login")
    add("--max-seconds", type=float, default=10, metavar="S", help="for a search (default: 10)")
    add("--searches", type=int, metavar="N", help="at once (default: one for each core)")
    add_count_flags(parser, default_rules=None)  # the page chooses them
    add_game_flags(parser, "each of Jigo's, or that of a training folder")
    return parser


def serve(options: Namespace) -> None:
    from ...agents.nets.loading import is_training_folder
    from ...agents.processes.cores import chosen_jobs
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.support.checks import finite_number, whole_number
    from ..console.progress import announce_compiling
    from ..runs.games import game_flags
    from ..servers.messages import MAX_MESSAGE_BYTES
    from ..servers.web.menu import Menu

    port = whole_number("--port", options.port, 0, 65535)
    seconds = finite_number("--max-seconds", options.max_seconds, low=0.001)
    searches = chosen_jobs(options.searches)
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn", "websockets"))):
        raise RuntimeError(
            "serve needs the project's web extra: pip install starlette uvicorn websockets"
        )
    import uvicorn

    from ..servers.web.server import Options, make_app

    entrants = options.agents or []
    folder = next(filter(is_training_folder, entrants), None)
    with on_first_compile(announce_compiling):
        is_chosen = options.game or game_flags(options) or folder
        game = game_of_run(options, folder or "") if is_chosen else None
        menu = Menu(game, entrants, options.all_alive)
    app = make_app(Options(options.host, seconds, searches, menu))
    limits = {"ws_max_size": 2 * MAX_MESSAGE_BYTES, "timeout_graceful_shutdown": 2}
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", server_header=False, **limits))  # type: ignore[arg-type]
    with _listening(options.host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        host = f"[{options.host}]" if ":" in options.host else options.host
        print(f"Play at http://{host}:{listener.getsockname()[1]}/ (Ctrl-C stops)", flush=True)
        server.run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ValueError(f"cannot listen on {host}, port {port}: {error}") from None
