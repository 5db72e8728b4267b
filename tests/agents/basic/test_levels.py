import random

import pytest

from helpers import go_diagram, go_position, play_game, random_position, seeded, vertex
from jigo.agents import make_agent
from jigo.envs import Go, TicTacToe
from jigo.envs.game import legal_actions

GROUP_IN_ATARI = """
    . . . . . . . . .
    . . . . . . O . .
    . . X X X . . . .
    . X O O O X . O .
    . X O O O . . . .
    . . X X X . . O .
    . . . . . . . . .
    . . O . O . O . .
    . . . . . . . . .
"""


def choices(spec, state, seeds=100):
    return [seeded(spec, state.game, seed).act(state) for seed in range(seeds)]


@pytest.mark.parametrize("level", range(1, 7))
@pytest.mark.parametrize("size", [9, 13])
def test_moves_are_legal(level, size):
    rng = random.Random(level)
    agent = seeded(f"level{level}" + ":sims=30" * (level > 3), Go(size))
    for _ in range(15):
        state = random_position(Go(size), rng.randrange(2 * size**2), rng)
        assert agent.act(state) in legal_actions(state)


@pytest.mark.parametrize(
    ("spec", "least", "most"),
    [("level1", 20, 60), ("level2", 100, 100), ("level3", 100, 100), ("level4:sims=200", 95, 100)],
)
def test_how_often_a_large_group_in_atari_is_taken(spec, least, most):
    assert least <= choices(spec, go_diagram(GROUP_IN_ATARI)).count(vertex("F5", 9)) <= most


@pytest.mark.parametrize("spec", ["level2", "level3"])
def test_a_group_in_atari_is_saved(spec):
    assert set(choices(spec, go_diagram(GROUP_IN_ATARI, to_play=1), 20)) == {vertex("F5", 9)}


@pytest.mark.parametrize("spec", ["level1", "level2", "level3"])
def test_own_eyes_are_left_and_a_winning_pass_is_taken(spec):
    assert set(choices(spec, go_diagram(".X. XXX .X."), 10)) == {9}
    assert set(choices(spec, go_position("C3 pass"), 10)) == {25}


@pytest.mark.parametrize(("better", "worse"), [("level2", "level1"), ("level3", "level2")])
def test_each_level_beats_the_one_below(better, worse):
    agents = [make_agent(better), make_agent(worse)]
    assert sum(play_game(Go(9), agents, seed).outcome.winner == 0 for seed in range(40)) >= 28


def test_level_4_plays_a_whole_game_against_level_3():
    state = play_game(Go(9), [make_agent("level4:sims=100"), make_agent("level3")], 0)
    assert state.outcome.reason == "two passes"


def test_levels_4_to_6_are_mcts_on_a_clock():
    budgets = [make_agent(f"level{level}").budget for level in (4, 5, 6)]
    assert [(one.simulations, one.seconds) for one in budgets] == [
        (None, 0.3),
        (None, 0.8),
        (None, 1.5),
    ]
    level, plain = (seeded(f"{name}:sims=300", Go(9)) for name in ("level6", "mcts"))
    assert level.budget.seconds is None
    assert level.analyse(Go(9).new_state()) == plain.analyse(Go(9).new_state())


def test_levels_1_to_3_refuse_other_games():
    with pytest.raises(ValueError, match="only Go"):
        seeded("level1", TicTacToe())
