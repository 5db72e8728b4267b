"""A running server, and real Chromium to visit it."""

import contextlib
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from browsing import serving
from helpers import find_program

AGENTS = ["mcts:seconds=1000,name=slow", "level1:name=<b>mine</b>"]


@pytest.fixture(scope="module")
def server():
    with serving("--max-seconds", "1000", "--searches", "2", "--agents", *AGENTS) as process:
        yield process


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
    with contextlib.ExitStack() as contexts:

        def open_tab(place, phone=False):
            size = {"width": 360, "height": 700} if phone else {"width": 1200, "height": 800}
            context = contexts.enter_context(browser.new_context(viewport=size, has_touch=phone))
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
