import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from helpers import Nim, random_actions
from jigo.envs import Batch, Go, IllegalMove, TicTacToe
from jigo.envs.game import replay, reward
from jigo.envs.symmetry import inverse, turn_actions, turn_observations, turn_policies
from own_games import ConnectFour, Kalah

GAMES = [
    TicTacToe(),
    Go(2, 0),
    Go(3, 1, "situational"),
    Go(3, 0, "simple", None),
    Go(9),
    Go(19, max_moves=60),
    ConnectFour(),
    Kalah(),
    Nim(9, again=True),
]


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES, ids=repr)
def test_a_batch_agrees_with_single_games_step_for_step(game):
    random, batch = np.random.default_rng(0), Batch(game, 7, threads=2)
    states, endings = [game.new_state() for _ in range(7)], 0
    for _ in range(400):
        for index, state in enumerate(states):
            assert batch.to_play[index] == state.to_play
            assert (batch.masks[index] == state.legal_mask()).all()
            assert (batch.observations[index] == state.observe(state.to_play)).all()
        assert list(batch.state(3).moves) == list(states[3].moves)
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
    for arguments in ((Go, 2), (Go(), 0), (Go(), 2, 0)):
        with pytest.raises(ValueError, match=r"not the class Go|whole number"):
            Batch(*arguments)


def test_a_batch_from_states_goes_on_from_each_and_restarts_as_its_own_game():
    ko = replay(Go(4, komi=0.5), [1, 2, 4, 7, 9, 10, 15, 5, 6])
    handicap = Go(4, komi=30).new_state()
    handicap.set_up(black=[5, 10], to_play=1)
    states = [ko, handicap]
    batch, random, endings = Batch.from_states(states), np.random.default_rng(0), np.zeros(2)
    assert not batch.masks[0, 5]
    for _ in range(300):
        batch = pickle.loads(pickle.dumps(batch))
        actions = random_actions(batch.masks, random)
        rewards = batch.step(actions)
        for index, state in enumerate(states):
            mover = state.to_play
            state.play(actions[index])
            assert rewards[index] == (reward(state.outcome, mover) if state.outcome else 0)
            states[index] = state = state.game.new_state() if state.outcome else state
            assert (batch.masks[index] == state.legal_mask()).all()
            assert (batch.state(index).observe(0) == state.observe(0)).all()
        endings += batch.done
    assert endings.min() > 3


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (lambda: [], "one state or more"),
        (lambda: [Nim(3).new_state()], "game="),
        (lambda: [replay(Go(3), [9, 9])], "state 0 is over"),
        (lambda: [Go(3).new_state(), Go(4).new_state()], "one kind and size"),
        (lambda: [Go(3).new_state(), TicTacToe().new_state()], "one kind and size"),
    ],
)
def test_states_that_make_no_batch(states, message):
    with pytest.raises(ValueError, match=message):
        Batch.from_states(states())


@pytest.mark.parametrize("name", ["observations", "masks", "to_play", "done"])
def test_nothing_done_to_its_arrays_can_corrupt_memory(name):
    batch, twin = Batch(Go(5), 64), Batch(Go(5), 64)
    array = getattr(batch, name)
    for other in (array[:8].copy(), array.astype(np.float32), array[::-1], None):
        with pytest.raises(ValueError, match="can be replaced only by"):
            setattr(batch, name, other)
    array.shape = (1, -1)
    with pytest.raises(ValueError, match="does not own"):
        array.resize(1, refcheck=False)
    setattr(batch, name, room := np.zeros_like(getattr(twin, name)))
    for one in (batch, twin):
        one.step([12] * 64)
    assert (room == getattr(twin, name)).all()


def test_two_threads_take_turns_with_one_batch():
    batch = Batch(Go(9), 512)

    def pass_often(_):
        return sum(abs(batch.step(np.full(512, 81))).sum() for _ in range(100))

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(pass_often, range(2))) == 100 * 512


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_batch_with_threads_works_after_a_fork():
    batch = Batch(Go(5), 8, threads=2)
    batch.step([0] * 8)
    child = multiprocessing.get_context("fork").Process(
        target=batch.step, args=([1] * 8,), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize("kind", [np.asarray, torch.as_tensor])
def test_each_sample_may_have_its_own_symmetry_and_a_tensor_stays_one(kind):
    random, symmetries = np.random.default_rng(0), np.arange(8)
    boards, policies = random.random((8, 5, 5, 3)), random.random((8, 26))
    for turn, items in (
        (turn_observations, boards),
        (lambda *given: turn_observations(*given, channels_first=True), boards.swapaxes(1, 3)),
        (turn_policies, policies),
        (lambda *given: turn_actions(*given, 26), np.arange(1, 9)),
    ):
        turned = turn(kind(items), kind(symmetries))
        assert type(turned) is type(turn(kind(items), 3)) is type(kind(items))
        assert turned.tolist() == [turn(items[one], one).tolist() for one in range(8)]
        assert turn(turned, inverse(symmetries)).tolist() == items.tolist()
        for wrong in (symmetries[:3], symmetries + 1):
            with pytest.raises(ValueError, match="symmetry"):
                turn(kind(items), wrong)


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
