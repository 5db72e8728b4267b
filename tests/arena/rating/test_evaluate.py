import random
from pathlib import Path

import numpy as np
import pytest

from helpers import Nim, NimState, random_actions
from jigo.agents import BatchedPolicy, make_agent
from jigo.arena.evaluation import evaluate
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, Resignation, TicTacToe
from own_games import Kalah


def first_free(seen):
    return seen["action_mask"].argmax()


def last_free(seen):
    return seen["action_mask"].nonzero()[0][-1]


class FirstFree:
    def act(self, state):
        return state.legal_mask().argmax()


BATCHED = BatchedPolicy(lambda boards, masks: masks.argmax(1))


@pytest.mark.slow
@pytest.mark.parametrize("game", [TicTacToe(), Kalah(), Nim(9, again=True)], ids=str)
def test_it_counts_what_a_tournament_counts_in_step_or_one_by_one(game):
    options = {"games": 60, "openings": 2, "seed": 3}
    expected = run_tournament(game, [first_free, last_free], jobs=1, **options).pairs[0].to_dict()
    assert 0 < expected["score"] < 100
    for agent in (first_free, FirstFree(), BATCHED):
        pair = evaluate(game, agent, last_free, **options)
        assert pair.to_dict() | {"a": "first_free"} == expected


@pytest.mark.slow
def test_a_batched_policy_gets_all_its_games_in_one_call():
    shapes = []
    policy = BatchedPolicy(
        lambda boards, masks: shapes.append(boards.shape) or masks.argmax(1), "flat"
    )
    assert evaluate(Go(5), policy, "level2", games=200).games == 200
    assert shapes[:2] == [(100, 425), (200, 425)]
    assert len(shapes) <= 52


def test_it_writes_nothing_repeats_and_leaves_generators_and_modes_alone():
    import torch  # at the top, each process that gets an agent from this file would import it

    net = torch.nn.Sequential(torch.nn.Linear(18, 1), torch.nn.Dropout(), torch.nn.Tanh())

    def noisy(boards, masks):
        noise = np.random.rand(*masks.shape) + torch.rand(masks.shape).numpy() + random.random()
        return (noise * masks).argmax(1)

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    searcher, before = make_agent("mcts-value:sims=4,observation=flat", net=net), states()
    pairs = [
        evaluate(TicTacToe(), BatchedPolicy(noisy), searcher, 60, seed=one) for one in (0, 0, 1)
    ]
    assert pairs[0] == pairs[1] != pairs[2]
    assert (states(), net.training, list(Path().iterdir())) == (before, True, [])


@pytest.mark.parametrize("opponent", ["random", "mcts:sims=2"])
def test_an_illegal_move_or_a_resignation_loses_and_an_exception_is_raised(opponent, recwarn):
    def resigns(seen):
        raise Resignation

    for agent, forfeits in ((lambda seen: 4, 10), (resigns, 0)):
        pair = evaluate(TicTacToe(), agent, opponent, games=10, openings=0)
        assert (pair.losses, pair.forfeits) == (10, forfeits)
        assert len(recwarn) == 1
    assert str(recwarn[0].message).startswith("'lambda' lost 10 of 10 games by an illegal move")
    with pytest.raises(ZeroDivisionError):
        evaluate(TicTacToe(), lambda seen: 1 / 0, opponent)


@pytest.mark.parametrize("other", ["random", "mcts:sims=1"], ids=["in step", "one by one"])
def test_epsilon_is_the_share_of_random_moves(other):
    seen = []

    def watch(boards, masks):
        seen.append(boards[masks.sum(1) == 8])
        return random_actions(masks, np.random.default_rng(0))

    watcher = (
        BatchedPolicy(watch)
        if other == "random"
        else lambda one: watch(one["observation"][None], one["action_mask"][None])[0]
    )
    spec = "mlp:epsilon=0.45" if other == "random" else "minimax:deterministic=true,epsilon=0.45"
    evaluate(TicTacToe(), spec, watcher, games=3000, openings=0)
    shares = np.concatenate(seen)[..., 1].mean(0).ravel()
    assert np.sort(shares) == pytest.approx([0.05] * 8 + [0.6], abs=0.03)


def test_a_users_agent_keeps_an_epsilon_of_its_own():
    Path("mine.py").write_text(
        "def play(seen, epsilon=0): return int(epsilon)\ndef plain(seen): return 3"
    )
    state = TicTacToe().new_state()
    assert make_agent("mine.py:play:epsilon=7").act(state) == 7
    agent = make_agent("mine.py:plain:epsilon=1")
    assert len({agent.act(state) for _ in range(50)}) > 5
    with pytest.raises(ValueError, match="from 0 to 1"):
        make_agent("random:epsilon=2")


def test_gumbel_plays_one_game_as_it_plays_many():
    net = lambda seen: (np.tanh(seen @ np.linspace(-1, 1, 18)), np.sin(seen[:, :9] + np.arange(9)))  # noqa: E731
    agent = make_agent("gumbel:sims=12,observation=flat", net=net)
    in_step, alone = (
        evaluate(TicTacToe(), agent, other, games=40) for other in (first_free, FirstFree())
    )
    assert in_step.to_dict() == alone.to_dict() | {"b": "first_free"}
    assert in_step.score > 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 3}, "must be even"),
        ({"agent": "level2"}, "cannot play tic-tac-toe"),
        ({"agent": "nobody"}, "unknown agent"),
        ({"game": TicTacToe}, "not the class TicTacToe"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(**{"game": TicTacToe(), "agent": "random"} | options)


def test_a_policy_of_batches_without_its_wrapper_is_told_so():
    with pytest.raises(ValueError, match="BatchedPolicy"):
        evaluate(TicTacToe(), BATCHED.policy)


def test_a_spec_may_name_a_batched_policy():
    Path("mine.py").write_text(
        "from jigo.agents import BatchedPolicy\n"
        "def choose(boards, masks):\n"
        "    assert len(boards) > 1\n"
        "    return masks.argmax(1)\n"
        "batched = BatchedPolicy(choose)\n"
    )
    found, wanted = (evaluate(Go(3), one, first_free, 8, 0) for one in ("mine.py:batched", BATCHED))
    assert (found.wins, found.losses) == (wanted.wins, wanted.losses)
    with pytest.raises(ValueError, match="takes no options"):
        make_agent("mine.py:batched:rate=1")


class RarelyStuck(Nim):
    def new_state(self):
        return RarelyStuckState(self)


class RarelyStuckState(NimState):
    def legal_mask(self):
        return super().legal_mask() & (self.moves != (0,) * 20)


@pytest.mark.slow
def test_the_game_is_blamed_for_a_position_with_no_move_that_only_the_agents_reach():
    class Timid:
        def act(self, state):
            return 0

    blame = r"after the moves \[0, 0.*no legal move"
    for agent in (Timid(), lambda seen: 0):  # one game at a time, and many
        with pytest.raises(ValueError, match=blame):
            evaluate(RarelyStuck(30), agent, agent, games=2, openings=0)
    with pytest.raises(RuntimeError, match=blame):
        run_tournament(RarelyStuck(30), [Timid(), Timid()], games=2, jobs=1)
