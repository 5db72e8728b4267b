"""Using the pages as a person would."""

import contextlib
import re
import subprocess
import sys

import psutil
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from helpers import wait_until

expect.set_options(timeout=60_000)


@contextlib.contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "arena", "serve", "--port", "0", *flags]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]
            yield process
        finally:
            process.kill()


def start(page, game, agent, seat=0, other=None):
    page.select_option("#game", label=game)
    page.select_option("#seat", "watch" if other else str(seat))
    page.select_option("#agent", agent)
    if other:
        page.select_option("#other", other)
    page.click("#start")
    says(page, matchup=f"against {agent}")
    wait_until(lambda: page.evaluate("activity()") != "checking")


def says(page, **texts):
    for name, text in texts.items():
        expect(page.locator(f"#{name}")).to_contain_text(text)


def place_of(page, cell, offset=0):
    page.locator("#board").scroll_into_view_if_needed()
    script = """([cell, offset]) => new DOMPoint(...board.centreOf(cell).map(at => at + offset))
        .matrixTransform(byId('board').getScreenCTM()).toJSON()"""
    point = page.evaluate(script, [cell, offset])
    return point["x"], point["y"]


def click(page, cell, offset=0):
    page.mouse.click(*place_of(page, cell, offset))


def moves_of(page):
    """Those on the board, once the page has nothing more to do."""
    wait_until(lambda: page.evaluate("Boolean(table.match) && !activity()"))
    return page.evaluate("table.match.position.moves.slice(0, table.shown)")


def play(page, *cells):
    for cell in cells:
        moves_of(page)
        click(page, cell)
    return moves_of(page)


def send_file(page, text):
    page.set_input_files(
        "#file", {"name": "a.sgf", "mimeType": "text/plain", "buffer": text.encode()}
    )


def load(page, text):
    expect(page.locator("#game option").first).to_be_attached()
    matches = page.evaluate("table.matches")
    send_file(page, text)
    wait_until(lambda: page.evaluate("table.matches") > matches)
    return moves_of(page)


def earlier_games(page):
    return page.locator("#earlier button:first-child")


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    return started.value.path()


def accessibility_faults(page):
    found = Axe().run(page).response["violations"]
    return [(fault["id"], node["html"][:120]) for fault in found for node in fault["nodes"]]
