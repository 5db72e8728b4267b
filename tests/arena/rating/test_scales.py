import csv
import functools
import itertools
import json
import math
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from helpers import ROOT, play_game
from jigo.agents import make_agent
from jigo.agents.specs import BUILT_IN, parse_spec
from jigo.arena.cli import main
from jigo.arena.evaluation import compare, load_scale, rate
from jigo.arena.rating import rating as rating_module
from jigo.arena.rating.match import Match
from jigo.arena.rating.scale import Scale, shipped_scales
from jigo.arena.results.pair_counts import PairCounts
from jigo.arena.runs.folder import RunFolder
from jigo.arena.runs.games import built_in_game
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.ratings import expected_score
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.catalogue import SHIPPED_GAMES
from own_games import Kalah, interpreted

PINNED = json.loads((ROOT / "tests/data/rungs.json").read_text())


def pinned_play(name, spec):
    """A game against itself, and two in step against `random`."""
    game = built_in_game(load_scale(name).game)
    with Match(game, spec, "random", 2, 0) as match:
        endings = list(match._play_in_step(range(2)))
    games = [play_game(game, [make_agent(spec), make_agent(spec)], 0), *(one[0] for one in endings)]
    return [" ".join(map(str, state.moves)) for state in games]


@pytest.mark.parametrize(
    ("name", "spec"), [(name, spec) for name in shipped_scales() for spec in load_scale(name).rungs]
)
def test_each_rung_plays_its_stored_games(name, spec):
    assert pinned_play(name, spec) == PINNED[name][spec]


@pytest.mark.parametrize("name", shipped_scales())
def test_a_shipped_scale_has_small_and_well_known_gaps(name):
    scale = load_scale(name)
    elos, steps = list(scale.rungs.values()), np.diff(np.eye(len(scale.rungs)), axis=0)
    assert next(iter(scale.rungs.items())) == ("random", 0)
    assert 0 < min(np.diff(elos)) <= max(np.diff(elos)) <= 250
    assert 0 < 1.96 * np.sqrt(np.diag(steps @ scale.covariance @ steps.T)).max() <= 50


def test_intervals_hold_the_truth_when_the_scale_itself_is_off(monkeypatch):
    random, gaps = np.random.default_rng(0), np.full(12, 200.0)
    errors = np.tril(np.ones((13, 12)), -1) * 20  # each gap is known to ±40
    rungs = {f"rung{number}": elo for number, elo in enumerate([0, *gaps.cumsum()])}
    scale = Scale("made up", {"name": "tictactoe"}, None, rungs, errors @ errors.T)
    truth = {}

    class Simulated:
        def __init__(self, game, agent, opponent, *_):
            self.names, self.moves = ("random", opponent), itertools.count()
            self.counts = PairCounts(Settings({}, dict.fromkeys(self.names), 2, 0))
            self.illegal_moves = Counter()

        __enter__, __exit__ = lambda self: self, lambda *_: None

        def play(self, games):
            for is_lost in random.random(games) > expected_score(
                truth["agent"] - truth[self.names[1]]
            ):
                self.counts.add(
                    GameRecord("", self.names, 0, 0, [next(self.moves)], int(is_lost), "", 0)
                )
            return self.counts.pair(0)

    monkeypatch.setattr(rating_module, "Match", Simulated)
    covered, misses, own_errors = [], [], []
    for _ in range(200):
        elos = np.array(list(rungs.values())) + errors @ random.normal(size=12)
        truth |= dict(zip(rungs, elos, strict=True)) | {"agent": random.uniform(0, 2400)}
        found = rate(TicTacToe(), "random", scale=scale)
        assert found.games == 400
        covered.append(found.low < truth["agent"] < found.high)
        misses.append(found.elo - truth["agent"])
        own_errors.append(math.sqrt(((found.high - found.low) / 2) ** 2 - found.scale_error**2))
    assert 0.91 < np.mean(covered) < 0.99
    assert abs(np.mean(misses)) < 12
    assert np.median(own_errors) < 45


def test_a_rung_gets_its_own_rating_back_from_the_rungs_near_it():
    spec, elo = list(load_scale("go9-1").rungs.items())[4]
    found = rate(Go(9), spec, seed=1)
    assert abs(found.elo - elo) < 70
    assert found.low < elo < found.high
    near = [one.games for one in found.pairs if abs(load_scale("go9-1").rungs[one.b] - elo) < 400]
    assert sum(near) > 360


def test_an_agent_that_loses_every_game_has_only_an_upper_bound():
    with pytest.warns(UserWarning, match="lost 40 of 40 games by an illegal move") as caught:
        found = rate(TicTacToe(), lambda seen: 4, games=40)
    assert len(caught) == 1
    assert repr(found).endswith("from 40 games, 40 of them forfeited")
    assert (found.low, found.bounded) == (-math.inf, "above")
    assert "at most -" in repr(found)
    assert found.to_pandas().loc[0, "forfeits"] == 40
    with pytest.raises(ValueError, match="off the end"):
        compare({"a": [found] * 3, "b": [1, 2, 3]})


@pytest.mark.slow
def test_any_finished_run_is_a_scale_for_its_own_game():
    specs = ["minimax:depth=4", "random", "minimax:depth=4,epsilon=0.5,name=half"]
    results = run_tournament(Kalah(), specs, games=200, anchor="random", jobs=1, out="run")
    scale = load_scale("run")
    assert list(scale.rungs) == [specs[1], specs[2], specs[0]]
    top = results.ratings[specs[0]]
    assert scale.rungs[specs[0]] == pytest.approx(top.elo, abs=0.1)
    assert 1.96 * scale.covariance[2, 2] ** 0.5 == pytest.approx((top.high - top.low) / 2, rel=0.05)
    found = rate(Kalah(), "minimax:depth=4,epsilon=0.5", scale=results)
    assert found.low < scale.rungs[specs[2]] < found.high
    with pytest.raises(ValueError, match="this game has other rules"):
        rate(interpreted(Kalah(seeds=3)), "random", scale="run")
    with pytest.raises(ValueError, match=r"go9-1 is for Go 9x9, komi 7\.5"):
        rate(Go(9, komi=5.5), "random", scale="go9-1")

    frames = [results.to_pandas(name) for name in ("standings", "pairs", "games")]
    assert frames[0].set_index("name").loc[specs[0], ["elo_low", "elo", "elo_high"]].tolist() == [
        top.low,
        top.elo,
        top.high,
    ]
    assert frames[1][["score_low", "score_high"]].to_numpy().tolist() == [
        one.score_interval for one in results.pairs
    ]
    assert (len(frames[2]), set(frames[2]["first"])) == (600, {*specs[:2], "half"})


def test_a_run_of_an_earlier_release_keeps_its_net_as_a_rung():
    settings = RunFolder(ROOT / "tests/data/ced97f0/runs/go").read_settings()
    options = parse_spec(settings.spec_of("mcts-value:sims=24")).options
    then = {"net": "go-1", "precision": "float32", "cache": "0", "choice": "visits", "sims": "24"}
    assert options == then


def test_a_rung_that_asks_for_the_newest_net_is_refused_once_that_is_another(monkeypatch):
    Path("mine.py").write_text(
        "import os, random\nfrom jigo.agents import load_net\nclass Mine:\n"
        "  def act(self, state):\n"
        "    weights = load_net(os.environ['NET']).policy(state) + 0.05 * state.legal_mask()\n"
        "    return random.choices(range(26), weights)[0]"
    )
    monkeypatch.setenv("NET", "go-2")  # as `go` was
    run = run_tournament(Go(5), ["level1", "mine.py:Mine"], games=40, jobs=1, out="scale")
    load_scale(run).check_is_for(Go(5))
    monkeypatch.setenv("NET", "go")
    with pytest.raises(ValueError, match=r"the net `go` has changed.*mine.py:Mine"):
        load_scale(run).check_is_for(Go(5))


def test_a_run_outlives_a_change_of_defaults(monkeypatch):
    agents = {"mcts": "mcts", "net": "gumbel:sims=4", "mine": "mine.py:Agent"}
    stored = Settings({"name": "go"}, agents, 2, 0).with_full_specs().to_dict()
    assert {label: Settings.from_dict(stored).spec_of(label) for label in agents} == agents
    monkeypatch.setitem(BUILT_IN, "mcts", functools.partial(BUILT_IN["mcts"], c=2.0))
    monkeypatch.setitem(SHIPPED_GAMES, "go", SHIPPED_GAMES["go"]._replace(net="go-9"))
    search, net = (parse_spec(Settings.from_dict(stored).spec_of(one)) for one in ("mcts", "net"))
    assert (search.options["c"], search.options["sims"], net.options["net"]) == (
        "1.4",
        "1000",
        "go-3",
    )


def test_the_command_draws_a_training_runs_curve(capsys):
    shutil.copytree(ROOT / "tests/data/ced97f0/training", "run")
    Path("run/nets").mkdir()
    shutil.move("run/net.onnx", "run/nets/00002.onnx")
    shutil.copy(ROOT / "agents/weights/tictactoe.onnx", "run/net.onnx")
    assert main(["rate", "run", "--sims", "1", "--games", "200"]) == 0
    assert "The table and the chart are in run" in capsys.readouterr().out
    with Path("run/curve.csv").open() as file:
        early, late = csv.DictReader(file)
    assert (early["step"], early["games"]) == ("8", "200")
    assert float(early["high"]) < float(late["low"])
    assert Path("run/curve.png").read_bytes().startswith(b"\x89PNG")

    files = "run/net.onnx", "run/nets/00002.onnx"
    assert main(["rate", *files, "--sims", "1", "--games", "200", "--json", "--out", "other"]) == 0
    assert [round(row["elo"], 1) for row in json.loads(capsys.readouterr().out)] == [
        float(early["elo"]),
        float(late["elo"]),
    ]
    assert main(["rate", "random", "level1", "--scale", "go9-1", "--games", "20"]) == 0
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()] == [
        "random",
        "level1",
    ]
    assert main(["rate", "random", "--scale", "nowhere"]) == 2


@pytest.mark.slow
def test_the_command_takes_a_training_runs_game(capsys):
    shutil.copy(ROOT / "tests/support/own_games.py", "mine.py")
    flags = "--game mine.py:Kalah --games 4 --rounds 1 --out run"
    assert main(["train", "value", *flags.split()]) == 0
    assert main(["rate", "run", "--games", "20"]) == 0
    assert "Elo on uct-1-" in capsys.readouterr().out
    assert main(["rate", "run", "--scale", "tictactoe-1"]) == 2
    assert "was trained for mine.py:Kalah" in capsys.readouterr().err


def test_a_dictionary_of_checkpoints_is_a_curve():
    curve = rate(TicTacToe(), {5000: "minimax", 100: "random"}, games=40)
    assert curve.to_pandas()["step"].tolist() == [100, 5000]
    assert curve.final.name == "minimax"
    assert not list(Path().iterdir())


def test_compare_gives_welchs_interval_and_says_when_seeds_are_too_few():
    mine, theirs = [510, 620, 580, 555], [300, 420, 390]
    found, expected = (
        compare({"theirs": theirs, "mine": mine}),
        stats.ttest_ind(theirs, mine, equal_var=False),
    )
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert found.better == "mine"
    assert "mine is better than theirs, by 196 Elo" in repr(found)
    found = compare({"mine": mine, "theirs": [300, 420]})
    assert (found.better, found.verdict[:13]) == (None, "Too few seeds")


def test_equal_methods_are_told_apart_one_time_in_twenty_however_many():
    random = np.random.default_rng(0)
    for count in (2, 4):
        runs = [compare(dict(enumerate(random.normal(0, 80, (count, 4))))) for _ in range(1000)]
        assert (
            0.015
            < np.mean([any(one.better is not None for one in run.differences) for run in runs])
            < 0.065
        )
    assert len(runs[0].to_pandas()) == 6
