"""A game that random players end, and that careful ones never do."""

from dataclasses import dataclass

import numpy as np
import pytest

from helpers import saved_games
from jigo.agents import BatchedPolicy, load_net, matches
from jigo.agents.training import Recipe, playing, self_play
from jigo.agents.training.sparring import sparring_points
from jigo.arena.cli import main
from jigo.arena.evaluation import evaluate, rate
from jigo.arena.rating.scale import Scale
from jigo.arena.runs.games import describe_game
from jigo.envs import Rules, Shapes
from jigo.envs.game import replay

CAREFUL = "minimax:depth=1"


@dataclass(frozen=True)
class Shuffle(Rules):
    """Each player steps a token along a line of four, and stepping off the end loses."""

    compiled = False

    def shapes(self):
        return Shapes(2, (4,), [("tokens", "i1", 2), ("turn", "i1")])

    def start(self, position):
        position.tokens[:] = 1

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        mask[:] = True

    def play(self, position, action):
        position.tokens[position.turn] += 2 * action - 1
        position.turn = 1 - position.turn

    def is_over(self, position):
        return not 0 <= position.tokens[1 - position.turn] < 4

    def margin(self, position):
        return 1 - 2 * position.turn

    def write_observation(self, position, player, observation):
        observation[min(max(position.tokens[player], 0), 3)] = 1


def careful(seen):
    return int(seen["observation"].argmax() < 2)


def blank_net():
    return load_net(lambda seen: (0 * seen[:, 0], 0 * seen[:, :2]), observation="flat")


@pytest.fixture
def endless(monkeypatch):
    """With lower bounds, which are quicker to reach."""
    monkeypatch.setattr(matches, "MAX_MOVES", 60)
    for module in (matches, playing):
        monkeypatch.setattr(module, "MOST_MOVES_IN_STEP", 20)
    return pytest.raises(ValueError, match=r"Shuffle\(\) has not ended after 60 moves.* \[., ., ")


@pytest.mark.slow
def test_a_tournament_stops_blames_no_agent_and_keeps_its_finished_games(capsys):
    agents = ["random:name=a", f"{CAREFUL},name=b", f"{CAREFUL},name=c"]
    flags = ["--game", f"{__file__}:Shuffle", "--jobs", "1", "--out", "run", "--agents", *agents]
    assert main(flags) == 2
    error = capsys.readouterr().err.splitlines()[-1]
    assert error.startswith("error: in b v c, Shuffle() has not ended after 20,000 moves")
    assert error.endswith("the finished games are saved in run")
    games = sorted((game["players"], game["forfeit"]) for game in saved_games("run"))
    assert games == [(["a", "b"], None), (["a", "c"], None)]


@pytest.mark.parametrize(
    "agent",
    [CAREFUL, careful, BatchedPolicy(lambda seen, masks: (seen.argmax(1) < 2).astype(int))],
    ids=["one by one", "functions in step", "batches in step"],
)
def test_evaluate(agent, endless):
    with endless:
        evaluate(Shuffle(), agent, agent, games=4, openings=0)


def test_a_long_game_that_leaves_its_batch_is_played_to_its_end(monkeypatch):
    monkeypatch.setattr(matches, "MOST_MOVES_IN_STEP", 2)
    assert evaluate(Shuffle(), careful, "random", games=20, openings=0).wins == 20


def test_so_is_a_long_game_of_self_play(monkeypatch):
    monkeypatch.setattr(playing, "MOST_MOVES_IN_STEP", 1)
    games = list(
        self_play(
            Shuffle(),
            blank_net(),
            Recipe(games=8, simulations=2, late_temperature=99.0, kept_share=1),
        )
    )
    assert max(len(game.policies) for game in games) > 1
    for game in games:
        assert game.outcome is not None
        assert replay(Shuffle(), game.moves).outcome == game.outcome


def test_rate(endless):
    scale = Scale("one rung", describe_game(Shuffle()), None, {CAREFUL: 0.0}, np.zeros((1, 1)))
    with endless:
        rate(Shuffle(), careful, games=20, scale=scale)


@pytest.mark.parametrize("player", ["sparring", "the net", "rave"])
def test_training(player, endless):
    net, recipe = blank_net(), Recipe(games=2, simulations=8, random_openings=0)
    plays = {
        "sparring": lambda: sparring_points(net, 8, Shuffle(), CAREFUL, 0),
        "the net": lambda: list(self_play(Shuffle(), net, recipe)),
        "rave": lambda: list(self_play(Shuffle(), None, recipe)),
    }
    with endless:
        plays[player]()
