"""Seeded simulations: do the intervals cover, and does the test keep its error rates?"""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from jigo.arena.results.results import Results
from jigo.arena.runs.records import Forfeit, GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.intervals import Sample, wilson_interval
from jigo.arena.stats.ratings import expected_score
from jigo.arena.stats.sprt import Sprt

ELOS = {"a": 0, "b": 80, "c": 250}


def new_results(names, **options):
    return Results(Settings({"name": "tictactoe"}, dict.fromkeys(names), 2, 0, **options), Path())


def add(results, players, round_, winner, moves):
    results.add(GameRecord("", players, round_, 0, moves, winner, "", None))


def simulate(random, rounds, draws, lopsided):
    """With `lopsided`, each opening all but decides a share of the games, for one seat."""
    results = new_results(ELOS, openings=1 if lopsided else None)
    for pair, round_ in itertools.product(itertools.combinations(ELOS, 2), range(rounds)):
        bias = lopsided * random.choice([-1, 1])
        for players in (pair, pair[::-1]):
            score = expected_score(ELOS[players[0]] - ELOS[players[1]])
            room = min(score, 1 - score)
            win, luck = score + (bias - draws) * room, random.random()
            winner = 0 if luck < win else None if luck < win + 2 * draws * room else 1
            add(results, players, round_, winner, [round_])
    return results


@pytest.mark.slow
@pytest.mark.parametrize(("draws", "lopsided"), [(0, 0), (0.5, 0), (0, 0.8)])
def test_intervals_cover_about_95_percent(draws, lopsided):
    random, covered, runs = np.random.default_rng(0), Counter(), 400
    score = expected_score(-80)
    for _ in range(runs):
        results = simulate(random, 50, draws, lopsided)
        pair, ratings = results.pairs[0].to_dict(), results.ratings
        checks = {
            "wins": (100 * score * (1 - draws), *pair["interval"]["wins"]),
            "score": (100 * score, *pair["score_interval"]),
            **{name: (ELOS[name], *ratings[name][1:]) for name in "bc"},
        }
        covered.update(name for name, (truth, low, high) in checks.items() if low <= truth <= high)
    print({name: count / runs for name, count in covered.items()})
    assert len(covered) == 4
    assert all(0.925 <= count / runs <= 0.985 for count in covered.values())


@pytest.mark.slow
@pytest.mark.parametrize(("elo", "error"), [(0, "H1"), (60, "H0")])
def test_the_sprt_keeps_its_error_rates(elo, error):
    random, sprt, errors, runs = np.random.default_rng(0), Sprt(0, 60), 0, 400
    score, covered = expected_score(elo), 0
    for _ in range(runs):
        rounds = Sample()
        for pair in random.choice([1, 0.5, 0], (2000, 2), p=[score - 0.2, 0.4, 0.8 - score]):
            rounds.counts[sum(pair.tolist()) / 2] += 1
            rounds.distinct += 1
            if verdict := sprt.verdict(rounds):
                break
        errors += verdict == error
        low, high = rounds.interval()
        covered += low <= 100 * score <= high
    print(errors / runs, covered / runs)
    assert covered / runs > 0.925  # though the test chose when to stop
    assert 0.01 <= errors / runs <= 0.07


@pytest.mark.parametrize(
    "options", [{}, {"openings": 1}, {"openings": [[0], [1]]}, {"sprt": Sprt(0, 50)}]
)
def test_repeats_without_randomness_narrow_nothing(options):
    summaries = []
    for copies in (1, 100):
        results = new_results("ab", **options)
        for round_ in range(2 * copies):
            opening = [round_ % 2] if "openings" in options else []
            add(results, ("a", "b"), round_, 0, [*opening, 7])
            add(results, ("b", "a"), round_, None, [*opening, 8])
        summary = results.to_dict()
        pair = summary["pairs"][0]
        summaries.append(
            [*pair["interval"]["wins"], *pair["score_interval"], *results.ratings["b"]]
        )
    assert summaries[0] == pytest.approx(summaries[1])
    assert pair["distinct"] == (4 if "openings" in options else 2)
    assert "half the games or more are repeats" in summary["warnings"][-1]
    assert (results.verdict, pair["stochastic"]) == (None, False)


@pytest.mark.parametrize("options", [{}, {"openings": 1}, {"sprt": Sprt(0, 10)}])
def test_repeats_by_chance_count_as_any_other_game(options):
    found = []
    for lines in (2, 1000):
        results = new_results("ab", **options)
        for round_ in range(500):
            winner = int(round_ % 40 == 0)
            add(results, ("a", "b"), round_, winner, [0, winner, round_ % lines])
            add(results, ("b", "a"), round_, 1, [0, 1, round_ % lines])
        (pair,) = results.pairs
        found.append([pair.interval, pair.first.interval, pair.score_interval, results.ratings])
        assert results.verdict == ("H1" if "sprt" in options else None)
    assert found[0] == found[1]


def test_repeats_are_mentioned_once_however_many_pairs_have_them():
    results = new_results("abcd")
    for pair, round_ in itertools.product(itertools.permutations("abcd", 2), range(4)):
        add(results, pair, round_, None, [round_ if "d" in pair else 0])
    (warning,) = results.warnings
    assert warning.startswith("In 3 of 6 pairs, half the games or more are repeats")
    assert repr(results).count("--openings") == 1


def test_a_timeout_shows_no_randomness():
    results = new_results("ab")
    for round_ in range(50):
        add(results, ("a", "b"), round_, 0, [1, 2, 3])
    results.add(GameRecord("", ("a", "b"), 50, 0, [1], 0, "timeout", None, Forfeit(1, "slow")))
    assert (results.pairs[0].distinct, results.pairs[0].stochastic) == (2, False)
    add(results, ("a", "b"), 51, 0, [1, 2, 4])
    assert results.pairs[0].stochastic


@pytest.mark.parametrize(("count", "games"), [(50, 100), (0, 20), (7, 7), (3, 1000)])
def test_wilson_intervals_are_scipys(count, games):
    expected = binomtest(count, games).proportion_ci(0.95, "wilson")
    assert wilson_interval(count, games) == pytest.approx(np.multiply(expected, 100), abs=1e-9)
