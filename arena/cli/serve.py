"""The commands `serve` and `export`."""

import contextlib
import importlib.util
import socket
import sys
from argparse import Namespace
from concurrent.futures import Future, ThreadPoolExecutor

from ...agents import make_agent
from ...agents.basic.levels import LEVELS
from ...envs import Game, Go, TicTacToe
from ...envs.checks import finite_number, whole_number
from ...envs.compiling.kernels import on_first_compile
from ...envs.files import write_whole
from ..console.progress import announce_compiling
from ..console.text import printable
from ..playing.cores import chosen_jobs
from ..playing.players import reset_or_refuse
from ..runs.settings import label_agents
from ..servers.messages import MAX_MESSAGE_BYTES
from ..servers.web.assets import mlp_page

_GAMES: dict[str, Game] = {"tictactoe": TicTacToe(), **{f"go{n}": Go(n) for n in (9, 13, 19)}}
_SEARCHES = ["mcts", "rave", "mcts-value"]


def serve(options: Namespace) -> None:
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
    app = make_app(Options(options.host, seconds, searches, named, menus))
    limits = {"ws_max_size": 2 * MAX_MESSAGE_BYTES, "timeout_graceful_shutdown": 2}
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", server_header=False, **limits))  # type: ignore[arg-type]
    # The main thread builds the agents, so that Ctrl-C can interrupt that.
    with _listening(options.host, port) as listener, ThreadPoolExecutor(1) as thread:
        host = f"[{options.host}]" if ":" in options.host else options.host
        address = f"http://{host}:{listener.getsockname()[1]}/"
        serving = thread.submit(server.run, [listener])
        try:
            with on_first_compile(lambda: _announce_starting(address)):
                menus.set_result(_menus(named))
            with contextlib.suppress(KeyboardInterrupt):
                print(f"Play at {address} (Ctrl-C stops)", flush=True)
                serving.result()
        finally:
            if not menus.done():
                menus.set_result(None)
            server.should_exit = True


def export(options: Namespace) -> None:
    write_whole(options.file.expanduser(), mlp_page(options.weights).encode())
    print(printable(f"Open {options.file} in a browser. It needs no network."))


def _announce_starting(address: str) -> None:
    print(f"Starting at {address}", file=sys.stderr)
    announce_compiling()


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise ValueError(f"cannot listen on {host}, port {port}: {error}") from None


def _menus(named: dict[str, str]) -> dict[str, list[str]]:
    """Every agent tries every game, which also compiles it before a person has to wait for it."""
    built_in = {"tictactoe": ["random", "minimax", "mlp", *_SEARCHES]}
    menus = {name: built_in.get(name, ["random", *LEVELS, *_SEARCHES]) for name in _GAMES}
    agents = {label: make_agent(spec) for label, spec in named.items()}  # to refuse one early
    for name in ("tictactoe", "go9"):
        for spec in menus[name]:
            make_agent(spec).reset(_GAMES[name], 0)
    for label, spec in named.items():
        agent, refusals = agents[label], []
        for name, game in _GAMES.items():
            try:
                reset_or_refuse(agent, spec, game, 0)
                menus[name] = [label, *(other for other in menus[name] if other != label)]
            except ValueError as error:
                refusals.append(error)
        if len(refusals) == len(_GAMES):
            raise refusals[1]
    return menus
