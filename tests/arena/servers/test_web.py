"""The server, apart from its pages."""

import http.client
import json
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from browsing import serving
from helpers import wait_until

CHOOSE = {"type": "choose", "requestId": "a", "game": "go", "agent": "slow"}


def test_the_server_starts_or_refuses_before_it_compiles_anything(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache := Path("cache").absolute()))
    with serving() as server:
        assert len(json.load(urlopen(f"http://{server.address}/api/menu"))) == 7
    flags = ["--game", "hex", "--agents", "mcts-value:net=connect-four-1"]
    refused = subprocess.run(
        [sys.executable, "-m", "arena", "serve", *flags], capture_output=True, text=True, timeout=60
    )
    assert (refused.returncode, "plays no game on the page" in refused.stderr) == (2, True)
    assert not [*cache.rglob("*.nbc")]


def test_no_more_searches_run_at_once_than_allowed(server):
    sockets = [connect(f"ws://{server.address}/worker", proxy=None) for _ in range(3)]
    for socket in sockets[:2]:
        socket.send(json.dumps(CHOOSE))
    before = server.cpu_times().user
    wait_until(lambda: server.cpu_times().user > before + 0.5)
    sockets[2].send(json.dumps(CHOOSE | {"agent": "random"}))
    with pytest.raises(TimeoutError):
        sockets[2].recv(0.5)
    sockets[0].close()
    assert json.loads(sockets[2].recv(60))["type"] == "result"
    sockets[2].send(json.dumps(CHOOSE | {"agent": "agent.py:Agent"}))
    assert "agent must be one of" in sockets[2].recv(60)
    sockets[1].send("x" * 200_000)
    with pytest.raises(ConnectionClosed):
        sockets[1].recv(60)
    sockets[2].close()


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/", None, {}, 200),
        ("/mlp", None, {"Host": "localhost"}, 200),
        ("/", None, {"Host": "other.example"}, 403),
        ("/", None, {"Host": "127.0.0.1.other.example"}, 403),
        ("/api/position", "{}", {"Origin": "http://other.example"}, 403),
        ("/api/position", "{}", {"Origin": "null"}, 403),
        ("/api/position", "{}", {}, 400),
        ("/api/position", "[" * 60_000, {}, 400),
        ("/api/position", " " * 70_000, {}, 413),
        ("/api/count", '{"game": "tictactoe"}', {}, 400),
        ("/api/count", '{"game": "go", "dead": 3}', {}, 400),
        ("/api/count", '{"game": "go", "dead": [], "toggle": 3}', {}, 400),
        ("/api/win-rates", '{"game": "go", "start": 1}', {}, 400),
        ("/api/to-sgf", '{"game": "go", "info": {"B": "aa"}}', {}, 400),
        ("/api/record?game=2", "(;)", {}, 400),
        ("/api/record?game=x", "(;)", {}, 400),
        ("/../server.py", None, {}, 404),
    ],
    ids=lambda value: str(value)[:30],
)
def test_requests_are_checked(server, path, body, headers, status):
    connection = http.client.HTTPConnection(server.address, timeout=60)
    connection.request("POST" if body else "GET", path, body, headers)
    assert connection.getresponse().status == status


def test_another_sites_page_gets_no_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{server.address}/worker", origin="http://other.example", proxy=None)


def test_a_record_becomes_a_position_and_a_record_again(server):
    def post(route, body):
        connection = http.client.HTTPConnection(server.address, timeout=60)
        connection.request("POST", f"/api/{route}", body)
        return json.load(connection.getresponse())

    position = post("record", "(;SZ[5]KM[2]AB[aa][bb];W[cc])")["position"]
    edits = [{"after": 0, "toPlay": 1, "black": [0, 6]}]
    rules = {"game": "go", "size": 5, "komi": 2, "ko": "positional"}
    assert position == rules | {"rules": "chinese", "edits": edits, "moves": [12]}
    assert post("position", json.dumps(position))["grid"][12] == -1
    text = post("to-sgf", json.dumps(position | {"info": {"PB": "A", "RE": "B+R"}}))["sgf"]
    assert all(part in text for part in ("PB[A]", "RE[B+R]", "W[cc]"))
