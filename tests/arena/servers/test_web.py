"""The server, and the pages in real Chromium."""

import http.client
import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from socket import create_server

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from helpers import NASTY_NAMES, find_program, wait_until
from jigo.agents import make_agent
from jigo.agents.basic.ranking import open_positions
from jigo.arena.cli import main
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, load_sgf
from jigo.envs.game import replay

expect.set_options(timeout=60_000)
AGENTS = ["mcts:seconds=1000,name=slow", "level1:name=<b>mine</b>"]
CHOOSE = {"type": "choose", "requestId": "a", "game": "go", "agent": "slow"}


@pytest.fixture(scope="module")
def server():
    flags = ["--port", "0", "--max-seconds", "1000", "--searches", "2", "--agents", *AGENTS]
    with psutil.Popen(
        [sys.executable, "-m", "arena", "serve", *flags], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.address = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    program = find_program("chromium")
    with sync_playwright() as playwright:
        quiet = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[quiet])


@pytest.fixture
def visit(browser):
    """Opens tabs. A script error, a dialog or a request to anywhere else fails the test."""
    problems = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:

        def open_tab(place):
            page, url = (
                context.new_page(),
                place.absolute().as_uri() if isinstance(place, Path) else f"http://{place}/",
            )
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: problems.append(dialog))
            page.on(
                "request", lambda sent: sent.url.startswith((url, "blob:")) or problems.append(sent)
            )
            page.goto(url)
            return page

        yield open_tab
    assert problems == []


def start(page, game, agent, seat=0):
    expect(page.locator("#status")).not_to_be_empty()
    for name, value in (("game", game), ("agent", agent), ("seat", str(seat))):
        page.select_option(f"#{name}", value)
    page.click("#start")
    expect(page.locator("#matchup")).to_contain_text(f"against {agent}")


def click(page, action, size, offset=0):
    row, column = divmod(action, size)
    script = "([x, y]) => new DOMPoint(x, y).matrixTransform(byId('board').getScreenCTM()).toJSON()"
    point = page.evaluate(script, [column + offset, row + offset])
    page.mouse.click(point["x"], point["y"])


def moves_of(page):
    """Once the page has nothing more to do."""
    wait_until(lambda: page.evaluate("!activity"))
    return page.evaluate("match.position.moves")


@pytest.mark.usefixtures("server")  # which has compiled everything
@pytest.mark.parametrize("ending", ["plays", "fails", "interrupted"])
def test_the_page_says_that_the_server_is_starting(visit, ending):
    Path("slow.py").write_text(
        "import os, time\n"
        "open('importing', 'w').close()\n"
        "while not os.path.exists('go on'): time.sleep(0.01)\n"
        f"assert {ending == 'plays'}, 'no weights'\n"
        "def play(seen): return seen['action_mask'].argmax()"
    )
    with create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-m", "arena", "serve", f"--port={port}", "--agents", "slow.py:play"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            wait_until(Path("importing").exists)
            page = visit(f"127.0.0.1:{port}")
            expect(page.locator("#starting")).to_contain_text("The server is starting")
            page.keyboard.press("u")
            if ending == "interrupted":
                process.send_signal(signal.SIGINT)
            else:
                Path("go on").touch()
            if ending == "plays":
                expect(page.locator("#matchup")).to_contain_text("against slow.py:play")
                process.send_signal(signal.SIGINT)
            else:
                expect(page.locator("#problem")).to_contain_text("The server did not start")
            expect(page.locator("#starting")).to_be_hidden()
            complaint = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == {"plays": 0, "fails": 2, "interrupted": 130}[ending]
    assert "Traceback" not in complaint
    assert ("no weights" in complaint) == (ending == "fails")


def test_a_whole_game_of_go(server, visit):
    page, adviser = visit(server.address), make_agent("rave:sims=200")
    start(page, "go9", "<b>mine</b>", seat=1)
    while (state := replay(Go(9, max_moves=None), moves_of(page))).outcome is None:
        action = adviser.act(state)
        page.click("#pass") if action == 81 else click(page, action, 9)
    expect(page.locator("#status")).to_have_text(f"You win by {-state.outcome.margin}.")
    assert page.locator(".stone").count() == abs(state.board).sum()
    assert page.locator(".territory").count() > 0
    taken = sum(action < 81 for action in state.moves[::2]) - (state.board == 1).sum()
    expect(page.locator("#details")).to_contain_text(f"White {taken}.")
    with page.expect_download() as download:
        page.click("#download")
    assert load_sgf(download.value.path()).moves == state.moves


def test_a_click_just_outside_the_first_point_is_action_0(server, visit):
    page = visit(server.address)
    start(page, "go9", "<b>mine</b>")
    moves_of(page)
    click(page, 0, 9, offset=-0.3)
    wait_until(lambda: moves_of(page))
    assert repr(moves_of(page)[0]) == "0"


def test_a_whole_game_of_tictactoe_by_keyboard_on_a_phone(server, visit):
    page = visit(server.address)
    page.set_viewport_size({"width": 360, "height": 700})
    start(page, "tictactoe", "minimax")
    while page.locator("#resign").is_enabled():
        row, column = divmod(min(set(range(9)) - set(moves_of(page))), 3)
        for key in ["Up", "Left"] * 2 + ["Down"] * row + ["Right"] * column:
            page.keyboard.press(f"Arrow{key}")
        page.keyboard.press("Enter")
        moves_of(page)
    expect(page.locator("#status")).to_have_text("You lose.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_slips_hints_undo_resigning_reloading_and_sgf(server, visit):
    page = visit(server.address)
    start(page, "go13", "level2")
    click(page, 84, 13)
    played = moves_of(page)
    click(page, 84, 13)
    expect(page.locator("#problem")).to_contain_text("the point is occupied")
    page.keyboard.press("h")
    expect(page.locator("#hints li")).to_have_count(3)
    page.click("#resign")
    expect(page.locator("#status")).to_have_text("You resigned.")
    page.reload()
    expect(page.locator("#status")).to_have_text("You resigned.")
    for left in (played, []):
        page.click("#undo")
        assert moves_of(page) == left
    for text in ("(;SZ[9];B[zz])", "(;SZ[19]HA[2];AB[dd][pp];W[aa];B[ab];W[];B[ba])"):
        page.set_input_files(
            "#file", {"name": "a.sgf", "mimeType": "text/plain", "buffer": text.encode()}
        )
        expect(page.locator("#problem")).to_have_text(
            re.compile("not a point" if "zz" in text else "^$")
        )
    expect(page.locator("#details")).to_have_text("Move 4. Captures: Black 1, White 0.")


def test_move_now_two_tabs_and_closing_one(server, visit):
    one, other = visit(server.address), visit(server.address)
    start(one, "go19", "slow", seat=1)
    start(other, "go9", "slow", seat=1)
    expect(one.locator("#status")).to_have_text("slow is thinking…")
    other.click("#hurry")
    assert len(moves_of(other)) == 1
    assert one.evaluate("activity") == "thinking"
    one.close()
    wait_until(lambda: server.cpu_percent(0.3) < 5, 20)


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


def test_the_exported_mlp_moves_as_python_does_in_every_position(visit):
    assert main(["export", "mlp", "mlp.html"]) == 0
    page, agent, states = visit(Path("mlp.html")), make_agent("mlp"), open_positions()
    boards = json.dumps([state.board.ravel().tolist() for state in states])
    chosen = page.evaluate("boards => JSON.parse(boards).map(mlpMove)", boards)
    assert (len(chosen), chosen) == (4520, [agent.act(state) for state in states])
    assert page.locator(".note").all_text_contents() == [
        f"{one:.1f}" for one in agent.scores(states[0])
    ]
    while (status := page.inner_text("#status")).endswith("move."):
        if status == "Your move.":
            click(page, page.evaluate("squares.indexOf(0)"), 3)
    assert status == "You lose."


def test_the_report_steps_through_games_and_names_stay_text(visit, nasty_run):
    assert main(["report", str(nasty_run), "--html", "report.html"]) == 0
    page = visit(Path("report.html"))
    game = json.loads((nasty_run / "games.jsonl").read_text().splitlines()[0])
    expect(page.locator("#status")).to_have_text("{} (Black) v {}".format(*game["players"]))
    for left in range(len(game["moves"]), max(len(game["moves"]) - 10, 0), -1):
        stones = replay(Go(5), game["moves"][:left]).board.ravel().tolist()
        assert page.evaluate("board.view.stones") == stones
        page.click("#back")
    assert set(NASTY_NAMES) <= set(page.locator("td").all_text_contents())
    assert (page.locator("img").count(), page.locator(".chart svg").count()) == (0, 4)
    page.select_option("#result", "forfeited")
    expect(page.locator("#ending")).to_contain_text("ValueError: </script><img src=x>")


def test_a_report_finds_its_last_game_among_many_chunks(visit):
    run = run_tournament(agents=["random", "mlp"], games=1700, jobs=1).folder
    assert main(["report", str(run), "--html", "report.html"]) == 0
    page, last = (
        visit(Path("report.html")),
        json.loads((run / "games.jsonl").read_text().splitlines()[-1]),
    )
    expect(page.locator("#count")).to_have_text("Game 1 of 1,700.")
    page.fill("#number", "9999")
    page.keyboard.press("Enter")
    expect(page.locator("#moves")).to_contain_text(" ".join(map(str, last["moves"])))
