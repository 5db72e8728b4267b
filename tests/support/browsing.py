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


def start(page, game, agent, seat=0):
    expect(page.locator("#status")).not_to_be_empty()
    for name, value in (("game", game), ("agent", agent), ("seat", str(seat))):
        page.select_option(f"#{name}", value)
    page.click("#start")
    expect(page.locator("#matchup")).to_contain_text(f"against {agent}")
    wait_until(lambda: page.evaluate("table.activity") != "checking")


def place_of(page, action, size, offset=0):
    row, column = divmod(action, size)
    page.locator("#board").scroll_into_view_if_needed()
    script = "([x, y]) => new DOMPoint(x, y).matrixTransform(byId('board').getScreenCTM()).toJSON()"
    point = page.evaluate(script, [column + offset, row + offset])
    return point["x"], point["y"]


def click(page, action, size, offset=0):
    page.mouse.click(*place_of(page, action, size, offset))


def moves_of(page):
    """Those on the board, once the page has nothing more to do."""
    wait_until(lambda: page.evaluate("table.match && !table.activity"))
    return page.evaluate("table.position.moves")


def load(page, text):
    moves_of(page)
    page.set_input_files(
        "#file", {"name": "a.sgf", "mimeType": "text/plain", "buffer": text.encode()}
    )
    return moves_of(page)


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    return started.value.path()


def accessibility_faults(page):
    found = Axe().run(page).response["violations"]
    return [(fault["id"], node["html"][:120]) for fault in found for node in fault["nodes"]]
