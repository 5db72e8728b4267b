from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from helpers import Nim, random_actions
from jigo.agents import BatchedPolicy, make_agent
from jigo.envs import IllegalMove, Resignation
from own_games import Kalah

TICTACTOE, GO = ("jigo/TicTacToe-v0", {}), ("jigo/Go-v0", {"board_size": 3, "komi": 1})
KALAH, PLAIN = (("jigo/Game-v0", {"game": game}) for game in (Kalah(), Nim(14, again=True)))


def make(count, game=TICTACTOE, **options):
    return gymnasium.make_vec(game[0], count, **game[1], **options)


def first_free(seen):
    return seen["action_mask"].argmax()


def results(env, steps, seed=0):
    random, counts = np.random.default_rng(seed), Counter()
    env.reset(seed=seed)
    for _ in range(steps):
        _, rewards, ended, _, _ = env.step(random_actions(env.unwrapped.action_masks(), random))
        counts.update(rewards[ended].tolist())
    return counts


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*mask forgotten")
@pytest.mark.parametrize("game", [TICTACTOE, GO, KALAH, PLAIN], ids=str)
@pytest.mark.parametrize("limit", [None, 3])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(("seat", "layout"), [(0, "dict"), (1, "flat"), (1, "channels_first")])
def test_it_is_gymnasiums_own_vectoriser_around_single_games(game, limit, mode, seat, layout):
    options = {"opponent": first_free, "seat": seat, "observation": layout}
    options |= {"max_episode_steps": limit} if limit else {}
    ours = make(5, game, autoreset_mode=mode, **options)
    theirs = make(
        5, game, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    assert type(ours).__module__.startswith("jigo")
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    start = {"seed": 0, "options": {"moves": [0] if limit else []}}
    np.testing.assert_equal(ours.reset(**start)[0], theirs.reset(**start)[0])
    random = np.random.default_rng(0)
    for step in range(60):
        assert (ours.action_masks() == theirs.call("action_masks")).all()
        actions = random_actions(ours.action_masks() | (step % 7 == 6), random)
        *found, info = ours.step(actions)
        *expected, their_info = theirs.step(actions)
        np.testing.assert_equal(found, expected)
        assert found[0] in ours.observation_space
        np.testing.assert_equal(*(list(one.get("final_obs", [])) for one in (info, their_info)))


def test_random_against_random_has_the_known_odds_and_a_seed_repeats_them():
    env = make(2000, seat=0, threads=2)
    counts = results(env, 100)
    shares = [counts[reward] / counts.total() for reward in (1, 0, -1)]
    assert shares == pytest.approx([737 / 1260, 8 / 63, 121 / 420], abs=0.015)
    assert results(env, 100) == counts != results(env, 100, seed=1)
    env = make(2000)
    env.reset(seed=0)
    assert env.seats.mean() == pytest.approx(0.5, abs=0.05)


def test_a_seed_gives_the_same_episodes_again_and_no_seeds_give_new_ones():
    env = make(64, opponent=["random", "mcts:sims=2"])

    def episodes(seed):
        random, seen = np.random.default_rng(0), [env.reset(seed=seed)[0]["observation"].tolist()]
        for _ in range(12):
            seen += [env.step(random_actions(env.action_masks(), random))[1].tolist()]
        return seen, env.seats.tolist()

    assert episodes(0) == episodes(0) != episodes([None] * 64) != episodes([None] * 64)


def test_empty_infos_and_a_users_game_with_the_batchs_own_opponents():
    env = make(40, KALAH, empty_infos=True, observation="flat", opponent="random")
    assert env.reset(seed=0)[1] == {}
    against_random = results(env, 60)
    env.set_opponent("minimax:depth=8")
    assert results(env, 60)[-1] > 1.4 * against_random[-1]


@pytest.mark.parametrize("opponent", ["minimax", "mlp", "minimax:deterministic=true"])
def test_perfect_opponents_never_lose(opponent):
    assert set(results(make(50, opponent=opponent), 40)) == {0, -1}


@pytest.mark.parametrize("opponent", ["level2", "mcts:sims=100"])
def test_go_opponents_beat_a_random_learner(opponent):
    counts = results(
        make(8, ("jigo/Go-v0", {"board_size": 5, "komi": 0.5}), opponent=opponent), 150
    )
    assert counts[-1] > 0.8 * counts.total() > 20


def test_a_pool_is_drawn_for_each_episode_and_can_be_swapped():
    def marking(square, calls):
        def policy(boards, masks):
            calls.append(boards.shape[1:])
            return np.where(masks[:, square], square, masks.argmax(1))

        return BatchedPolicy(policy)

    calls = []
    env = make(400, seat=1, observation="flat", opponent=[marking(0, calls), marking(8, calls)])
    one, other = (env.reset(seed=seed)[1]["action_mask"].argmin(1) for seed in (0, 1))
    assert set(one) == {0, 8}
    assert (one != other).mean() == pytest.approx(0.5, abs=0.1)
    assert calls == [(18,)] * 4
    env.set_opponent(marking(4, calls))
    assert set(env.step(np.full(400, 2))[4]["action_mask"][:, 4]) == {0}

    single = gymnasium.make(TICTACTOE[0], seat=1, opponent=[marking(0, calls), marking(8, calls)])
    assert {single.reset(seed=seed)[0]["action_mask"].argmin() for seed in range(20)} == {0, 8}
    single.set_opponent(marking(4, calls))
    assert single.reset()[0]["action_mask"].argmin() == 4


def test_a_pool_has_weights_and_a_new_one_can_wait_for_each_games_next_episode():
    env = make(2000, opponent={"random": 3, "minimax": 1, "mlp": 0}, autoreset_mode="SameStep")
    env.reset(seed=0)
    assert np.bincount(env.opponent_indices) / 2000 == pytest.approx([0.75, 0.25], abs=0.03)
    before, random = np.array(env.current_opponents), np.random.default_rng(0)
    assert ((before == "minimax") == env.opponent_indices).all()
    env.set_opponent("gumbel:sims=2", wait=True)
    has_ended = np.zeros(2000, bool)
    while not has_ended.all():
        assert env.current_opponents == np.where(has_ended, "gumbel:sims=2", before).tolist()
        assert (env.opponent_indices == has_ended - 1).all()
        _, rewards, ended, _, _ = env.step(random_actions(env.action_masks(), random))
        assert (rewards[~has_ended & (before == "minimax")] <= 0).all()
        has_ended |= ended

    single = gymnasium.make(TICTACTOE[0], opponent={"random": 1, "minimax": 4})
    drawn = Counter(single.reset(seed=seed) and single.current_opponent for seed in range(400))
    assert drawn["minimax"] == pytest.approx(320, abs=25)
    single.set_opponent("mlp", wait=True)
    assert single.current_opponent != "mlp"
    single.reset()
    assert single.current_opponent == "mlp"
    with pytest.raises(ValueError, match="weight"):
        single.set_opponent({"random": -1})


def test_a_rung_with_a_net_moves_in_batches():
    sizes = []

    def net(seen):
        sizes.append(len(seen))
        return np.zeros(len(seen)), np.zeros((len(seen), 9))

    env = make(64, seat=1, opponent=make_agent("gumbel:sims=3,observation=flat", net=net))
    sizes.clear()
    env.reset()
    assert sizes == [64] * 4


def test_an_agent_that_remembers_gets_a_game_to_itself_and_may_resign():
    class Counting:
        def reset(self, game, seed):
            self.moves = 0

        def act(self, state):
            assert len(state.moves) // 2 == self.moves
            self.moves += 1
            if self.moves == 2:
                raise Resignation
            return state.legal_mask().argmax()

    env = RecordEpisodeStatistics(make(6, opponent=Counting()))
    assert set(results(env, 20)) == {1}
    assert set(env.return_queue) == {1}


def test_forgetting_the_mask_warns_and_bugs_raise():
    env = make(2, seat=1, opponent=first_free)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([1, 1])
    env.reset()
    with pytest.raises(IllegalMove, match="in game 1, 9 is illegal"):
        env.step([0, 9])
    with pytest.warns(UserWarning, match="in game 0.*mask forgotten"):
        assert env.step([0, 4])[1].tolist() == [-1, 0]
    env.set_opponent(BatchedPolicy(lambda boards, masks: masks.argmin(1)))
    with pytest.raises(IllegalMove, match=r"in game 1.*occupied"):
        env.step([0, 8])


def test_autoreset_can_be_disabled():
    env = make(2, seat=1, opponent=first_free, autoreset_mode="Disabled")
    env.reset()
    env.step([4, 1])
    ended = env.step([5, 5])[2]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([8, 8])
    assert env.reset(options={"reset_mask": ended})[0]["action_mask"].sum(1).tolist() == [8, 4]
