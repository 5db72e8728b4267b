import json
from collections import Counter
from pathlib import Path

import pytest

from helpers import Nim, saved_games
from jigo.arena.results import wilson_interval
from jigo.arena.schedule import label_agents, round_robin
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

AGENTS = """
import random, sys
import numpy as np

def global_generators(observation):
    legal = np.flatnonzero(observation["action_mask"])
    return random.choice([np.random.choice(legal), legal[hash("text") % len(legal)]])

class Remembering:
    def __init__(self): self.rng = random.Random(0)
    def act(self, state): return self.rng.choice(np.flatnonzero(state.legal_mask()))

class Meddling:
    def act(self, state):
        action = state.legal_mask().argmax()
        state.play(action)
        return action

class SecondResetFails:
    resets = 0
    def reset(self, game, seed):
        self.resets += 1
        assert self.resets == 1, "tired"
    def act(self, state): pass

def nonsense(observation): return "e5"
def occupied(observation): return observation["action_mask"].argmin()
def raises(observation): return 1 / 0
def exits(observation): sys.exit(4)
def asks(observation): return input()

def reports_imports(observation):
    raise RuntimeError([name for name in ("torch", "pygame", "numba") if name in sys.modules])
"""


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("bots.py").write_text(AGENTS)


def test_the_games_depend_on_neither_the_workers_nor_the_other_entrants():
    agents = ["mcts:sims=30", "bots.py:global_generators", "bots:Remembering", "random"]
    alone = run_tournament(Go(4), agents, games=7, jobs=1, seed=5, out="one")
    shared = run_tournament(Go(4), agents, games=7, jobs=3, seed=5, out="three")
    assert saved_games("one") == saved_games("three")
    assert alone.to_dict()["pairs"] == shared.to_dict()["pairs"]
    assert not any(pair.forfeits for pair in alone.pairs)
    run_tournament(Go(4), agents[1::-1], games=3, jobs=1, seed=5, out="part")
    assert [game in saved_games("one") for game in saved_games("part")] == [True] * 3


def test_the_numbers_are_those_of_the_records():
    agents = ["random", "minimax:name=perfect", "mlp"]
    results = run_tournament(TicTacToe(), agents, games=41, jobs=1)
    records = saved_games(results.folder)
    assert results.folder.parent == Path("runs")
    assert len({record["id"] for record in records}) == 123
    for record in records:
        outcome = replay(TicTacToe(), record["moves"]).outcome
        assert [record[key] for key in vars(outcome)] == list(vars(outcome).values())

    def recount(name, games):
        winners = Counter(None if g["winner"] is None else g["players"][g["winner"]] for g in games)
        return winners[name], winners[None], len(games) - winners[name] - winners[None]

    for pair in results.pairs:
        first = [game for game in records if game["players"] == [pair.a, pair.b]]
        second = [game for game in records if game["players"] == [pair.b, pair.a]]
        assert {len(first), len(second)} == {20, 21}
        for series, games in ((pair, first + second), (pair.first, first), (pair.second, second)):
            assert (series.wins, series.draws, series.losses) == recount(pair.a, games)
            assert series.distinct == len({(*g["players"], *g["moves"]) for g in games})
    for standing in results.standings:
        wins, draws, _ = recount(
            standing.name, [g for g in records if standing.name in g["players"]]
        )
        assert standing.score == pytest.approx(100 * (wins + draws / 2) / 82)
    assert results.standings[-1].name == "random"
    assert "random v perfect" in str(results)
    assert json.loads((results.folder / "settings.json").read_text()) == {
        "format": 1,
        "jigo": "0.1.0",
        "game": {"name": "tictactoe"},
        "agents": [
            {"name": name, "spec": spec}
            for name, spec in zip(["random", "perfect", "mlp"], agents, strict=True)
        ],
        "games_per_pair": 41,
        "seed": 0,
    }


def test_forfeits_name_their_cause_and_blame_the_right_agent():
    causes = {
        "nonsense": "'e5' is illegal: an action is an integer from 0 to 8",
        "raises": "ZeroDivisionError: division by zero",
        "exits": "SystemExit: 4",
        "asks": "EOFError: EOF when reading a line",
        "reports_imports": "RuntimeError: ['numba']",
    }
    agents = ["mcts", "mlp", *(f"bots.py:{name}:name={name}" for name in causes)]
    results = run_tournament(agents=agents, games=2, jobs=1, out="run")
    standings = {standing.name: standing for standing in results.standings}
    assert standings["mcts"].forfeits == standings["mlp"].forfeits == 0
    assert standings["mcts"].wins == 10
    for name, cause in causes.items():
        assert standings[name].forfeit_causes == {cause: 8}
        assert f"{name} forfeited 8 games: {cause}" in str(results)
    (record,) = (game for game in saved_games("run") if game["players"] == ["mlp", "raises"])
    assert (record["winner"], record["reason"], len(record["moves"])) == (0, "exception", 1)
    assert "return 1 / 0" in record["forfeit"]["traceback"]


def test_occupied_squares_and_failed_resets_forfeit_but_meddling_harms_nobody():
    agents = ["bots.py:Meddling", "bots.py:occupied", "bots.py:SecondResetFails"]
    results = run_tournament(agents=agents, games=2, jobs=1)
    assert {standing.name: standing.forfeit_causes for standing in results.standings} == {
        "bots.py:Meddling": {},
        "bots.py:occupied": {"square 0 is illegal: the square is occupied": 2},
        "bots.py:SecondResetFails": {"AssertionError: tired": 4},
    }


def test_a_users_game_travels_to_the_workers():
    results = run_tournament(Nim(7), ["mcts", "minimax:depth=7"], games=4, jobs=1)
    assert (results.pairs[0].first.wins, results.pairs[0].second.losses) == (2, 2)


def test_seeds_are_stable():
    fixture = next(round_robin(["minimax", "mcts"], 1, 0))
    assert fixture == ("6256f87c828286c4", ("mcts", "minimax"), 0, 508654322)
    seeds = [fixture.seed for seed in (0, 1) for fixture in round_robin("abc", 10, seed)]
    assert len(set(seeds)) == 60


def test_an_agent_can_meet_itself():
    assert list(label_agents(["random", "random"])) == ["random", "random#2"]


def test_wilson_intervals():
    assert wilson_interval(50, 100) == pytest.approx((40.38, 59.62), abs=0.01)
    assert wilson_interval(0, 20) == pytest.approx((0, 16.11), abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "go"}, r"such as TicTacToe\(\)"),
        ({"game": Go}, r"such as TicTacToe\(\)"),
        ({"agents": "random"}, "a list of two or more"),
        ({"agents": ["random", print]}, "an agent spec is text"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        run_tournament(**options)
