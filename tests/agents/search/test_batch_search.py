import random
import threading

import numpy as np
import pytest
import torch

from helpers import Nim, random_actions
from jigo.agents import BatchSearch, make_agent
from jigo.envs import Batch, Go, TicTacToe
from jigo.envs.game import legal_actions, replay, reward
from own_games import ConnectFour, Kalah

METHODS = pytest.mark.parametrize("method", ["gumbel", "puct"])


def blind(actions):
    return lambda seen: (np.zeros(len(seen)), np.zeros((len(seen), actions)))


def random_states(game, count, most_moves):
    rng, states = random.Random(0), []
    while len(states) < count:
        state = game.new_state()
        for _ in range(rng.randint(0, most_moves)):
            if state.outcome is None:
                state.play(rng.choice(legal_actions(state)))
        states += [state] * (state.outcome is None)
    return states


def search(states, net, simulations, method="gumbel", **options):
    options = {"noise": False, "observation": "flat"} | options
    return BatchSearch(Batch.from_states(states), net, simulations, method, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "name", "simulations", "most_moves"),
    [(TicTacToe(), "tic_tac_toe", 50, 8), (ConnectFour(), "connect_four", 32, 36)],
)
def test_gumbel_gives_mctxs_visits_weights_and_values(game, name, simulations, most_moves):
    import jax
    import mctx
    import pgx

    env, states = pgx.make(name), random_states(game, 128, most_moves)
    shape = states[0].observe(0).size, 1 + env.num_actions
    weights = np.random.default_rng(0).normal(size=(shape[0] + 1, shape[1])).astype("f") / 3

    @jax.jit
    def net(seen):
        outputs = seen.reshape(len(seen), -1).astype("f") @ weights[1:] + weights[0]
        return jax.numpy.tanh(outputs[:, 0]), outputs[:, 1:]

    def judged(theirs):
        values, logits = net(theirs.observation)
        return values, jax.numpy.where(theirs.legal_action_mask, logits, np.finfo("f").min)

    def expand(_, __, actions, before):
        after = jax.vmap(env.step)(before, actions)
        (values, logits), goes_on = judged(after), ~after.terminated
        paid = after.rewards[np.arange(len(states)), before.current_player]
        return mctx.RecurrentFnOutput(
            reward=paid, discount=-1.0 * goes_on, prior_logits=logits, value=values * goes_on
        ), after

    step, roots = jax.jit(env.step), []
    start = jax.jit(env.init)(jax.random.PRNGKey(0))
    for state in states:
        roots.append(start)
        for action in state.moves:
            roots[-1] = step(roots[-1], action)
    theirs = jax.tree.map(lambda *parts: np.stack(parts), *roots)
    values, logits = judged(theirs)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=theirs)
    expected = mctx.gumbel_muzero_policy(
        None,
        jax.random.PRNGKey(0),
        root,
        expand,
        simulations,
        ~theirs.legal_action_mask,
        gumbel_scale=0,
    )
    found, summary = search(states, net, simulations).run(), expected.search_tree.summary()
    np.testing.assert_array_equal(found.visits, summary.visit_counts)
    np.testing.assert_array_equal(found.actions, expected.action)
    np.testing.assert_allclose(found.policies, expected.action_weights, atol=1e-3)
    np.testing.assert_allclose(found.values, summary.value, atol=1e-5)


def textbook_puct(state, net, simulations):
    visits, totals, priors = {}, {}, {}

    def simulate(now):
        """Returns the first player's value."""
        key, side = tuple(now.moves), 1 - 2 * now.to_play
        if now.outcome:
            value = reward(now.outcome, 0)
        elif key not in priors:
            values, logits = net(now.observe(now.to_play).reshape(1, -1))
            weights = np.exp(logits[0]) * now.legal_mask()
            priors[key], value = weights / weights.sum(), side * values[0]
        else:
            c = 1.25 + np.log((visits[key] + 19653) / 19652)

            def urgency(action):
                count = visits.get((*key, action), 0)
                mean = side * totals[(*key, action)] / count if count else 0
                return (mean + 1) / 2 + c * priors[key][action] * visits[key] ** 0.5 / (1 + count)

            now.play(max(legal_actions(now), key=urgency))
            value = simulate(now)
        visits[key], totals[key] = visits.get(key, 0) + 1, totals.get(key, 0) + value
        return value

    for _ in range(1 + simulations):
        simulate(state.copy())
    return [visits.get((*state.moves, action), 0) for action in range(len(state.legal_mask()))]


def linear_net(game):
    state, random = game.new_state(), np.random.default_rng(1)
    weights = random.normal(size=(state.observe(0).size, 1 + len(state.legal_mask()))) / 5
    offsets = random.normal(size=weights.shape[1]) / 5
    return lambda seen: (np.tanh((outputs := seen @ weights + offsets)[:, 0]), outputs[:, 1:])


@pytest.mark.slow
@pytest.mark.parametrize("game", [Kalah(), Nim(9, again=True), Go(3, 0.5)], ids=str)
def test_puct_is_the_textbooks_also_with_extra_turns_and_superko(game):
    states, net = random_states(game, 12, 14), linear_net(game)
    batch = Batch.from_states(states, game=game)
    found = BatchSearch(batch, net, 120, "puct", noise=False, observation="flat").run()
    assert found.visits.tolist() == [textbook_puct(state, net, 120) for state in states]
    assert found.policies == pytest.approx(found.visits / 120)
    assert (found.visits[np.arange(12), found.actions] == found.visits.max(1)).all()


@METHODS
def test_an_extra_turn_that_wins_is_found(method):
    batch = Batch(Nim(4, again=True), 2)  # take two, and then the last two
    found = BatchSearch(batch, blind(3), 200, method, noise=False).run()
    assert found.actions.tolist() == [1, 1]
    assert (found.action_values[:, 1] > 0.8).all()


@METHODS
def test_a_seed_fixes_the_games_whatever_the_threads_and_other_seeds_differ(method):
    def play(seed, threads):
        batch, moves = Batch(TicTacToe(), 24), []
        searcher = BatchSearch(batch, "tictactoe", 8, method, seed=seed, threads=threads, cache=32)
        for _ in range(12):
            moves.append(searcher.run().actions.tolist())
            batch.step(moves[-1])
        return moves

    assert play(0, 1) == play(0, 3) != play(1, 1)


def test_the_noise_has_the_stated_distributions():
    logits, states = np.log([0.6, 0.3, 0.1]), [Kalah().new_state()] * 20_000

    def net(seen):
        return np.zeros(len(seen)), np.tile(logits, (len(seen), 1))

    found = search(states, net, 1, noise=True).run()
    assert found.visits.mean(0) == pytest.approx(np.exp(logits), abs=0.012)
    searcher = search(states, net, 1, "puct", noise=True, dirichlet_alpha=0.5)
    searcher.run()
    noise = (abs(searcher._trees.priors[:, 0]) - 0.75 * np.exp(logits)) / 0.25
    assert noise.mean(0) == pytest.approx(1 / 3, abs=0.01)
    assert noise.var(0) == pytest.approx(2 / 9 / 2.5, rel=0.04)
    for temperature in (1, 0.5):
        found = search(states, net, 12, "puct", temperature=temperature).run()
        shares = found.policies[0] ** (1 / temperature)
        assert np.bincount(found.actions) / 20_000 == pytest.approx(
            shares / shares.sum(), abs=0.012
        )


def test_puct_keeps_the_subtree_of_the_moves_made_and_not_past_a_restart():
    batch, random = Batch(ConnectFour(), 32), np.random.default_rng(0)
    searcher = BatchSearch(batch, linear_net(ConnectFour()), 40, "puct", observation="flat")
    kept, reused, restarts = np.zeros(32), 0, 0
    for _ in range(60):
        found = searcher.run()
        carried = found.visits.sum(1) - 40
        assert (carried <= kept).all()  # less, where a large subtree has lost its newest nodes
        assert (carried == kept).mean() > 0.5
        assert ((found.priors > 0) == batch.masks).all()
        assert not found.visits[~batch.masks].any()
        actions = np.where(
            random.random(32) < 0.8, found.actions, random_actions(batch.masks, random)
        )
        batch.step(actions)
        kept = np.maximum(found.visits[np.arange(32), actions] - 1, 0) * ~batch.done
        reused, restarts = reused + carried.sum(), restarts + batch.done.sum()
    assert reused > 10_000
    assert restarts > 32
    batch.reset()
    assert (searcher.run().visits.sum(1) == 40).all()


def test_a_function_gets_one_full_batch_for_each_simulation_and_the_batch_stays():
    sizes, states = [], random_states(TicTacToe(), 9, 8)
    searcher = search(
        states, lambda seen: sizes.append((seen.shape, seen.dtype)) or blind(9)(seen), 10
    )
    found = searcher.run(simulations=[10] * 7 + [3, 0])
    assert sizes == [((9, 18), np.float32)] * 11
    assert found.visits.sum(1).tolist() == [10] * 7 + [3, 0]
    assert found.actions[8] == legal_actions(states[8])[0]
    assert [searcher._games.state(index).moves for index in range(9)] == [s.moves for s in states]


def test_gos_heuristics_apply_only_when_asked_for():
    states = [replay(Go(5), [12, 7])]
    priors = [
        search(states, blind(26), 4, heuristics=on).run().priors[0, 25] for on in (False, True)
    ]
    assert priors == [pytest.approx(1 / 24), 0]


@pytest.mark.parametrize("net", ["go", "tiny5"])
def test_shipped_nets_judge_for_the_side_to_move(net):
    states = [Go(5, 0).new_state() for _ in range(2)]
    for player, state in enumerate(states):
        state.set_up(black=[12, 7, 11], to_play=player)
    values = BatchSearch(Batch.from_states(states), net, 16).run().values
    assert values[0] > 0.5 > -0.5 > values[1]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: (np.zeros(n), np.zeros((n, 8))), "must give values of shape"),
        (lambda n: (np.full(n, np.nan), np.zeros((n, 9))), "NaN"),
        (lambda n: None.typo, r"AttributeError.*test_batch_search.py, line"),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_wrong_answer_is_named_and_leaves_all_usable(answer, message, threads):
    calls, batch = iter(range(10**6)), Batch(TicTacToe(), 4)

    def net(seen):
        return answer(len(seen)) if next(calls) == 5 else blind(9)(seen)

    searcher = BatchSearch(batch, net, 20, "puct", observation="flat", threads=threads)
    with pytest.raises(ValueError, match=message):
        searcher.run()
    batch.step([0, 1, 2, 3])
    assert (searcher.run().visits.sum(1) == 20).all()


def test_minus_infinity_for_every_move_is_an_even_prior():
    def net(seen):
        return np.zeros(len(seen)), np.full((len(seen), 9), -np.inf)

    assert search([TicTacToe().new_state()], net, 9).run().priors == pytest.approx(1 / 9)
    analysis = make_agent("mcts-value:observation=flat", net=net).analyse(TicTacToe().new_state())
    assert analysis.priors == pytest.approx(1 / 9)


def test_one_threads_trees_grow_while_another_waits_for_the_net():
    meeting = threading.Barrier(2, timeout=60)

    class Waits(torch.nn.Module):
        def forward(self, seen):
            meeting.wait()
            return torch.zeros(len(seen)), torch.zeros(len(seen), 7)

    found = search([ConnectFour().new_state()] * 4, Waits(), 6, threads=2).run()
    assert (found.visits.sum(1) == 6).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "uct"}, "method must be"),
        ({"simulations": 0}, "simulations must be"),
        ({"observation": "last"}, "observation must be"),
        ({"seed": [1, 2, 3]}, "one for each game"),
        ({"noise": 0.25}, "true or false"),
        ({"net": "go"}, "is for the game 'go'"),
        ({"net": "tictactoe", "observation": "flat"}, "planes of its own"),
        ({"net": torch.nn.Linear}, "give an object"),
        ({"batch": TicTacToe()}, "takes a Batch"),
        ({"batch": Batch(TicTacToe(), 10**5), "simulations": 10**6}, "too much"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        BatchSearch(**{"batch": Batch(TicTacToe(), 2), "net": "tictactoe"} | options)
