import random
from collections import Counter

import numba
import numpy as np
import pytest
from scipy.stats import chisquare

from helpers import go_position, rarely_passing_move, vertex
from jigo.envs import Go
from jigo.envs.compiling.kernels import JIT_OPTIONS
from jigo.envs.compiling.rng import new_rng
from jigo.envs.game import legal_actions
from jigo.envs.go.knowledge.light_playout import choose_point
from jigo.envs.go.turns import action_of
from jigo.envs.state import kernel_arrays


@numba.njit(**JIT_OPTIONS)
def fill_with_choices(positions, rng, actions):
    for index in range(len(actions)):
        actions[index] = action_of(choose_point(positions[0], rng), positions[0].board.size)


def choices(state, count=2000):
    actions = np.empty(count, np.int64)
    fill_with_choices(kernel_arrays(state, 0)[0], new_rng(0), actions)
    return Counter(actions.tolist())


@pytest.mark.parametrize(
    ("moves", "answer"),
    [
        ("B1 A1", "A2"),  # takes the stone just played
        ("C3 B3 A5 D3 E5 C4", "C2"),  # runs from the atari just given
    ],
)
def test_an_atari_is_answered(moves, answer):
    assert set(choices(go_position(moves))) == {vertex(answer, 5)}


def test_a_hopeless_run_is_not_forced():
    assert len(choices(go_position("A1 B2 E5 B1"))) > 15


def test_other_moves_are_uniform_outside_own_eyes():
    state = go_position("A2 E3 B1 E4 B2 D3")
    counts = choices(state)
    assert set(legal_actions(state)) - set(counts) == {vertex("A1", 5), vertex("pass", 5)}
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_a_false_eye_may_be_filled():
    assert vertex("A1", 5) in choices(go_position("A2 B2 B1 E5"))


def test_it_passes_when_only_eyes_are_left():
    assert set(choices(go_position("A1 pass B2 pass", size=2))) == {4}


def test_every_choice_is_legal():
    rng = random.Random(0)
    for size in (2, 3, 4, 5, 7) * 10:
        state = Go(size, ko="simple").new_state()
        while state.outcome is None:
            assert set(choices(state, 50)) <= set(legal_actions(state))
            state.play(rarely_passing_move(state, rng))
