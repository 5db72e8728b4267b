import functools
import pickle
import random
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from helpers import ROOT, play_game, python, seeded
from jigo.agents import Budget, make_agent
from jigo.envs import Go, IllegalMove, Shapes, TicTacToe
from jigo.envs.game import legal_actions, replay, reward
from own_games import ConnectFour, Kalah, Othello, TakeAway, interpreted, variant


@pytest.mark.parametrize(
    ("game", "name"), [(ConnectFour(), "connect_four"), (Othello(), "othello")]
)
def test_every_move_agrees_with_openspiel(game, name):
    rng, reference, results, passes = random.Random(0), pyspiel.load_game(name), set(), 0
    for _ in range(150):
        ours, theirs = game.new_state(), reference.new_initial_state()
        while not theirs.is_terminal():
            assert (ours.to_play, ours.outcome) == (theirs.current_player(), None)
            assert legal_actions(ours) == theirs.legal_actions()
            if name == "connect_four":
                _, *rows = str(ours).replace(" ", "").lower().split()
                assert [row[1:] for row in rows] == str(theirs).split()  # less the labels
            action = rng.choice(theirs.legal_actions())
            ours.play(action)
            theirs.apply_action(action)
            passes += action == 64
        assert reward(ours.outcome, 0) == theirs.returns()[0]
        results.add(ours.outcome.winner)
    assert {0, 1} <= results
    assert (passes > 0) == (name == "othello")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["?", "u1", "i8", "f4"])
def test_a_field_may_be_an_array_of_any_kind_of_number(kind):
    def shapes(self):
        fields = [("taken", "i2"), ("turn", "i1"), ("seen", kind, (2, self.heap + 1))]
        return Shapes(3, (self.heap + 1,), fields)

    def play(self, position, action):
        position.taken += action + 1
        position.seen[position.turn, position.taken] = 1
        position.turn = 1 - position.turn

    def write_observation(self, position, player, observation):
        for index in range(self.heap + 1):
            observation[index] = position.seen[player, index]

    game = variant(TakeAway(), shapes=shapes, play=play, write_observation=write_observation)
    assert replay(game, [1, 2, 0]).observe(0).nonzero()[0].tolist() == [2, 6]


def test_the_example_is_short():
    assert len((ROOT / "examples/connect_four.py").read_text().splitlines()) < 70


def test_a_state_checks_moves_and_pickles():
    state = replay(TakeAway(), [2] * 6 + [1])
    with pytest.raises(IllegalMove, match="action 1 is illegal"):
        state.play(1)
    twin = pickle.loads(pickle.dumps(state))
    twin.play(0)
    assert (twin.outcome.winner, twin.outcome.margin, state.outcome) == (1, -1, None)
    assert str(state) == "taken:\n20\nturn:\n1"
    state.position.taken = 0
    assert state.observe(0).argmax() == state.position.turn == 1


def exact_value(state):
    """For the first player."""

    @functools.cache
    def value(moves):
        now = replay(state.game, moves)
        if now.outcome:
            return reward(now.outcome, 0)
        return (min if now.to_play else max)(value((*moves, one)) for one in legal_actions(now))

    return value(tuple(state.moves))


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["minimax:depth=30", "mcts:solve=true", "rave"])
def test_the_searches_play_perfectly_with_extra_turns(spec):
    rng, extra_turns = random.Random(0), 0
    for seed in range(6):
        state = Kalah().new_state()
        while state.outcome is None:
            if len(state.moves) >= 6:
                after, agent = state.copy(), seeded(spec, state.game, seed)
                after.play(
                    agent.act(state)
                    if "max" in spec
                    else agent.analyse(state, Budget(10**6)).action
                )
                assert exact_value(after) == exact_value(state)
                extra_turns += after.to_play == state.to_play
            state.play(rng.choice(legal_actions(state)))
    assert extra_turns > 3


@pytest.mark.parametrize("spec", ["minimax:depth=4", "mcts:sims=40", "rave:sims=40"])
def test_as_plain_python_the_searches_play_the_same_game(spec):
    games = [play_game(one, [make_agent(spec)] * 2, 1) for one in (Kalah(), interpreted(Kalah()))]
    assert games[0].moves == games[1].moves


@pytest.mark.filterwarnings("ignore")
def test_both_single_environments_take_the_declared_spaces():
    api_test(pettingzoo.make("aec", "jigo/game-v0", game=Kalah()), 50)
    env = gymnasium.make("jigo/Game-v0", game=Othello(), observation="channels_first")
    assert env.observation_space == gymnasium.spaces.Box(-1, 1, (1, 8, 8))


def test_a_subclass_that_changes_the_rules_inherits_no_hooks():
    def write_mask(self, position, mask):
        TicTacToe.write_mask(self, position, mask)
        mask[4] &= position.waiting != 0

    game = variant(TicTacToe(), write_mask=write_mask)
    with pytest.raises(IllegalMove):
        game.new_state().play(4)
    assert replay(game, [0, 4]).board[1, 1] == -1
    with pytest.raises(ValueError, match="give your own"):
        seeded("mcts-value", game)


@pytest.mark.parametrize(
    "make",
    [
        functools.partial(gymnasium.make, "jigo/Game-v0"),
        functools.partial(gymnasium.make_vec, "jigo/Game-v0", 2),
        functools.partial(pettingzoo.make, "aec", "jigo/game-v0"),
    ],
)
def test_an_environment_refuses_the_class_of_a_game(make):
    with pytest.raises(ValueError, match="not the class Kalah"):
        make(game=Kalah)


@pytest.mark.filterwarnings("ignore")
def test_a_game_without_a_picture_offers_only_what_it_can_render(capsys):
    env = gymnasium.make("jigo/Game-v0", game=Kalah())
    check_env(env)
    assert "seeds:" in capsys.readouterr().out
    both_seats = pettingzoo.make("aec", "jigo/game-v0", game=Kalah())
    for one in (env, both_seats, gymnasium.make_vec("jigo/Game-v0", 2, game=Kalah())):
        assert "rgb_array" not in one.metadata["render_modes"]
    assert "rgb_array" in gymnasium.make("jigo/Game-v0", game=Go(3)).metadata["render_modes"]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"is_over": lambda self, position: False}, "no legal move"),
        ({"play": lambda self, position, action: None}, "every game must end"),
    ],
)
def test_a_search_of_broken_rules_stops_with_an_error(members, message):
    with pytest.raises(ValueError, match=message):
        seeded("mcts", variant(TakeAway(), compiled=False, **members))


@pytest.mark.parametrize(
    "arguments",
    [
        (0, (3,), [("a", "i1")]),
        (3, 3, [("a", "i1")]),
        (3, (0,), [("a", "i1")]),
        (3, (3,), []),
        (3, (3,), "i4"),
        (3, (3,), [("a", object)]),
        (3, (3,), [("a", "nonsense")]),
        (3, (3,), [("a", "i1", (2**25,))]),
        (3, (3,), [("a", "i1")], np.float16),
    ],
)
def test_bad_shapes_are_refused(arguments):
    with pytest.raises(ValueError, match=r"actions|observation|position|dtype"):
        Shapes(*arguments)


EDITED = """
import numpy as np
import settings
from jigo.envs.compiling.kernels import on_first_compile
from own_games import TakeAway

class Mine(TakeAway):
    table = np.array([1, 1000])

    def margin(self, position):
        return settings.bonus() + self.table[1]

with on_first_compile(lambda: print("compiled", end=" ")):
    state = Mine(1).new_state()
    state.play(0)
print(state.outcome.margin)
"""


@pytest.mark.slow
def test_a_second_process_loads_the_rules_and_an_edit_is_never_stale():
    def run(code, step):
        Path("settings.py").write_text(f"STEP = {step}\ndef bonus():\n    return STEP\n")
        return python("-B", "-c", code, PYTHONPATH=str(ROOT / "tests/support")).stdout

    step = random.SystemRandom().randrange(10**9)  # so that no earlier run has cached it
    assert run(EDITED, step) == f"compiled {step + 1000}.0\n"
    assert run(EDITED, step) == f"{step + 1000}.0\n"
    assert run(EDITED, step + 1) == f"compiled {step + 1001}.0\n"


@pytest.mark.slow
def test_a_cell_that_is_run_again_is_never_stale():
    cell = {"TakeAway": TakeAway, "np": np, "__name__": "__main__"}
    exec(
        "class Mine(TakeAway):\n  def margin(self, position): return self.table[0] + bonus()", cell
    )
    margins = []
    for edit in (
        "bonus = lambda: 1; Mine.table = np.ones(1)",
        "bonus = lambda: 5",
        "Mine.table[0] = 9",
    ):
        exec(edit, cell)
        margins.append(replay(cell["Mine"](1), [0]).outcome.margin)
    assert margins == [2, 6, 14]
