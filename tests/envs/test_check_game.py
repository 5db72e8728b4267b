import warnings
from pathlib import Path

import numpy as np
import pytest

from jigo.envs import Go, Symmetry, TicTacToe, check_game
from jigo.envs.game import replay
from jigo.envs.symmetry import square_symmetries
from own_games import ConnectFour, Kalah, Othello, TakeAway, interpreted, variant


@pytest.mark.slow
@pytest.mark.parametrize(
    "game", [ConnectFour(), Kalah(), Othello(), TakeAway(), TicTacToe(), Go(3)], ids=repr
)
def test_the_contract_holds(game):
    check_game(game, games=1 if game == Othello() else 5)


def test_a_wrong_index_is_an_index_error_and_the_checker_finds_its_line():
    def write_observation(self, position, player, observation):
        observation[position.taken * 10**6] = 1

    game = variant(TakeAway(), write_observation=write_observation)
    with pytest.raises(IndexError):
        replay(game, [0]).observe(0)
    message = r"IndexError.*test_check_game.py, line \d+: observation\["
    with pytest.raises(ValueError, match=message):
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
