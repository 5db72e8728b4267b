"""The contract that every game's state keeps."""

import copy
import dataclasses
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from helpers import go_position, random_position
from jigo.envs import Go, IllegalMove, TicTacToe
from jigo.envs.game import legal_actions, replay
from jigo.envs.go.state import territory

GAMES = [TicTacToe(), Go(2), Go(3, ko="situational"), Go(4, ko="simple"), Go(7, komi=0)]
every_game = pytest.mark.parametrize("game", GAMES, ids=str)


def snapshot(state):
    arrays = state.legal_mask(), state.observe(0), state.observe(1), state.board
    return state.moves, state.to_play, state.outcome, [array.tolist() for array in arrays]


def states_of_a_game(game, seed):
    rng, state = random.Random(seed), game.new_state()
    while state.outcome is None:
        yield state
        state.play(rng.choice(legal_actions(state)))
    yield state


@every_game
def test_the_mask_is_exact_and_a_refusal_changes_nothing(game):
    for seed in range(5):
        for state in states_of_a_game(game, seed):
            before = snapshot(state)
            for action, allowed in enumerate(state.legal_mask()):
                if allowed:
                    state.copy().play(action)
                else:
                    with pytest.raises(IllegalMove):
                        state.play(action)
            assert snapshot(state) == before
        assert not state.legal_mask().any()


@every_game
@pytest.mark.parametrize(
    "duplicate",
    [lambda s: s.copy(), copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))],
)
def test_copies_are_equal_and_independent(game, duplicate):
    for state in states_of_a_game(game, 1):
        before, twin = snapshot(state), duplicate(state)
        assert snapshot(twin) == before
        if twin.outcome is None:
            twin.play(legal_actions(twin)[0])
            assert snapshot(state) == before


@every_game
def test_what_a_state_hands_out_is_the_callers_to_change(game):
    state = replay(game, [0])
    before = snapshot(state)
    for array in (state.legal_mask(), state.observe(0), state.board):
        array.fill(1)
    state.moves.append(1)
    assert snapshot(state) == before


@every_game
@pytest.mark.parametrize("action", [-1, 400, 2**70, 1.0, "1", None, True, [1], np.array([1, 2])])
def test_what_is_not_an_action_is_refused(game, action):
    with pytest.raises(IllegalMove, match="an integer from 0 to"):
        game.new_state().play(action)


@every_game
@pytest.mark.parametrize("action", [np.int8(1), np.uint64(1), np.array(1)])
def test_numpy_actions_become_plain_integers(game, action):
    (move,) = replay(game, [action]).moves
    assert (move, type(move)) == (1, int)


@every_game
def test_there_are_two_players(game):
    with pytest.raises(ValueError, match="0 or 1"):
        game.new_state().observe(-1)


def test_sizes_share_a_process():
    alone = [[snapshot(s) for s in states_of_a_game(Go(size), 0)][:20] for size in (9, 19)]
    together = zip(states_of_a_game(Go(9), 0), states_of_a_game(Go(19), 0), strict=False)
    for small, large, (one, other) in zip(*alone, together, strict=False):
        assert (snapshot(one), snapshot(other)) == (small, large)


def test_games_are_frozen_values():
    assert {Go(9), Go(np.int64(9), 7.5, "positional", 324)} == {Go()}
    assert dataclasses.replace(Go(max_moves=None), komi=1).max_moves is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        Go().komi = 0


def test_a_move_limit_that_came_from_the_size_follows_it():
    for game in (Go(9), pickle.loads(pickle.dumps(Go(9))), copy.deepcopy(Go(9))):
        assert dataclasses.replace(game, board_size=19) == Go(19, max_moves=1444)
    assert dataclasses.replace(Go(9, max_moves=324), board_size=19).max_moves == 324


def test_threads_that_only_read_one_state_get_right_answers():
    state = random_position(Go(19), 300, random.Random(0))

    def read(_):
        return {
            (state.score(), state.legal_mask().tobytes(), territory(state).tobytes())
            for _ in range(3000)
        }

    with ThreadPoolExecutor(2) as pool:
        assert len(set.union(*pool.map(read, range(2)))) == 1


def test_replay_names_the_refused_move():
    with pytest.raises(IllegalMove) as caught:
        go_position("E5 E5", size=9)
    message = "move 2 (E5) is illegal: the point is occupied"
    assert str(caught.value) == str(pickle.loads(pickle.dumps(caught.value))) == message
