import copy
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Discrete
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from jigo.envs import IllegalMove

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test")

ENVS = {"tictactoe": ("jigo/tictactoe-v0", {}), "go": ("jigo/go-v0", {"board_size": 5})}


@pytest.fixture(params=ENVS)
def make(request):
    env_id, options = ENVS[request.param]
    return lambda: pettingzoo.make("aec", env_id, **options)


def test_pettingzoo_checks_pass(make):
    api_test(make(), num_cycles=300)
    seed_test(make)


def assert_same_step(ours, theirs):
    for name in ("agents", "agent_selection", "rewards", "terminations", "truncations"):
        assert getattr(ours, name) == getattr(theirs, name), name
    assert ours.last(False)[:4] == theirs.last(False)[:4]
    for agent in ours.agents:
        found, expected = ours.observe(agent), theirs.observe(agent)
        if ours.terminations[agent]:
            expected["action_mask"][:] = 0  # a deliberate difference
        assert found.keys() == expected.keys()
        for key in found:
            np.testing.assert_array_equal(found[key], expected[key], strict=True)


def play_side_by_side(ours, theirs, games, blunder_rate):
    """Asserts that every step agrees, and returns the rewards with which the games ended."""
    assert ours.possible_agents == theirs.possible_agents
    for agent in ours.possible_agents:
        assert ours.observation_space(agent) == theirs.observation_space(agent)
        assert ours.action_space(agent) == theirs.action_space(agent)
    rng, endings = random.Random(0), set()
    for _ in range(games):
        ours.reset()
        theirs.reset()
        for _ in ours.agent_iter():
            assert_same_step(ours, theirs)
            observation, _, ended, _, _ = ours.last()
            if ended and len(ours.agents) == 2:
                endings.add(tuple(ours.rewards.values()))
            mask = observation["action_mask"] | (rng.random() < blunder_rate)
            action = None if ended else rng.choice(np.flatnonzero(mask))
            ours.step(action)
            theirs.step(action)
        assert theirs.agents == []
    return endings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "games"),
    [
        ("tictactoe", {}, 200),
        ("go", {"board_size": 2, "komi": 0}, 40),
        ("go", {"board_size": 5, "komi": 1}, 30),
        ("go", {"board_size": 9}, 4),
        ("go", {}, 1),
    ],
)
@pytest.mark.parametrize("blunder_rate", [0, 0.05])
def test_every_step_matches_pettingzoo(name, options, games, blunder_rate):
    if name == "go":
        ours = pettingzoo.make("aec", "jigo/go-v0", ko="simple", max_moves=None, **options)
        theirs = pettingzoo.make("aec", "classic/go-v6", **options)
    else:
        ours = pettingzoo.make("aec", "jigo/tictactoe-v0")
        theirs = pettingzoo.make("aec", "classic/tictactoe-v3")
    play_side_by_side(ours, theirs, games, blunder_rate)


@pytest.mark.parametrize("blunder_rate", [0, 0.3])
def test_connect_four_matches_pettingzoo_at_every_step(blunder_rate):
    ours = pettingzoo.make("aec", "jigo/connect_four-v0")
    theirs = pettingzoo.make("aec", "classic/connect_four-v3")
    endings = play_side_by_side(ours, theirs, 60, blunder_rate)
    assert endings >= ({(-1, 0), (0, -1)} if blunder_rate else {(1, -1), (-1, 1)})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game(make, duplicate):
    env = make()
    env.reset(options={"moves": [4, 0, 8]})
    twin = duplicate(env)
    assert_same_step(twin, env)
    twin.step(1)
    assert (env.game_state.moves, twin.game_state.moves) == ([4, 0, 8], [4, 0, 8, 1])


def test_starting_from_moves_is_playing_them(make):
    started, played = make(), make()
    started.reset(options={"moves": np.array([4, 0, 8])})
    played.reset()
    for action in (4, 0, 8):
        played.step(np.array(action))
    assert_same_step(started, played)


@pytest.mark.parametrize(
    ("moves", "message"),
    [([4, 4], "move 2 .* occupied"), ([0, 3, 1, 4, 2], "no game to play"), ("40", "a list")],
)
def test_bad_starting_moves(moves, message):
    with pytest.raises(ValueError, match=message):
        pettingzoo.make("aec", "jigo/tictactoe-v0").reset(options={"moves": moves})


def test_masked_samples_are_gymnasiums(make):
    env = make()
    ours = env.action_space(env.possible_agents[0])
    ours.seed(3)
    theirs = pickle.loads(pickle.dumps(ours))
    assert type(theirs) is Discrete
    masks = (np.random.default_rng(0).random((300, ours.n)) < 0.15).astype(np.int8)
    for mask in (*masks, None, 0 * masks[0]):
        np.testing.assert_array_equal(ours.sample(mask), theirs.sample(mask), strict=True)
    for bad in (masks[0] + 2, masks[0, 1:], masks[0].astype(bool)):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            ours.sample(bad)


def test_the_seed_fixes_sampled_actions(make):
    def samples(seed):
        env = make()
        env.reset(seed=seed)
        return [env.action_space(agent).sample() for agent in env.agents * 10]

    assert samples(1) == samples(1) != samples(2)


@pytest.mark.parametrize(
    ("moves", "info"),
    [
        ([12, 25, 25], {"reason": "two passes", "margin": 17.5}),
        ([12, 25, 0, 25], {"reason": "move limit", "margin": 17.5}),
        (
            [12, 12],
            {
                "reason": "illegal move",
                "margin": 0,
                "cause": "C3 is illegal: the point is occupied",
            },
        ),
    ],
)
def test_the_final_info(moves, info):
    env = pettingzoo.make("aec", "jigo/go-v0", board_size=5, max_moves=4)
    env.reset()
    for action in moves:
        assert env.infos == {"black_0": {}, "white_0": {}}
        env.step(action)
    assert env.infos == {"black_0": info, "white_0": info}
    assert all(env.terminations.values())


@pytest.mark.parametrize("action", [-1, 99, None, 1.5])
def test_an_action_outside_the_space_raises_and_the_game_goes_on(make, action):
    env = make()
    env.reset()
    with pytest.raises(IllegalMove):
        env.step(action)
    assert not any(env.terminations.values())


def test_a_loop_that_forgets_to_step_does_not_spin(make):
    env = make()
    env.reset()
    with pytest.raises(RuntimeError, match="needs step"):
        list(env.agent_iter())


@pytest.mark.parametrize(
    ("name", "moves"), [("tictactoe", [0, 3, 1, 4, 2]), ("tictactoe", [0, 0]), ("go", [361, 361])]
)
def test_infos_can_stay_empty(name, moves):
    env = pettingzoo.make("aec", f"jigo/{name}-v0", empty_infos=True)
    for action in moves:
        env.step(action)
    assert all(env.terminations.values())
    assert list(env.infos.values()) == [{}, {}]


def test_bad_arguments_fail_when_the_environment_is_made():
    with pytest.raises(ValueError, match="komi"):
        pettingzoo.make("aec", "jigo/go-v0", komi="7.5")
    with pytest.raises(ValueError, match="render_mode must be 'ansi'"):
        pettingzoo.make("aec", "jigo/go-v0", render_mode="video")


def test_a_wrappers_entries_stay_in_the_last_infos():
    last = []
    for env_id in ("jigo/tictactoe-v0", "classic/tictactoe-v3"):
        env = turn_based_aec_to_parallel(pettingzoo.make("aec", env_id))
        env.reset()
        for action in (0, 3, 1, 4, 2):
            infos = env.step(dict.fromkeys(env.agents, action))[-1]
        last.append({agent: info["active_agent"] for agent, info in infos.items()})
    assert last[0] == last[1]
