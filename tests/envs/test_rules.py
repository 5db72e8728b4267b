import dataclasses
import functools
import pickle
import random
import warnings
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
from jigo.envs import Go, IllegalMove, Shapes, Symmetry, TicTacToe, check_game
from jigo.envs.game import legal_actions, replay, reward
from jigo.envs.symmetry import square_symmetries
from own_games import ConnectFour, Kalah, Othello, TakeAway


def variant(game, **members):
    """The game with some of its class replaced."""
    return type("Variant", (type(game),), members)(**dataclasses.asdict(game))


def interpreted(game):
    return variant(game, compiled=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "game", [ConnectFour(), Kalah(), Othello(), TakeAway(), TicTacToe(), Go(3)], ids=repr
)
def test_the_contract_holds(game):
    check_game(game, games=1 if game == Othello() else 5)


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
                rows = str(ours).replace(" ", "").lower().split()
                assert rows[:-1] == str(theirs).split()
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


def test_a_wrong_index_is_an_index_error_and_the_checker_finds_its_line():
    def write_observation(self, position, player, observation):
        observation[position.taken * 10**6] = 1

    game = variant(TakeAway(), write_observation=write_observation)
    with pytest.raises(IndexError):
        replay(game, [0]).observe(0)
    with pytest.raises(ValueError, match=r"IndexError.*test_rules.py, line \d+: observation\["):
        check_game(game)


def uses_a_set(self, position):
    return {"over": None, 3: []}[position.taken]


def misspells(self, position):
    return position.takn == self.heap


def calls_a_helper(self, position):
    return helper(position.taken)


def helper(taken):
    return Path(str(taken)).exists()


def recurs(self, position):
    return position.taken > 99 and self.is_over(position)


@pytest.mark.parametrize(
    ("is_over", "culprit", "cause"),
    [
        (uses_a_set, uses_a_set, ""),
        (misspells, misspells, "takn"),
        (calls_a_helper, helper, "Path"),
        (recurs, recurs, ""),
    ],
)
def test_what_cannot_be_compiled_gets_a_short_error_with_its_line(is_over, culprit, cause):
    with pytest.raises(ValueError, match="compiled = False") as caught:
        check_game(variant(TakeAway(), is_over=is_over))
    message = str(caught.value)
    assert message.startswith(f"{__file__}, line {culprit.__code__.co_firstlineno + 1}:")
    assert cause in message.partition("`:")[2]
    assert len(message) < len(__file__) + 450


def forgets_to_return(self, position):
    position.taken = position.taken


def returns_an_observation(self, position, player, observation):
    return np.ones(self.heap + 1)


def returns_a_mask(self, position, mask):
    return np.ones(3, np.bool_)


def returns_the_position(self, position, action):
    return np.zeros(2)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("margin", forgets_to_return, "margin must return a number, and returned None"),
        ("to_play", forgets_to_return, "to_play must return 0 or 1, and returned None"),
        ("is_over", forgets_to_return, "is_over must return True or False, and returned None"),
        ("write_observation", returns_an_observation, "write_observation must change"),
        ("write_mask", returns_a_mask, "write_mask must change"),
        ("play", returns_the_position, "play must change"),
    ],
)
def test_a_method_that_returns_the_wrong_thing_is_named(name, method, message, compiled):
    with pytest.raises(ValueError, match=message) as caught:
        check_game(variant(TakeAway(), compiled=compiled, **{name: method}))
    assert f"{__file__}, line {method.__code__.co_firstlineno}" in str(caught.value)
    assert len(str(caught.value)) < len(__file__) + 250


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"is_over": lambda self, position: False}, "no legal move.*pass"),
        ({"is_over": lambda self, position: True}, "over before its first move"),
        ({"to_play": lambda self, position: 1}, "player 1 to move"),
    ],
)
def test_the_checker_says_what_it_saw(members, message):
    with pytest.raises(ValueError, match=message):
        check_game(variant(TakeAway(), compiled=False, **members))


def test_the_checker_says_when_a_symmetry_fails_at_the_start():
    game = variant(Othello(), compiled=False, symmetries=lambda self: square_symmetries(8, 65))
    with pytest.raises(ValueError, match=r"symmetries\(\)\[0\] changes the first position"):
        check_game(game)


def test_the_checker_warns_of_an_observation_that_never_changes():
    def write_observation(self, position, player, observation):
        observation = np.full(self.heap + 1, position.taken)  # noqa: F841

    with pytest.warns(UserWarning, match="Variant shows a player the same observation"):
        check_game(variant(TakeAway(), compiled=False, write_observation=write_observation))
    with warnings.catch_warnings(action="error"):
        check_game(interpreted(TakeAway(heap=1)))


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


def test_as_plain_python_anything_goes():
    def is_over(self, position):
        return {position.taken: False, self.heap: True}[position.taken] or helper(position.taken)

    check_game(variant(TakeAway(), is_over=is_over, compiled=False))


def test_the_checker_finds_where_a_kernel_and_python_differ():
    def write_observation(self, position, player, observation):
        observation[0] = 2 ** (position.taken * 4) % 7  # a kernel's integers have 64 bits

    with pytest.raises(ValueError, match="as plain Python it has another mask or observations"):
        check_game(variant(TakeAway(), write_observation=write_observation))


@pytest.mark.parametrize(
    ("symmetry", "message"),
    [
        (Symmetry(range(7)[::-1], lambda seen: seen), r"symmetries\(\)\[0\] is no symmetry"),
        (
            Symmetry([1, 0, 2, 3, 4, 5, 6], lambda seen: seen[:, [1, 0, 2, 3, 4, 5, 6]]),
            "is no symmetry.*another turn or winner",
        ),
        (Symmetry([0] * 7, lambda seen: seen), "each action once"),
        (Symmetry(range(7), lambda seen: 1 - seen), "only move"),
    ],
)
def test_the_checker_tries_declared_symmetries(symmetry, message):
    with pytest.raises(ValueError, match=message):
        check_game(variant(ConnectFour(), symmetries=lambda self: [symmetry]), seed=1)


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
