import pytest

from gtp_talk import talk
from jigo.agents import Budget
from jigo.arena.servers.gtp import GtpServer
from jigo.arena.servers.gtp.clock import GameClock


def budgets_after(lines, spec, monkeypatch):
    """Those of Black's next move, were each search to find no time for a simulation."""
    server, budgets = GtpServer(spec, 0), []
    analyse = server._player._agent.analyse

    def spy(state, budget, top):
        budgets.append(budget)
        return analyse(state, Budget(0))

    monkeypatch.setattr(server._player._agent, "analyse", spy)
    assert all(reply[0] == "=" for reply in talk(*lines, "genmove b", server=server))
    return budgets


@pytest.mark.parametrize(
    ("spec", "lines", "simulations", "seconds"),
    [
        ("mcts", ["time_settings 0 10 5"], None, (1.5, 2)),
        ("mcts", ["time_settings 600 0 0", "time_left b 4 0"], None, (0.01, 0.1)),
        ("mcts", ["time_settings 600 0 0", "time_left b 4 0", "clear_board"], None, (3, 3.3)),
        ("mcts", ["time_left b 600 0"], None, (3, 3.3)),
        ("mcts", ["kgs-time_settings byoyomi 600 30 0"], None, (3, 3.3)),
        ("mcts:sims=77", ["kgs-time_settings byoyomi 0 3 5", "time_left b 3 5"], 77, (2.5, 3)),
        ("level4", ["time_settings 6000 0 0"], None, (0.3, 0.3)),
    ],
)
def test_the_clock_sets_the_budget(spec, lines, simulations, seconds, monkeypatch):
    budget = budgets_after(lines, spec, monkeypatch)[0]
    assert budget.simulations == simulations
    assert seconds[0] <= budget.seconds <= seconds[1]


@pytest.mark.parametrize(
    "lines",
    [
        ["time_settings 0 1 0", "time_left b 0 0"],
        ["time_settings 0 1 0", "time_left b 0 0", "clear_board"],
        ["kgs-time_settings none", "time_left b 5 0"],
        ["time_settings 60 0 0", "time_settings 0 0 0"],
        ["time_left b 0 0"],
        ["time_left w 1 0"],
        ["time_left b 1 0", "clear_board"],
        ["time_left b 1 0", "boardsize 9"],
    ],
    ids=", ".join,
)
def test_without_a_limit_the_search_is_a_normal_one(lines, monkeypatch):
    assert budgets_after(lines, "mcts:sims=77", monkeypatch) == [Budget(77)]


def test_a_move_is_searched_even_when_the_time_has_run_out(monkeypatch):
    budgets = budgets_after(["time_settings 60 0 0", "time_left b 0 0"], "rave", monkeypatch)
    assert budgets == [Budget(seconds=0), Budget(32)]


@pytest.mark.parametrize("settings", [(60, 0, 0), (10, 5, 3), (0, 1, 1)])
def test_using_every_allowance_never_loses_on_time(settings):
    clock, (left, period, period_stones), stones = GameClock(*settings), settings, 0
    for move in range(150):
        spent = clock.allowance(max(361 - 2 * move, 30))
        clock.charge(spent)
        left -= spent
        if left < 0 and stones == 0 and period_stones:
            left, stones = left + period, period_stones
        assert left >= 0
        if stones:
            left, stones = (period, period_stones) if stones == 1 else (left, stones - 1)
