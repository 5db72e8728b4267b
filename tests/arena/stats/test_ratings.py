"""The ratings against the truth of simulated fields, and against other implementations."""

import runpy
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from scipy import optimize, special, stats

from helpers import ROOT
from jigo.arena.results.results import Results
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.bradley_terry import Scores
from jigo.arena.stats.ratings import ELO_PER_LOGIT, rate_field

SIMULATION = runpy.run_path(str(ROOT / "benchmarks/ratings.py"))
Field = SIMULATION["Field"]


def ratings_from(wins, anchor=0):
    """`wins[a][b]` counts a's wins over b."""
    wins, (a, b) = np.array(wins), np.triu_indices(len(wins), 1)
    games, names = (wins + wins.T)[a, b], [*map(str, range(len(wins)))]
    means = wins[a, b] / games.clip(1)
    ratings = rate_field(names, str(anchor), Scores(a, b, games, means, means))
    return [ratings.get(name) for name in names]


def simulated_wins(field, seed):
    points = SIMULATION["play"](field, np.random.default_rng(seed)).sum((1, 2))
    wins, (a, b) = np.zeros((field.agents,) * 2, int), np.transpose(field.pairs)
    wins[a, b], wins[b, a] = points, field.games - points
    return wins


@pytest.mark.slow
@pytest.mark.parametrize(
    "field",
    [
        Field("round robin", 10, 1800, 20),
        Field("round robin", 30, 3000, 20),
        Field("round robin", 3, 1000, 1000),
        Field("many draws", 10, 1800, 20),
        Field("shared openings", 10, 600, 100),
        Field("gauntlet", 10, 600, 100),
        Field("chance repeats", 3, 200, 100),
    ],
    ids=str,
)
def test_intervals_hold_the_truth_and_ratings_are_unbiased(field):
    figures = SIMULATION["measure"](field, runs=500, seed=7)
    assert 92 <= figures.coverage <= 98
    assert 92 <= figures.top_coverage <= 98
    assert abs(figures.bias) < 5


def test_records_add_up_to_what_the_simulation_fits():
    field, names = Field("shared openings", 5, 400, 40), [*"01234"]
    points = SIMULATION["play"](field, np.random.default_rng(0))
    settings = Settings({"name": "tictactoe"}, dict.fromkeys(names), 40, 0, openings=1)
    results = Results(settings, Path())
    for at in np.random.default_rng(1).permutation(points.size).tolist():
        pair, round_, seat = map(int, np.unravel_index(at, points.shape))
        players, winner = settings.pairs[pair][:: 1 - 2 * seat], seat ^ (not points.flat[at])
        results.add(GameRecord("", players, round_, 0, [round_], winner, "", None))
    expected = SIMULATION["rate"](field, np.random.default_rng(0))
    assert np.allclose([results.ratings[name] for name in names], expected)


@pytest.mark.parametrize(
    "field", [Field("round robin", 6, 2500, 20), Field("gauntlet", 5, 900, 10)], ids=str
)
def test_the_fit_is_firths_logistic_regression(field):
    wins, (a, b) = simulated_wins(field, 0), np.transpose(field.pairs)
    design = (np.eye(field.agents)[a] - np.eye(field.agents)[b])[:, 1:]

    def loss(logits):
        chances = special.expit(design @ logits)
        information = design.T * field.games * chances * (1 - chances) @ design
        likelihood = stats.binom.logpmf(wins[a, b], field.games, chances).sum()
        return -likelihood - np.log(np.linalg.det(information)) / 2

    expected = ELO_PER_LOGIT * optimize.minimize(loss, np.zeros(field.agents - 1)).x
    assert [rating.elo for rating in ratings_from(wins)[1:]] == pytest.approx(expected, abs=0.1)


def test_with_many_games_the_ratings_are_openspiels():
    wins = simulated_wins(Field("round robin", 8, 800, 10_000), 0)
    options = pyspiel.elo.default_elo_options()
    options.smoothing_factor, options.convergence_delta, options.max_iterations = 0, 1e-12, 100_000
    theirs = np.array(pyspiel.elo.compute_ratings_from_matrices(wins.tolist(), options=options))
    ours = [rating.elo for rating in ratings_from(wins)]
    assert ours == pytest.approx(theirs - theirs[0], abs=0.2)


def test_a_clean_sweep_gives_about_the_exact_bound():
    _, winner = ratings_from([[0, 0], [1000, 0]])
    exact = ELO_PER_LOGIT * special.logit(stats.binomtest(1000, 1000).proportion_ci().low)
    assert (winner.bounded, winner.high) == ("below", np.inf)
    assert winner.low == pytest.approx(exact, abs=20)


def test_ratings_are_finite_at_100_percent_and_follow_the_anchor():
    wins = [[0, 100, 0, 0], [0, 0, 3, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    a, b, c, d = ratings_from(wins, 1)
    assert a.elo == pytest.approx(400 * np.log10(100.5 / 0.5), abs=0.1)
    assert 0 < a.low < a.elo < a.high == np.inf
    assert (b, d) == ((0, 0, 0), None)
    assert ratings_from(wins, 2)[1].elo == pytest.approx(-c.elo, abs=0.1)


def test_a_chain_of_points_bounds_a_rating():
    wins = [[0, 1, 0, 0], [19, 0, 1, 0], [20, 19, 0, 0], [20, 20, 20, 0]]
    assert [one.bounded for one in ratings_from(wins)] == ["both", "both", "both", "below"]
    assert [one.bounded for one in ratings_from(wins, 3)] == ["above", "above", "above", "both"]


def test_copies_of_an_agent_do_not_shrink_the_scale():
    def best(copies):
        elos = np.array([0, 400, 800, *[1200] * copies])
        wins = np.rint(20 * special.expit((elos[:, None] - elos) / ELO_PER_LOGIT)).astype(int)
        return ratings_from(wins)[3]

    for rating in map(best, (1, 6)):
        assert rating.low < 1200 < rating.high
        assert rating.elo == pytest.approx(1200, rel=0.15)
