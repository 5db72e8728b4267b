"""`random` and `minimax`."""

import functools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import Nim, go_position, play_game, tictactoe_position, vertex
from jigo.agents import make_agent
from jigo.agents.basic.ranking import all_states
from jigo.envs import Go, TicTacToe
from jigo.envs.game import legal_actions, replay, reward


def after(state, action):
    child = state.copy()
    child.play(action)
    return child


@pytest.mark.parametrize("spec", ["random", "minimax", "mlp", "mcts:sims=30"])
def test_every_agent_keeps_the_contract(spec):
    agents = [make_agent(spec), make_agent("random")]
    final = play_game(TicTacToe(), agents, np.int64(3))
    assert play_game(TicTacToe(), agents, 3).moves == final.moves
    with pytest.raises(ValueError, match="the game is over"):
        agents[0].act(final)
    state = tictactoe_position(4)
    assert make_agent(spec).act(state) in legal_actions(state)
    assert state.moves == [4]


def test_random_is_uniform_over_the_legal_moves():
    agent, state = make_agent("random"), go_position("A1", size=3)
    counts = Counter(agent.act(state) for _ in range(4000))
    assert sorted(counts) == legal_actions(state)
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_minimax_ranks_every_position_by_exact_value():
    states = {state.marks: state for state in all_states()}

    @functools.cache
    def value_for_last_mover(marks):
        state = states[marks]
        if state.outcome:
            return reward(state.outcome, 1 - state.to_play) * (10 - len(state.moves))
        return -max(value_for_last_mover(after(state, a).marks) for a in legal_actions(state))

    agent = make_agent("minimax")
    assert len(states) == 5478
    for state in states.values():
        exact = {a: value_for_last_mover(after(state, a).marks) for a in legal_actions(state)}
        ranking = agent.rank(state)
        assert dict(ranking) == exact
        assert [move.value for move in ranking] == sorted(exact.values(), reverse=True)
        if exact:
            assert exact[agent.act(state)] == max(exact.values())


def test_minimax_orders_equal_moves_by_position():
    def ranked(*moves):
        return [move.action for move in make_agent("minimax").rank(tictactoe_position(*moves))]

    assert ranked() == [4, 0, 2, 6, 8, 1, 3, 5, 7]
    # X holds the centre and O a corner: 2 and 6 take more lines from O than 8 does.
    assert ranked(4, 0)[:3] == [2, 6, 8]
    # 6 and 8 lose alike and control as much, but 8 leaves X fewer forks.
    assert ranked(0, 1, 5)[:3] == [4, 8, 6]


def test_minimax_varies_among_the_best_moves_unless_told_not_to():
    def games(spec):
        agents = [make_agent(spec), make_agent(spec)]
        finals = [play_game(TicTacToe(), agents, seed) for seed in range(50)]
        assert {state.outcome.winner for state in finals} == {None}
        return {tuple(state.moves) for state in finals}

    assert len(games("minimax")) > 40
    (only,) = games("minimax:deterministic=true")
    assert only[:2] == (4, 0)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_alpha_beta_finds_the_value_of_a_full_search(depth):
    def value(state, plies):
        if state.outcome:
            return reward(state.outcome, 0) * (1000 + plies)
        if plies == 0:
            return state.score()
        choose = min if state.to_play else max
        return choose(value(after(state, a), plies - 1) for a in legal_actions(state))

    agent, rng = make_agent(f"minimax:depth={depth}"), random.Random(0)
    for _ in range(4):
        state = Go(3, komi=1).new_state()
        while state.outcome is None:
            assert value(after(state, agent.act(state)), depth - 1) == value(state, depth)
            state.play(rng.choice(legal_actions(state)))


def test_minimax_at_go_captures_and_ends_a_won_game():
    agent = make_agent("minimax")
    assert agent.act(go_position("B1 A1 B2 A2 E1 E5")) == vertex("A3", 5)
    assert agent.act(go_position("C3 pass")) == vertex("pass", 5)


def test_minimax_plays_a_users_game():
    assert make_agent("minimax:depth=6").act(replay(Nim(7), [])) == 2
