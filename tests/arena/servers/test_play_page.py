"""Go and tic-tac-toe, and the list of games, in real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import (
    accessibility_faults,
    click,
    download,
    earlier_games,
    load,
    moves_of,
    place_of,
    play,
    says,
    send_file,
    serving,
    start,
)
from helpers import SETTLED, go_diagram, wait_until
from jigo.agents import judge_life, make_agent
from jigo.envs import Go, load_sgf
from jigo.envs.game import replay
from jigo.envs.go.sgf import read_record, to_sgf

pytestmark = pytest.mark.slow

OWN_GAME = "(;SZ[9]KM[7.5]PB[You]PW[level2]{};B[ee];W[cc];B[gg];W[cg])"


@pytest.fixture
def page(server, visit):
    return visit(server.address)


def focus_of(page):
    return page.evaluate("document.activeElement.id")


def test_a_whole_game_of_go(page):
    adviser = make_agent("rave:sims=200")
    load(page, "(;SZ[7]KM[7.5]PB[<b>mine</b>]PW[You];B[aa])")
    while (state := replay(Go(7, max_moves=None), moves_of(page))).outcome is None:
        action = adviser.act(state)
        page.click("#choices >> text=Pass") if action == 49 else click(page, action)
    page.click("#accept")
    says(page, status=f"You win by {-judge_life(state).score}.", matchup="against <b>mine</b>")
    assert page.locator(".stone").count() == abs(state.board).sum()
    taken = sum(action < 49 for action in state.moves[::2]) - (state.board == 1).sum()
    says(page, details=f"White {taken}.")
    assert load_sgf(download(page)).moves == state.moves


def test_dead_stones_are_shown_corrected_played_on_from_and_counted(page):
    load(page, to_sgf(go_diagram(SETTLED), "You", "random"))
    page.click("#choices >> text=Pass")
    says(page, status="Both passed", count="Black 45, White 36 + 7.5 komi. That makes B+1.5.")
    assert moves_of(page) == [81, 81]  # even random has the manners to pass
    assert (page.locator(".dead").count(), page.locator(".territory").count()) == (3, 25)
    assert (accessibility_faults(page), read_record(download(page)).result) == ([], "")
    click(page, 37)
    expect(page.locator(".dead")).to_have_count(1)
    says(page, count="That makes W+")
    page.reload()
    expect(page.locator(".dead")).to_have_count(1)
    page.click("#play-on")
    says(page, status="Your move.")
    assert page.locator(".dead, .territory").count() == 0
    page.click("#choices >> text=Pass")
    page.click("#accept")
    says(page, status="You win by 1.5.")
    saved = download(page)
    assert (read_record(saved).result, load_sgf(saved).moves) == ("B+1.5", [81] * 4)
    start(page, "9x9 Go", "level1")
    load(page, saved.read_text())
    says(page, status="You win by 1.5.", matchup="You (Black) against random")


def test_the_old_count_is_kept_behind_a_flag(visit):
    with serving("--all-alive") as server:
        page, state = visit(server.address), go_diagram(SETTLED)
        load(page, to_sgf(state, "You", "random").replace(")", ";B[];W[])"))
        says(page, status=f"You lose by {-state.score()}.")
        assert page.locator(".dead").count() == 0


def test_handicap(page):
    page.select_option("#game", label="9x9 Go")
    page.select_option("#handicap", "3")
    start(page, "9x9 Go", "level2")
    assert (len(moves_of(page)), page.locator(".stone[data-player='0']").count()) == (1, 3)
    says(page, about="handicap 3, komi 0.5.", status="White played")
    record = read_record(download(page))
    assert (record.handicap, record.komi, record.players) == (3, 0.5, ("You", "level2"))
    load(page, "(;SZ[9]KM[0.5]AB[cc][gg];W[];B[])")
    says(page, count="0.5 komi + 2 for the handicap. That makes B+78.5.")


def test_stepping_and_playing_on_from_any_move(page):
    line = load(page, OWN_GAME.format(""))
    for key, count in [(",", 3), ("Home", 0), (".", 1), ("End", 4), ("u", 2), (".", 3)]:
        page.keyboard.press(key)
        assert moves_of(page) == line[:count]
    for button, count in [("first", 0), ("forward", 1), ("last", 4), ("back", 3)]:
        page.click(f"#{button}")
        assert moves_of(page) == line[:count]
    page.keyboard.press("ArrowLeft")
    says(page, details="Move 2 of 4.")
    page.locator("#graph").click(position={"x": 75, "y": 20})
    says(page, details="Move 1 of 4.", status="Black played E5. White is to move.")
    page.click("#play-on")
    assert (len(moves_of(page)), page.evaluate("lengthOf(table.match)")) == (2, 2)
    page.keyboard.press("u")
    moves_of(page)
    click(page, 0)
    assert moves_of(page)[0] == 0
    earlier_games(page).last.click()
    assert moves_of(page) == line


def test_the_graph_and_ownership(page):
    passes = ";B[];W[]" * 31  # more than one answer holds
    load(page, to_sgf(go_diagram(SETTLED, komi=-20)).replace(")", f"{passes};B[ac])"))
    expect(page.locator("#win-rate")).to_have_text(re.compile(r"by the net: (100|[89]\d)%"))
    assert page.get_attribute("#graph .share", "d").count("L") == 64 + 1
    page.check("#show-ownership")
    for cell, colour in zip((0, 8), Go().shapes().board.colours[1:], strict=True):
        expect(page.locator(f".ownership[data-cell='{cell}']")).to_have_attribute("fill", colour)


@pytest.mark.parametrize(
    ("result", "status"),
    [("W+R", "You resigned."), ("B+Time", "You win on time."), ("0", "It is a draw.")],
)
def test_a_finished_record_loads_as_finished(page, result, status):
    load(page, OWN_GAME.format(f"RE[{result}]"))
    says(page, status=status)
    assert page.locator("#choices button[aria-disabled=false], #board.open").count() == 0


def test_a_record_keeps_all_its_moves_and_its_game_info(page):
    text = (
        "(;SZ[9]KM[0.5]HA[2]PB[<i>A</i>]BR[3k]PW[古力]RE[W+3.50]DT[1999-01-02]RU[Japanese];AB[cc][gg]"
        ";W[ee]PL[B];B[];W[];W[ef];AE[cc];B[dd])"
    )
    start(page, "9x9 Go", "level2")
    assert len(load(page, text)) == 5
    says(page, matchup="<i>A</i> (Black, 3k) against 古力 (White)", status="White wins by 3.5.")
    says(page, details="Move 5.", count="unfinished", about="1999-01-02, handicap 2")
    Path("given.sgf").write_text(text)
    given, saved = read_record("given.sgf"), read_record(download(page))
    assert (saved.info, saved.steps) == (given.info, given.steps)
    page.keyboard.press(",")
    says(page, status="White played E4. Black is to move.")
    click(page, 0)
    assert len(moves_of(page)) == 6
    saved = read_record(download(page))
    assert (saved.players, saved.result) == (("<i>A</i>, then You", "古力, then level2"), "")


def test_a_collection_says_so_and_gives_any_game(page):
    assert load(page, "(;SZ[9];B[aa])(;SZ[9];B[zz])(;SZ[5];B[bb]") == [0]
    says(page, notes="This is game 1 of 3 in the file.")
    for number, texts in [(2, {"problem": "game 2: move 1"}), (3, {"notes": "no closing"})]:
        page.fill("#collection-game", str(number))
        page.keyboard.press("Enter")
        says(page, **texts)
    assert (moves_of(page), accessibility_faults(page)) == ([6], [])


def test_new_game_and_load_leave_a_way_back(page):
    start(page, "13x13 Go", "level2")
    click(page, 84)
    played = moves_of(page)
    start(page, "Tic-tac-toe", "minimax")
    click(page, 4)
    load(page, OWN_GAME.format(""))
    page.reload()
    expect(earlier_games(page)).to_have_text(
        [re.compile("Tic-tac-toe, 2 moves"), re.compile("2 moves: You .Black. against level2")]
    )
    earlier_games(page).last.click()
    assert moves_of(page) == played
    says(page, earlier="4 moves")


def test_a_click_just_outside_the_first_point_is_action_0(page):
    start(page, "9x9 Go", "<b>mine</b>")
    moves_of(page)
    click(page, 0, offset=-0.3)
    wait_until(lambda: moves_of(page))
    assert repr(moves_of(page)[0]) == "0"


def test_a_whole_game_of_tictactoe_by_keyboard_on_a_phone(server, visit):
    page = visit(server.address, phone=True)
    start(page, "Tic-tac-toe", "minimax")
    while page.locator("#resign").is_enabled():
        row, column = divmod(min(set(range(9)) - set(moves_of(page))), 3)
        for key in ["Up", "Left"] * 2 + ["Down"] * row + ["Right"] * column:
            page.keyboard.press(f"Arrow{key}")
        page.keyboard.press("Enter")
        moves_of(page)
    expect(page.locator("#status")).to_have_text("You lose (three in a row).")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert accessibility_faults(page) == []


def test_tictactoe_hints_are_exact_and_slips_are_plain(page):
    start(page, "Tic-tac-toe", "minimax")
    assert page.locator("#board .label").all_text_contents() == list("123456789")
    page.click("#hint")
    assert page.locator("#hints li").first.inner_text() == "square 1: a draw with best play"
    assert page.locator(".hint text").all_text_contents() == ["Draw"] * 9
    click(page, 4)
    assert len(moves_of(page)) == 2
    page.mouse.down(click_count=2)  # the rest of a double click, once the agent has answered
    page.mouse.up(click_count=2)
    assert (len(moves_of(page)), page.inner_text("#problem")) == (2, "")
    click(page, 4)
    says(page, problem="5 is taken.", **{"win-rate": "With best play, it is a draw"})


def test_slips_hints_focus_undo_resigning_and_reloading(page):
    start(page, "13x13 Go", "level2")
    assert focus_of(page) == "board"
    click(page, 84)
    played = moves_of(page)
    click(page, 84)
    says(page, problem="G7 is taken.")
    page.keyboard.press("h")
    expect(page.locator("#hurry")).to_be_enabled()
    page.keyboard.press("m")
    expect(page.locator("#hints li").first).to_have_text(re.compile(r"[A-N]\d+: \d+% win rate"))
    assert (focus_of(page), accessibility_faults(page)) == ("board", [])
    page.click("#resign")
    says(page, status="You resigned.")
    page.reload()
    says(page, status="You resigned.")
    for left in (played, []):
        page.click("#undo")
        assert moves_of(page) == left
    send_file(page, "(;SZ[9];B[zz])")
    says(page, problem="not a point")
    load(page, "(;SZ[19]HA[2];AB[dd][pp];W[aa];B[ab];W[];B[ba])")
    expect(page.locator("#details")).to_have_text("Move 4. Captures: Black 1, White 0.")


def test_a_slow_server_shows(page):
    start(page, "9x9 Go", "level2")
    held = []
    page.route("**/api/position", lambda route: held.append(route), times=1)
    click(page, 40)
    expect(page.locator("#waiting")).to_be_visible()
    says(page, waiting="Waiting for the server")
    assert page.locator(".ghost[data-cell='40']").count() == 1
    held[0].continue_()
    assert len(moves_of(page)) == 2
    expect(page.locator("#waiting")).to_be_hidden()


def test_on_a_phone_a_small_point_takes_two_taps(server, visit):
    page = visit(server.address, phone=True)
    start(page, "19x19 Go", "level2")
    for action, count in ((61, 0), (60, 0), (60, 2)):
        page.touchscreen.tap(*place_of(page, action))
        assert len(moves_of(page)) == count
    assert moves_of(page)[0] == 60
    start(page, "9x9 Go", "level2")
    page.touchscreen.tap(*place_of(page, 40))
    assert moves_of(page)[0] == 40


def test_the_served_mlp_has_a_way_back(page):
    played = load(page, OWN_GAME.format(""))
    page.click("text=Look inside the MLP")
    page.click("text=Back to the game")
    page.wait_for_selector(".stone")
    assert moves_of(page) == played


def test_move_now_two_tabs_and_closing_one(server, visit):
    one, other = visit(server.address), visit(server.address)
    start(one, "19x19 Go", "slow", seat=1)
    start(other, "9x9 Go", "slow", seat=1)
    expect(one.locator("#status")).to_have_text("slow is thinking…")
    other.click("#hurry")
    assert len(moves_of(other)) == 1
    assert one.evaluate("activity()") == "thinking"
    one.close()
    wait_until(lambda: server.cpu_percent(0.3) < 5, 20)


PASSED = to_sgf(go_diagram(SETTLED), "You", "random").replace(")", ";B[];W[])")


def test_no_finished_game_is_lost(page):
    load(page, PASSED)
    page.click("#accept")
    page.click("#play-on")
    expect(earlier_games(page)).to_contain_text(["You win by 1.5."])
    start(page, "Tic-tac-toe", "random")
    for turn in range(33):
        play(page, turn % 9)
        page.keyboard.press("u")
    load(page, "(;SZ[9];B[aa])(;SZ[9];B[bb])")
    load(page, "(;SZ[9];B[cc])(;SZ[9];B[dd])")
    titles = earlier_games(page).all_text_contents()
    assert len(titles) == len(set(titles)) == 30 + 2
    assert "game 1 of a.sgf" in titles[0]
    assert "You win by 1.5." in titles[-1]


def test_a_click_in_a_record_leaves_the_original(page):
    load(page, "(;SZ[9]KM[6.5]RU[Japanese];B[ee];W[cc])")
    page.select_option("#agent", "level2")
    assert len(play(page, 0)) == 4
    assert read_record(download(page)).rules == "Japanese"
    earlier_games(page).click()
    assert moves_of(page) == [40, 20]


def test_a_record_is_counted_by_its_own_rules(page):
    load(page, to_sgf(go_diagram(SETTLED), info={"RU": "Japanese", "RE": "W+0.5"}))
    says(page, status="White wins by 0.5.", count="Territory and prisoners")


def test_marks_of_dead_stones_are_saved_and_read(page):
    load(page, PASSED)
    play(page, 37)
    expect(page.locator(".dead")).to_have_count(1)
    load(page, download(page).read_text())
    expect(page.locator(".dead")).to_have_count(1)


def test_what_a_record_lacks_is_not_made_up(page):
    load(page, "(;SZ[9]RE[B+3.5];B[ee];W[cc];B[gg])")
    says(page, about="komi unknown", count="The record is unfinished")
    assert "KM" not in download(page).read_text()
    load(page, "(;SZ[9]HA[2];W[ee];B[cc])")
    says(page, notes="places no such stones", count="")


def test_a_pass_is_not_answered_by_one_while_the_board_is_open(page):
    stones = "AB[cc][cg][dg][dc][ce]AW[gc][gg][ge][fc][fg][ee][eb][eh]"
    load(page, f"(;SZ[9]KM[7.5]PB[You]PW[level3]{stones}PL[B])")
    page.keyboard.press("p")
    passed, reply = moves_of(page)
    assert reply < passed == 81


def test_play_on_takes_the_chosen_opponent(page):
    load(page, OWN_GAME.format(""))
    page.select_option("#agent", "random")
    page.click("#play-on")
    says(page, matchup="against random")


def test_enter_on_a_button_that_is_off_does_nothing(page):
    load(page, "(;SZ[9]PB[You]PW[level2];B[aa])")
    page.focus("#back")
    for _ in range(3):
        page.keyboard.press("Enter")
        assert moves_of(page) == []
    page.keyboard.press("ArrowRight")
    assert moves_of(page) == [0]


def test_a_failed_count_can_be_tried_again(page):
    page.route("**/api/count", lambda route: route.abort(), times=1)
    load(page, PASSED)
    says(page, problem="The server does not answer.")
    page.click("#retry")
    says(page, count="That makes B+1.5.")


def test_a_bad_file_does_not_stop_the_agent(page):
    start(page, "9x9 Go", "slow", seat=1)
    send_file(page, "nonsense")
    expect(page.locator("#problem")).not_to_be_empty()
    page.click("#hurry")
    assert len(moves_of(page)) == 1
