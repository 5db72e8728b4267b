"""The scale that is built for any game, and what a rating admits that it does not know."""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from jigo.agents.training import train
from jigo.arena.cli import main
from jigo.arena.evaluation import load_scale, rate
from jigo.arena.rating import uct_scale
from jigo.arena.rating.match import Match
from jigo.arena.rating.rating import rating_from
from jigo.arena.tournament import run_tournament
from jigo.envs import Hex, TicTacToe, hook
from own_games import TakeAway, interpreted


@pytest.fixture(autouse=True)
def built(monkeypatch, tmp_path, capsys):
    """The rungs that have been built since it was last called."""
    monkeypatch.setattr(uct_scale, "cache_folder", lambda: tmp_path)
    return lambda: [
        line.split()[-3] for line in capsys.readouterr().err.splitlines() if "Building" in line
    ]


def test_it_is_built_as_high_as_needed_and_no_rating_depends_on_the_cache(built, tmp_path):
    weak = rate(Hex(4), "mcts:sims=10", games=100)
    assert "mcts:sims=16" in (first := built())
    assert "mcts:sims=256" not in first
    strong = rate(Hex(4), "mcts:sims=200", games=100)
    assert strong.low > weak.high
    assert not set(first) & set(built())
    assert (rate(Hex(4), "mcts:sims=10", games=100), built()) == (weak, [])

    (file,) = (tmp_path / "scales").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert rate(Hex(4), "mcts:sims=200", games=100) == strong
    assert built()[0] == "mcts:sims=4"


def test_it_ends_where_more_search_gains_nothing(built):
    rating = rate(TakeAway(9), "perfect", games=100)
    assert (rating.bounded, rating.beyond_scale) == ("both", False)
    assert "mcts:sims=16384" not in built()


def test_a_rating_keeps_the_rungs_that_came_out_weaker_than_an_earlier_one(monkeypatch):
    def play_step(self, step):
        score = 0.45 if step else 0.9
        return {"scores": [400, score, score], "games": []}

    monkeypatch.setattr(uct_scale.UctScale, "_play_step", play_step)
    ratings = [rate(TakeAway(9), "mcts:sims=8", games=100, seed=seed) for seed in range(8)]
    assert any(pair.b == "mcts:sims=8" for one in ratings for pair in one.pairs)


def test_a_game_is_known_by_its_rules_its_hooks_and_its_stored_games(built, tmp_path):
    @dataclass(frozen=True)
    class Knowing(TakeAway):
        @hook
        def known_result(self, position):
            return (2 * position.turn - 1) * (1 if (self.heap - position.taken) % 4 == 0 else -1)

    games = TakeAway(9), interpreted(TakeAway(9)), TakeAway(10), Knowing(9)
    names = [uct_scale.UctScale(game).name for game in games]
    assert names[0] == names[1]
    assert len(set(names)) == 3

    uct_scale.UctScale(TakeAway(9)).reaching(0)
    stored = json.loads((file := tmp_path / "scales" / f"{names[0]}.json").read_text())
    stored["steps"][0]["games"][0][1] ^= 1  # as if a rare rule had changed
    file.write_text(json.dumps(stored))
    uct_scale.UctScale(TakeAway(9)).reaching(0)
    assert built() == ["mcts:sims=4"] * 2


def test_the_command_takes_it_for_a_game_with_a_shipped_scale_too(capsys):
    assert main(["rate", "random", "--scale", "uct-1", "--games", "40"]) == 0
    assert " on uct-1-" in capsys.readouterr().out


@pytest.mark.slow
def test_a_long_run_gets_eight_ratings_and_a_terminal_sees_them_counted(capsys, monkeypatch):
    train(TicTacToe(), out="run", rounds=15, games=4, keep_every=1, opponents=(), progress=False)
    assert len(rate(TicTacToe(), "run", 20, scale="tictactoe-1").ratings) == 15
    assert len(rate(TicTacToe(), [*Path("run/nets").iterdir()], 20, scale="uct-1").ratings) == 15
    assert "Rating" not in capsys.readouterr().err

    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(rate(TicTacToe(), "run", 20, scale="uct-1").ratings) == [*range(4, 61, 8)]
    assert "8/8" in capsys.readouterr().err
    rate(TicTacToe(), "run", 20, scale="uct-1", progress=False)
    assert not capsys.readouterr().err


def test_an_agent_far_above_the_top_rung_is_marked():
    rungs = ["random", "mcts:sims=16"]
    scale = run_tournament(Hex(4), rungs, games=100, openings=2, jobs=1, progress=False)
    far, near = (rate(Hex(4), f"mcts:sims={sims}", 200, scale=scale) for sims in (500, 8))
    assert (far.bounded, far.beyond_scale, near.beyond_scale) == ("both", True, False)
    assert "beyond the scale" in repr(far)


def test_the_interval_holds_what_each_rung_alone_would_say():
    """One scale has a rung rated 300 too high, as if the agent's style suited it."""
    rungs = ["random", "mcts:sims=16", "mcts:sims=32"]
    run = run_tournament(Hex(4), rungs, games=1000, openings=2, jobs=1, progress=False)
    true = load_scale(run)
    skewed = replace(true, rungs=true.rungs | {rungs[2]: true.rungs[rungs[2]] + 300})
    matches = {rung: Match(Hex(4), "mcts:sims=24", rung, 2, 0) for rung in rungs[1:]}
    for match in matches.values():
        match.play(400)
    whole = rating_from("it", skewed, matches)
    for rung, match in matches.items():
        assert whole.low < rating_from("it", skewed, {rung: match}).elo < whole.high
    assert rating_from("it", true, matches).rung_error < 60 < 200 < whole.rung_error
