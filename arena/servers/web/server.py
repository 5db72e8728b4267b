"""The ASGI application behind `serve`. It keeps no games: each tab holds its own."""

import asyncio
import contextlib
import ipaddress
import queue
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from ....agents.users.loading import locate
from ....envs.go.sgf_text import MAX_BYTES as MAX_SGF_BYTES
from ..messages import MAX_MESSAGE_BYTES, Message, decode
from ..worker import Worker
from . import go, positions, records
from .assets import STATIC, mlp_page
from .menu import Menu

MAX_CONNECTIONS = 32
_MAX_UNREAD = 64  # messages on one connection, in either direction
_SCRIPTS = ("board", "engine", "graph", "match", "table", "wording", "go", "view", "play", "games")
_FILES = {
    "/": ("play.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in _SCRIPTS},
}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-cache",
}

Endpoint = Callable[[Request], Awaitable[Response]]


@dataclass(frozen=True)
class Options:
    host: str
    max_seconds: float
    searches: int
    menu: Menu


def make_app(options: Options) -> Starlette:
    turns, connections = threading.Semaphore(options.searches), set[WebSocket]()

    async def menu(_: Request) -> Response:
        return JSONResponse(options.menu.entries)

    async def worker(socket: WebSocket) -> None:
        if len(connections) >= MAX_CONNECTIONS:
            return await socket.close(1013)
        connections.add(socket)
        try:
            return await _serve_worker(socket, options, turns)
        finally:
            connections.remove(socket)

    def of_json(function: Callable[[Menu, Message], Message]) -> Endpoint:
        return _api(lambda body, _: function(options.menu, decode(body)), MAX_MESSAGE_BYTES)

    posted = {
        "position": of_json(positions.describe_position),
        "hints": of_json(positions.hints),
        "win-rates": of_json(positions.win_rates),
        "count": of_json(go.count),
        "ownership": of_json(go.ownership),
        "to-sgf": of_json(records.position_as_sgf),
        "record": _api(
            lambda body, query: records.open_record(body, query.get("game", "1")), MAX_SGF_BYTES
        ),
    }
    headers = _HEADERS | {"Content-Security-Policy": _POLICY}
    pages = {
        path: Response((STATIC / name).read_bytes(), 200, headers, kind)
        for path, (name, kind) in _FILES.items()
    }
    pages["/mlp"] = HTMLResponse(mlp_page(is_served=True), 200, _HEADERS)
    routes = [
        *(Route(path, page, methods=["GET"]) for path, page in pages.items()),
        Route("/api/menu", menu, methods=["GET"]),
        *(Route(f"/api/{name}", one, methods=["POST"]) for name, one in posted.items()),
        WebSocketRoute("/worker", worker),
    ]
    return Starlette(routes=routes, middleware=[Middleware(_OwnPageOnly, options.host)])


class _OwnPageOnly:
    """Turns away other sites' pages, also those whose name has been pointed at this machine."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._allows(Headers(scope=scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Wrong Host or Origin", 403)(scope, receive, send)

    def _allows(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", self._host):
                return True
            # A page can rebind a name, but not an address.
            return ipaddress.ip_address(name).is_loopback or self._host in ("0.0.0.0", "::")
        except ValueError:
            return False


def _api(function: Callable[[bytes, Mapping[str, str]], Message], limit: int) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    refusal = {"message": f"that is over the limit of {limit:,} bytes"}
                    return JSONResponse(refusal, 413)
            answer = await run_in_threadpool(function, bytes(body), request.query_params)
            return JSONResponse(answer)
        except (ValueError, RecursionError, ClientDisconnect) as error:
            return JSONResponse({"message": ascii(str(error)[:500])[1:-1]}, 400)
        except Exception as error:  # a user's game may raise anything
            return JSONResponse({"message": ascii(f"the game raised {locate(error)}")[1:-1]}, 500)

    return endpoint


class _SocketPort:
    """Between the worker's threads and the event loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.requests: queue.SimpleQueue[str | bytes | None] = queue.SimpleQueue()
        self.replies: asyncio.Queue[str] = asyncio.Queue()
        self.is_open = True

    def receive(self) -> str | bytes | None:
        message = self.requests.get()
        return message if self.is_open else None

    def send(self, message: str) -> None:
        with contextlib.suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self.replies.put_nowait, message)


async def _serve_worker(socket: WebSocket, options: Options, turns: threading.Semaphore) -> None:
    await socket.accept()
    port = _SocketPort()
    menu = options.menu
    worker = Worker(port, options.max_seconds, menu.agents, turns, 4, menu.own_games)

    async def forward_replies() -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await socket.send_text(await port.replies.get())

    sender = asyncio.create_task(forward_replies())
    threading.Thread(target=worker.run, daemon=True).start()
    try:
        while port.requests.qsize() + port.replies.qsize() < _MAX_UNREAD:
            event: Any = await socket.receive()
            if event["type"] == "websocket.disconnect":
                return
            port.requests.put(event.get("text") or event.get("bytes") or "")
        await socket.close(1008)
    finally:
        sender.cancel()
        port.is_open = False
        port.requests.put(None)
        worker.abandon()
