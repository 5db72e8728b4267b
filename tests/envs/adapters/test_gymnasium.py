import contextlib
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from jigo.agents import make_agent
from jigo.envs import IllegalMove

pytestmark = pytest.mark.filterwarnings("ignore:.*so the learner loses")

ENVS = [("jigo/TicTacToe-v0", {}), ("jigo/Go-v0", {"board_size": 5})]


def first_legal(observation):
    return int(observation["action_mask"].argmax())


def episode(env, seed=None):
    observation, _ = env.reset(seed=seed)
    ended = False
    while not ended:
        assert env.action_masks().tolist() == observation["action_mask"].tolist()
        observation, reward, ended, truncated, _ = env.step(first_legal(observation))
        assert not truncated
    assert not env.action_masks().any()
    return env.seat, env.game_state.moves, reward


@pytest.mark.filterwarnings("ignore:printing the board")
@pytest.mark.parametrize(("env_id", "options"), ENVS)
@pytest.mark.parametrize("seat", [0, 1, "random"])
def test_check_env(env_id, options, seat):
    env = gymnasium.make(env_id, opponent="mcts:sims=20", seat=seat, **options)
    check_env(env, skip_render_check=seat != 0)


@pytest.mark.parametrize(("env_id", "options"), ENVS)
@pytest.mark.parametrize("opponent", ["random", "minimax", "mcts:sims=20"])
def test_one_seed_fixes_all_later_episodes(env_id, options, opponent):
    def episodes(env, seed):
        return [episode(env, seed), *(episode(env) for _ in range(9))]

    env = gymnasium.make(env_id, opponent=opponent, **options)
    expected = episodes(env, 1)
    assert {seat for seat, _, _ in expected} == {0, 1}
    assert episodes(env, 2) != expected
    assert episodes(env, 1) == episodes(pickle.loads(pickle.dumps(env)), 1) == expected


@pytest.mark.parametrize(
    ("seat", "moves", "action", "reward", "margin"),
    [
        (0, [0, 3, 1, 4], 2, 1, 1),
        (0, [0, 3, 1, 4], 8, -1, -1),
        (1, [0, 3, 1, 4, 8], 5, 1, -1),
        (1, [0, 3, 1], 4, -1, 1),
        (1, [4, 0, 2, 6, 3, 5, 1], 7, 0, 0),
    ],
)
def test_the_reward_is_the_learners(seat, moves, action, reward, margin):
    env = gymnasium.make("jigo/TicTacToe-v0", opponent="minimax", seat=seat)
    env.reset(options={"moves": moves})
    _, paid, ended, _, info = env.step(action)
    assert (paid, ended, info["margin"]) == (reward, True, margin)


def test_infos_can_stay_empty():
    env = gymnasium.make("jigo/TicTacToe-v0", seat=0, empty_infos=True)
    env.reset(options={"moves": [0, 3, 1, 4]})
    assert env.step(2)[1:] == (1, True, False, {})


def test_the_learner_sees_its_own_marks_first():
    observation, _ = gymnasium.make("jigo/TicTacToe-v0", seat=1).reset(seed=0)
    assert observation["observation"].sum(axis=(0, 1)).tolist() == [0, 1]


def test_an_illegal_move_loses_with_a_warning():
    env = gymnasium.make("jigo/TicTacToe-v0", seat=1)
    env.reset(options={"moves": [4]})
    with pytest.raises(IllegalMove):
        env.step(9)
    with pytest.warns(UserWarning, match="action_masks"):
        observation, reward, ended, _, info = env.step(4)
    assert (reward, ended, info["reason"]) == (-1, True, "illegal move")
    assert not observation["action_mask"].any()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


class FirstLegal:
    def act(self, state):
        return int(state.legal_mask().argmax())


@pytest.mark.parametrize("opponent", [first_legal, FirstLegal(), FirstLegal])
def test_live_opponents(opponent):
    env = gymnasium.make("jigo/TicTacToe-v0", opponent=opponent, seat=1)
    assert episode(env) == (1, list(range(7)), -1)


def test_an_opponents_mistake_is_not_the_learners():
    env = gymnasium.make("jigo/TicTacToe-v0", opponent=lambda observation: 4, seat=0)
    env.reset()
    with pytest.raises(IllegalMove, match="opponent's move"):
        env.step(4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": make_agent("mlp")}, "only tic-tac-toe"),
        ({"opponent": "nobody"}, "unknown agent"),
        ({"opponent": 3}, "an agent is a spec"),
        ({"seat": 2}, "0, 1 or 'random'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("jigo/Go-v0", **options)


def test_vector_environments_restart_games():
    envs = gymnasium.make_vec("jigo/TicTacToe-v0", num_envs=4, opponent="minimax")
    observations, _ = envs.reset(seed=0)
    rewards = []
    for _ in range(40):
        observations, paid, ended, _, _ = envs.step(observations["action_mask"].argmax(axis=1))
        rewards.extend(paid[ended])
    assert len(rewards) > 20
    assert np.max(rewards) <= 0


def test_the_documented_line_finds_the_masks_under_a_wrapper():
    env = gymnasium.make("jigo/TicTacToe-v0", max_episode_steps=3, seat=0)
    env.reset(seed=0)
    assert env.get_wrapper_attr("action_masks")().sum() == 9


@pytest.mark.slow
def test_the_documented_id_works_in_sb3s_subprocesses():
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    options = {"board_size": 5, "seat": 0, "observation": "flat"}
    env = make_vec_env("jigo.envs:jigo/Go-v0", 1, env_kwargs=options, vec_env_cls=SubprocVecEnv)
    with contextlib.closing(env):
        assert env.reset().shape == (1, 25 * 17)
        assert env.env_method("action_masks")[0].sum() == 26
