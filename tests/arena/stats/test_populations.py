import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from jigo.arena.results.results import Results
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.bradley_terry import Scores
from jigo.arena.stats.elo_fit import elo_fit
from jigo.arena.stats.nash import max_entropy_nash


def results_of(names, wins, games=100, **settings):
    """`wins` has the first agent's, by pair."""
    settings = Settings({"name": "tictactoe"}, dict.fromkeys(names), games, 0, **settings)
    results = Results(settings, Path())
    for (pair, won), number in itertools.product(
        zip(settings.pairs, wins, strict=False), range(games)
    ):
        results.add(GameRecord("", pair, number, 0, [number], int(number >= won), "", None))
    return results


def test_a_circle_is_named_and_ranked_by_nash():
    results = results_of(["rock", "paper", "scissors", "{dud}"], [10, 90, 95, 10, 95, 95])
    assert results.payoffs().tolist()[:2] == [[50, 10, 90, 95], [90, 50, 10, 95]]
    assert list(results.nash().values()) == pytest.approx([1 / 3] * 3 + [0])
    (warning,) = results.warnings
    assert "rock beats scissors, which beats paper, which beats rock" in warning
    assert "scissors 50% (weight 0.33), {dud} 5%" in warning
    assert warning in repr(results)
    assert results.to_dict()["elo_fit"]["cycle"] == ["rock", "scissors", "paper"]


def test_agents_that_the_equilibrium_beats_alike_are_ranked_by_their_other_games():
    results = results_of("dcbaz", [10, 45, 45, 0, 10, 45, 0, 10, 0, 0])
    assert [one["name"] for one in results.elo_fit["nash"]] == list("zabcd")


def test_a_ladder_fits_and_a_misfit_without_a_cycle_names_its_worst_pair():
    ladder = results_of("abc", [70, 85, 70])
    assert (ladder.warnings, ladder.elo_fit["fits"], ladder.nash()) == (
        [],
        True,
        {"a": 1, "b": 0, "c": 0},
    )
    assert results_of("abc", [1000] * 3, games=1000).elo_fit["fits"]
    (warning,) = results_of("abc", [90, 55, 90]).warnings
    assert "cycle" not in warning
    assert "where the ratings foretell" in warning


def test_an_equilibrium_needs_every_pair():
    gauntlet = results_of("abc", [70, 85], gauntlet=True)
    assert (np.isnan(gauntlet.payoffs()).sum(), gauntlet.elo_fit) == (2, None)
    with pytest.raises(ValueError, match="b has not met c"):
        gauntlet.nash()


def test_copies_of_an_agent_share_its_weight():
    copies = [0, 1, 2, 2, 2]
    circle = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])[np.ix_(copies, copies)]
    assert max_entropy_nash(0.4 * circle) == pytest.approx([1 / 3, 1 / 3, *[1 / 9] * 3])
    assert max_entropy_nash(np.zeros((4, 4))) == pytest.approx([0.25] * 4)


def test_nash_averaging_agrees_with_open_spiel():
    import pyspiel
    from open_spiel.python.algorithms.nash_averaging import nash_averaging

    random = np.random.default_rng(0)
    for agents, levels in itertools.product((3, 4, 7, 12), (2, 3, 50)):
        upper = np.triu(random.integers(1 - levels, levels, (agents, agents)), 1) / levels
        ours = max_entropy_nash(advantages := upper - upper.T)
        theirs = np.ravel(nash_averaging(pyspiel.create_matrix_game(advantages, -advantages))[0])
        assert (advantages @ ours).max() < 1e-7
        assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize(("agents", "games", "draws"), [(3, 100, 0), (6, 20, 0), (6, 100, 0.8)])
def test_about_one_run_in_twenty_gets_a_false_alarm(agents, games, draws):
    random, (a, b), alarms = np.random.default_rng(0), np.triu_indices(agents, 1), 0
    score = expit(3 * (a - b) / agents)[:, None]
    for _ in range(400):
        luck, half = random.random((len(a), games)), draws * np.minimum(score, 1 - score)
        seen = 0.5 * (luck < score - half) + 0.5 * (luck < score + half)
        scores = Scores(a, b, np.full(len(a), float(games)), seen.mean(1), (seen**2).mean(1))
        alarms += elo_fit(scores, agents).p_value < 0.05
    assert 0.02 < alarms / 400 < 0.08
