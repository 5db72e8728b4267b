"""Other games and users' agents, in real Chromium."""

import re
from pathlib import Path

import pawns
import pytest
from playwright.sync_api import expect

import own_games
from browsing import accessibility_faults, moves_of, place_of, play, says, serving, start
from helpers import wait_until
from jigo.arena.cli import main
from jigo.envs import Hex, Othello
from jigo.envs.game import replay

pytestmark = pytest.mark.slow


def test_the_gallery_leads_to_a_game_in_which_a_click_drops_a_disc(server, visit):
    page = visit(server.address)
    expect(page.locator("#gallery button")).to_have_count(7)
    assert accessibility_faults(page) == []
    page.click("#gallery >> text=Connect Four")
    moves_of(page)
    page.select_option("#agent", "random")
    page.click("#play-on")
    assert play(page, 2)[0] == 2
    says(page, matchup="You (Red)")
    assert page.get_attribute(".stone[data-player='0']", "data-cell") == "37"


@pytest.mark.parametrize(("title", "game"), [("7x7 Hex", Hex()), ("8x8 Othello", Othello())])
def test_a_whole_game_on_a_phone(server, visit, title, game):
    page = visit(server.address, phone=True)
    start(page, title, "random")
    while (state := replay(game, moves_of(page))).outcome is None:
        grid = game.shapes().board.read(state.position).ravel().tolist()
        assert page.evaluate("board.view.grid") == grid
        if (action := int(state.legal_mask().argmax())) == len(grid):
            page.click("#choices button")
            continue
        page.touchscreen.tap(*place_of(page, action))
        if moves_of(page) == state.moves:  # the first tap only aimed
            page.touchscreen.tap(*place_of(page, action))
        assert moves_of(page)[len(state.moves)] == action
    says(page, status={0: "You win", 1: "You lose", None: "draw"}[state.outcome.winner])
    assert page.locator("#board .edge").count() == 4 * (title == "7x7 Hex")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert accessibility_faults(page) == []


def test_two_agents_are_watched_paused_and_stepped_and_say_what_they_thought(server, visit):
    page = visit(server.address)
    start(page, "6x7 Connect Four", "mcts", other="mcts-value")
    wait_until(lambda: page.evaluate("table.shown") > 1)
    page.click("#pause")
    count = len(moves_of(page))
    page.click("#forward")
    assert len(moves_of(page)) == count + 1
    expect(page.locator("#thought")).to_have_text(re.compile(r"value was .* [a-g] \d+%"))
    assert page.locator(".mark.thought").count() > 0
    page.click("#pause")
    wait_until(lambda: page.evaluate("table.shown") > count + 1)


def test_a_users_game_whose_pieces_move_by_mouse_and_by_keyboard(visit):
    with serving("--game", f"{pawns.__file__}:Pawns") as server:
        page = visit(server.address)
        assert (play(page, 0), page.locator(".offer").count()) == ([], 2)
        assert play(page, 4)[0] == 5
        page.keyboard.press("u")
        moves_of(page)
        for key in ["ArrowUp"] * 3 + ["Enter", "ArrowDown", "Enter"]:
            page.keyboard.press(key)
        assert moves_of(page)[0] == 10
        page.keyboard.press("h")
        expect(page.locator("#hints li").first).to_contain_text("with best play")
        expect(page.locator("#load")).to_be_hidden()
        marks = [{"cells": [cell, 4], "text": str(cell), "kind": "thought"} for cell in (1, 0, 2)]
        page.evaluate("marks => board.show({ ...board.view, marks })", marks)
        assert page.locator(".mark path").count() == 3
        assert page.locator(".mark text").all_text_contents() == ["1"]


def test_a_game_without_a_board_shows_its_text_and_its_moves(visit):
    with serving("--game", f"{own_games.__file__}:TakeAway") as server:
        page = visit(server.address)
        moves_of(page)
        before = page.inner_text("#text")
        page.locator("#choices button").nth(1).click()
        assert moves_of(page)[0] == 1
        assert page.inner_text("#text") not in ("", before)
        assert accessibility_faults(page) == []


def test_a_training_folder_names_its_game_and_offers_its_rounds(visit):
    flags = ["--game", "tictactoe", "--rounds", "5", "--jobs", "1", "--out", "run"]
    assert main(["train", "value", *flags]) == 0
    with serving("--agents", "run") as server:
        page = visit(server.address)
        says(page, matchup="against run", about="Tic-tac-toe")
        start(page, "Tic-tac-toe", "run, round 5", seat=1)
        assert len(moves_of(page)) == 1


def test_a_users_agent_is_not_hurried_or_waited_for_and_its_error_is_located(visit):
    Path("mine.py").write_text(
        "import os, time\n"
        "def slow(seen):\n"
        "    open('thinking', 'w').close()\n"
        "    while not os.path.exists('go on'): time.sleep(0.01)\n"
        "    return 8\n"
        "def broken(seen): return {}['weights']\n"
    )
    agents = ["--agents", "mine.py:slow", "mine.py:broken"]
    with serving("--game", "tictactoe", "--searches", "1", *agents) as server:
        page = visit(server.address)
        start(page, "Tic-tac-toe", "mine.py:slow", seat=1)
        wait_until(Path("thinking").exists)
        expect(page.locator("#hurry")).to_be_disabled()
        start(page, "Tic-tac-toe", "random", seat=1)
        assert len(moves_of(page)) == 1
        start(page, "Tic-tac-toe", "mine.py:broken", seat=1)
        expect(page.locator("#problem")).to_have_text(re.compile("KeyError.*weights.*mine.py"))
        start(page, "Tic-tac-toe", "mine.py:slow", seat=1)
        page.keyboard.press("m")
        Path("go on").touch()
        assert moves_of(page) == [8]
