"""The report and the MLP, each a single file, in Chromium."""

import json
from pathlib import Path

import pawns
import pytest
from playwright.sync_api import expect

from browsing import accessibility_faults, click
from helpers import NASTY_NAMES
from jigo.agents import make_agent
from jigo.agents.basic.ranking import open_positions
from jigo.arena.cli import main
from jigo.arena.tournament import run_tournament
from jigo.envs import Go
from jigo.envs.game import replay

pytestmark = pytest.mark.slow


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
            click(page, page.evaluate("squares.indexOf(0)"))
    assert status == "You lose."
    assert (accessibility_faults(page), page.locator("a").count()) == ([], 0)


def test_the_report_steps_through_games_and_names_stay_text(visit, nasty_run):
    assert main(["report", str(nasty_run), "--html", "report.html"]) == 0
    page = visit(Path("report.html"))
    game = json.loads((nasty_run / "games.jsonl").read_text().splitlines()[0])
    expect(page.locator("#status")).to_have_text("{} (Black) v {}".format(*game["players"]))
    for left in range(len(game["moves"]), max(len(game["moves"]) - 10, 0), -1):
        stones = replay(Go(5), game["moves"][:left]).board.ravel().tolist()
        assert page.evaluate("board.view.grid") == stones
        page.click("#back")
    assert page.locator("td").first.inner_text().startswith("1. ")
    assert set(NASTY_NAMES) <= set(page.locator("td").all_text_contents())
    assert (page.locator("img").count(), page.locator(".chart svg").count()) == (0, 4)
    page.select_option("#result", "forfeited")
    expect(page.locator("#ending")).to_contain_text("ValueError: </script><img src=x>")
    page.select_option("#agent", index=1)  # which has only won by forfeits
    expect(page.locator("#status")).to_have_text("No game matches.")
    page.select_option("#agent", index=0)

    def result_names():
        return page.locator("#result option").all_text_contents()[1:4:2]

    assert result_names() == ["Black won", "White won"]
    page.select_option("#opponent", index=1)
    assert result_names() == [f"{NASTY_NAMES[0]} lost", f"{NASTY_NAMES[0]} won"]
    page.select_option("#result", "lost")
    expect(page.locator("#ending")).to_contain_text(f"{NASTY_NAMES[0]} won")
    page.select_option("#agent", index=2)
    assert result_names() == [f"{NASTY_NAMES[1]} won", f"{NASTY_NAMES[1]} lost"]
    assert accessibility_faults(page) == []

    phone = visit(Path("report.html"), phone=True)
    overflows = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert phone.locator("html, .scrolls").evaluate_all(overflows) == 0
    assert phone.locator("td").nth(1).get_attribute("data-heading") == "Elo"
    assert accessibility_faults(phone) == []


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
    names = [f"square {action + 1}" for action in last["moves"]]
    expect(page.locator("#moves")).to_contain_text(", ".join(names))


def test_the_report_replays_a_users_game_but_runs_no_file_from_elsewhere_unasked(visit):
    spec = f"{pawns.__file__}:Pawns"
    flags = ["--agents", "random", "minimax", "--games", "2", "--jobs", "1", "--out", "run"]
    assert main(["--game", spec, *flags]) == 0
    assert main(["report", "run", "--html", "bare.html"]) == 0
    expect(visit(Path("bare.html")).locator("#text")).to_contain_text("--game")
    assert main(["report", "run", "--html", "other.html", "--game", "hex"]) == 2
    assert main(["report", "run", "--html", "report.html", "--game", spec]) == 0
    page = visit(Path("report.html"))
    moves = json.loads(Path("run/games.jsonl").read_text().splitlines()[0])["moves"]
    expect(page.locator("#moves")).to_contain_text(pawns.Pawns().action_name(moves[0]))
    for left in reversed(range(len(moves) + 1)):
        grid = replay(pawns.Pawns(), moves[:left]).position.board.ravel().tolist()
        assert page.evaluate("board.view.grid") == grid
        page.click("#back")
