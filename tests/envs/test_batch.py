import copy

import numpy as np
import pytest
import torch

from helpers import Nim, random_actions
from jigo.envs import Batch, Go, IllegalMove, TicTacToe
from jigo.envs.game import replay, reward
from jigo.envs.symmetry import inverse, turn_actions, turn_observations, turn_policies

GAMES = [
    TicTacToe(),
    Go(2, 0),
    Go(3, 1, "situational"),
    Go(3, 0, "simple", None),
    Go(9),
    Go(19, max_moves=60),
]


@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_batch_agrees_with_single_games_step_for_step(game):
    random, batch = np.random.default_rng(0), Batch(game, 7, threads=2)
    states, endings = [game.new_state() for _ in range(7)], 0
    for _ in range(400):
        for index, state in enumerate(states):
            assert batch.to_play[index] == state.to_play
            assert (batch.masks[index] == state.legal_mask()).all()
            assert (batch.observations[index] == state.observe(state.to_play)).all()
        assert batch.state(3).moves == states[3].moves
        actions = random_actions(batch.masks, random)
        rewards = batch.step(actions)
        for index, state in enumerate(states):
            mover = state.to_play
            state.play(actions[index])
            assert batch.done[index] == (state.outcome is not None)
            assert rewards[index] == (reward(state.outcome, mover) if state.outcome else 0)
            if state.outcome:
                states[index], endings = game.new_state(), endings + 1
    assert endings >= 7


@pytest.mark.parametrize("game", [TicTacToe(), Go(3)], ids=str)
@pytest.mark.parametrize(
    ("action", "message"),
    [(0, "occupied"), (-1, "from 0 to"), (10, "from 0 to"), (2**40, "from 0 to")],
)
def test_an_illegal_action_names_its_game_and_changes_nothing(game, action, message):
    batch = Batch(game, 3)
    batch.step([0, 0, 0])
    before = batch.observations.copy()
    batch.masks[:] = True
    with pytest.raises(IllegalMove, match=f"in game 2, .*{message}"):
        batch.step([1, 1, action])
    assert (batch.observations == before).all()
    assert [batch.state(index).moves for index in range(3)] == [[0]] * 3


@pytest.mark.parametrize("actions", [[0], [0.0, 1.0], [True, False], [[0], [1]], None])
def test_actions_of_the_wrong_kind(actions):
    with pytest.raises(ValueError, match=r"integers of shape \(2,\)"):
        Batch(TicTacToe(), 2).step(actions)


def test_bad_arguments():
    for arguments in ((Nim(3), 2), (Go(), 0), (Go(), 2, 0)):
        with pytest.raises(ValueError, match=r"TicTacToe|whole number"):
            Batch(*arguments)


def test_torch_shares_the_arrays_and_a_copy_does_not():
    batch = Batch(Go(5), 4, threads=2)
    twin, masks, planes = (
        copy.deepcopy(batch),
        torch.from_numpy(batch.masks),
        torch.from_numpy(batch.observations),
    )
    batch.step(torch.arange(4, dtype=torch.int32))
    assert (masks[:, :4] == ~torch.eye(4, dtype=torch.bool)).all()
    assert planes[:, :, :, 0].sum() == 4
    assert twin.masks.all()


@pytest.mark.parametrize("game", [TicTacToe(), Go(5)], ids=str)
@pytest.mark.parametrize("symmetry", range(8))
def test_turning_the_moves_turns_observations_and_masks(game, symmetry):
    state = replay(game, [0, 1, 5, 7])
    count = len(state.legal_mask())
    turned = replay(game, turn_actions(np.array(state.moves), symmetry, count))
    assert (turn_observations(state.observe(0), symmetry) == turned.observe(0)).all()
    first = turn_observations(
        state.observe(0).transpose(2, 0, 1)[None], symmetry, channels_first=True
    )
    assert (first[0].transpose(1, 2, 0) == turned.observe(0)).all()
    assert (turn_policies(state.legal_mask()[None], symmetry) == turned.legal_mask()).all()
    assert (turn_policies(turned.legal_mask(), inverse(symmetry)) == state.legal_mask()).all()
