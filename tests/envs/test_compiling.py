"""Compiled rules do what their source says, or fail as it would."""

import copy
import functools
import itertools
import random

import numba
import numpy as np
import pytest

from jigo.envs import Rules, Shapes, check_game
from jigo.envs.compiling.checked import CHECKED
from jigo.envs.compiling.methods import explaining
from jigo.envs.compiling.plain import PlainStruct
from jigo.envs.contract import admit
from jigo.envs.game import replay
from jigo.envs.game_arrays import GameArrays
from own_games import TakeAway, interpreted, variant


def checked(method):
    """As a game's method is compiled, without the game's kernels."""
    helper = numba.extending.register_jitable(**CHECKED)(method)
    return numba.njit(lambda *given: helper(*given))


class HigherDigit(Rules):
    def shapes(self):
        return Shapes(10, (2,), [("digits", "u1", (2,)), ("count", "u1")])

    def to_play(self, position):
        return position.count % 2

    def write_mask(self, position, mask):
        mask[:] = True

    def play(self, position, action):
        position.digits[position.count] = action
        position.count += 1

    def is_over(self, position):
        return position.count == 2

    def margin(self, position):
        return position.digits[0] - position.digits[1]

    def write_observation(self, position, player, observation):
        observation[0], observation[1] = position.digits[0], player


def test_the_higher_of_two_unsigned_digits_wins():
    outcome = replay(HigherDigit(), [7, 9]).outcome
    assert (outcome.winner, outcome.margin) == (1, -2)


def arithmetic(position):
    a, b, row = position.a, position.b, position.row
    total, last, steps = a, -1, 0
    grown = []
    for item in row:
        total += item
    for index in range(a):
        last = index
        for other in range(b):
            steps += index - other < 0
    grown.append(1)
    grown += [2]
    less = a
    less -= b
    return (
        (a - b, -a, ~a, less, (a + a) - (b + b), a * a - b * b, (a << 1) - (b << 1), a**2 - b**2),
        (a // b - b // a, (a & b) - (a | b), abs(a - b), int(a) - int(b), min(a, b) - max(a, b)),
        (divmod(a, b)[0] - divmod(b, a)[0], pow(a, a) - pow(b, a), (a - b) // 2, (a - b) / 2),
        (row[:1].sum() - row[1:].sum(), np.sum(row[:1]) - np.prod(row), row.min() - row.max()),
        (row.cumsum()[0] - row.cumsum()[1], row.flat[0] - row.flat[1], total - total * b),
        (row[last - 6], steps, len(grown), (a > b) - (b > a), position["a"] - position["b"]),
    )


@pytest.mark.parametrize("kind", ["u1", pytest.param("u4", marks=pytest.mark.slow)])
def test_arithmetic_on_small_unsigned_numbers_is_pythons(kind):
    position = np.array([(7, 9, (3, 200))], [("a", kind), ("b", kind), ("row", kind, 2)])[0]
    assert checked(arithmetic)(position) == arithmetic(PlainStruct(position))


def test_a_uint64_is_a_bitboard_and_wraps():
    def bitboard(bits, cells):
        count, packed, rest = 0, np.uint64(0), bits
        while rest:
            rest &= rest - np.uint64(1)
            count += 1
        for index in range(8):
            packed |= cells[index] << 8 * index
        return count, packed, bits & -bits, (bits | cells[0]) >> cells[1], bits << cells[1], ~bits

    bits, cells = np.uint64(2**63 + 12), np.array([1, 1, 0, 0, 0, 0, 0, 255], np.uint8)
    expected = 3, (255 << 56) + 257, 4, 2**62 + 6, 24, 2**63 - 13
    assert checked(bitboard)(bits, cells) == expected


@pytest.mark.slow
def test_the_check_lets_a_key_of_64_bits_wrap_and_not_a_small_field():
    def shapes(self, kind="u8"):
        return Shapes(3, (self.heap + 1,), [("taken", "i2"), ("turn", "i1"), ("key", kind)])

    def play(self, position, action):
        TakeAway.play(self, position, action)
        position.key = position.key * 6364136223846793005 + action

    admit(variant(TakeAway(), shapes=shapes, play=play))
    with pytest.raises(ValueError, match=r"line \d+: position.key.*a wider type"):
        admit(variant(TakeAway(), shapes=lambda self: shapes(self, "i4"), play=play))


BOARD = np.dtype([("before", "i1", 8), ("board", "i1", (2, 2)), ("after", "i1", 64)])
ESCAPES = [
    "p.board.flat[4] = 9",
    "p.board.flat[-5] = 9",
    "cells = p.board[:, 0].flat; cells[p.board.size // 2] += 9",
    "return p.board.flat[4]",
    "p.board = np.full((3, 3), 9, np.int8)",
    "p['board'] = np.full((1, 3), 9, np.int8)",
    "p.board.ravel()[4] = 9",
    "p.board[2] = 9",
    "p.board[2, :] = 9",
    "p.board[np.array([2])] = 9",
    "p.board.ravel()[np.ones(9, np.bool_)] = 9",
    "p.board += np.full((3, 3), 9, np.int8)",
    "np.add(np.full((3, 3), 9, np.int8), 0, p.board)",
]


def function(body):
    scope = {"np": np}
    exec(f"def method(p): {body}", scope)
    return scope["method"]


@pytest.mark.parametrize(
    "body", [pytest.param(one, marks=[pytest.mark.slow] * ("np." in one)) for one in ESCAPES]
)
def test_no_write_leaves_its_field(body):
    positions = np.zeros(1, BOARD)
    with pytest.raises((IndexError, ValueError)) as in_python:
        function(body)(PlainStruct(positions[0]))
    with pytest.raises(in_python.type):
        checked(function(body))(positions[0])
    assert not positions["before"].any()
    assert not positions["after"].any()


@pytest.mark.parametrize(
    "body",
    [
        "p.board.flat[-1] = 5; p.board.T.flat[1] = p.board.flat[-1] + 1",
        pytest.param("p.board = 7; p.before = [1] * 8", marks=pytest.mark.slow),
        pytest.param("p.board = np.arange(4).reshape(2, 2)", marks=pytest.mark.slow),
        pytest.param("p.board = p.after[:64].reshape(8, 8)[:2, :2]", marks=pytest.mark.slow),
    ],
)
def test_a_write_within_its_field_is_numpys(body):
    ours, numpys = (np.arange(BOARD.itemsize, dtype="i1").view(BOARD) for _ in range(2))
    checked(function(body))(ours[0])
    function(body)(PlainStruct(numpys[0]))
    assert ours.tobytes() == numpys.tobytes()


RNG = np.random.default_rng(0)


def rarely_random(self, position, action):
    TakeAway.play(self, position, action)
    position.turn ^= np.random.randint(10**9) == 0


def random_play(self, position, action):
    position.taken += 1
    position.turn = random.randrange(2)


def draws_from_a_generator(self, position, action):
    position.taken += RNG.integers(1, 2)


@pytest.mark.parametrize(
    "members",
    [
        {"play": rarely_random},
        {"play": draws_from_a_generator},
        {"play": random_play, "compiled": False},
        {"start": lambda self, position: setattr(position, "taken", random.randrange(9))},
    ],
)
def test_random_rules_are_called_so(members):
    with pytest.raises(ValueError, match=r"the rules are random.*not supported"):
        check_game(variant(TakeAway(), **members))


def test_chance_that_is_turned_off_is_none():
    noisy = checked(lambda noise: random.random() if noise else 0.5)
    assert noisy(False) == 0.5
    with pytest.raises(ValueError, match=r"test_compiling.py, line \d+: the rules are random"):
        noisy(True)


TABLE, HALF = {0: 1}, functools.partial(max, 2)


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        (lambda a: np.stack([a, a]), r"np.stack\(\(a, b\)\)"),
        (lambda a: np.concatenate([a, a]), "a tuple in place of the list"),
        (lambda a: any(x > 0 for x in a[0]), "in place of the generator"),
        (lambda a: sum(x for x in a[0]), "in place of the generator"),
        (lambda a: all([x > 0 for x in a[0]]), "method of an array"),  # noqa: C419
        (lambda a: list(reversed(a[0])), r"\[::-1\]"),
        (lambda a: TABLE[a[0, 0]], "not in a dict"),
        (lambda a: HALF(a[0, 0]), "the plain function"),
        (lambda a: list(itertools.product(a[0], a[1])), "nested loops"),
        (lambda a: a.any(axis=0), "no axis"),
        (lambda a: np.pad(a, 1), "np.zeros"),
        (lambda a: a.astype(int), "NumPy's own type"),
    ],
)
def test_what_numba_cannot_compile_gets_what_to_write_instead(method, advice):
    with pytest.raises(ValueError, match=rf"line \d+: .*`: .*{advice}"), explaining():
        checked(method)(np.zeros((2, 2), np.int8))


def test_arrays_of_bools_stay_bools_and_numba_stays_as_it_was():
    def shapes(self):
        side = np.dtype([("seen", "?", (4,))])
        fields = [("taken", "i2"), ("turn", "i1"), ("free", "?", (4,)), ("sides", side, (2,))]
        return Shapes(3, (4,), fields)

    def start(self, position):
        position.free = [2, 2, 0, 2]

    def play(self, position, action):
        position.sides[position.turn].seen[action] = 2
        TakeAway.play(self, position, action)

    def write_observation(self, position, player, observation):
        for cell in range(4):
            observation[cell] = (~position.free)[cell] + 2 * position.sides[player].seen[cell]

    game = variant(
        TakeAway(), shapes=shapes, start=start, play=play, write_observation=write_observation
    )
    for one in (game, interpreted(game)):
        state = replay(one, [1])
        assert (state.observe(0).tolist(), state.position.free.dtype) == ([0, 2, 1, 0], bool)
    assert not hasattr(numba.boolean, "bitwidth")


def test_a_pickled_batch_with_arrays_of_bools_has_what_kernels_take():
    fields = [("taken", "i2"), ("turn", "i1"), ("seen", "?", (3,))]
    shapes = Shapes(3, (22,), fields)
    games = GameArrays([variant(TakeAway(), shapes=lambda self: shapes, compiled=False)], 2, 1)
    restored = copy.deepcopy(games).rows.positions
    assert numba.typeof(restored) == numba.typeof(games.rows.starts)
