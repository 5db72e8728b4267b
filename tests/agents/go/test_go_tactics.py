"""The Go knowledge behind rave and the net's planes, against plain definitions."""

import random

import numba
import numpy as np
import pytest

from helpers import go_diagram, random_position, vertex
from jigo.agents.nets.views import Reading, resnet_view, turn_input
from jigo.envs import Go
from jigo.envs.compiling.kernels import JIT_OPTIONS
from jigo.envs.compiling.rng import new_rng
from jigo.envs.declared import planes_of
from jigo.envs.game import legal_actions
from jigo.envs.go.knowledge import planes as plane
from jigo.envs.go.knowledge.heavy_playout import choose_point
from jigo.envs.go.knowledge.patterns import is_urgent
from jigo.envs.go.knowledge.tactics import makes_dead_shape
from jigo.envs.go.turns import PASS, point_of
from jigo.envs.state import kernel_arrays
from jigo.envs.symmetry import action_maps, turn


@numba.njit(**JIT_OPTIONS)
def ask(positions, action):
    board = positions[0].board
    point = point_of(action, board.size)
    return is_urgent(board, point), makes_dead_shape(board, point, positions[0].to_play)


def liberties(board, point):
    stones, found, size = [point], set(), len(board)
    for row, column in stones:
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if min(near) >= 0 and max(near) < size:
                if board[near] == 0:
                    found.add(near)
                elif board[near] == board[point] and near not in stones:
                    stones.append(near)
    return len(found)


def test_liberty_and_self_atari_planes():
    rng = random.Random(0)
    for _ in range(60):
        state = random_position(Go(rng.choice([4, 5, 7])), rng.randrange(45), rng)
        planes, board, size = planes_of(state), state.board, state.game.board_size
        expected = np.zeros((8, size, size))
        for point in zip(*board.nonzero(), strict=True):
            is_enemy = board[point] != 1 - 2 * state.to_play
            expected[(4 * is_enemy + min(liberties(board, point), 4) - 1, *point)] = 1
        assert (planes[:8] == expected).all()
        assert (planes[plane.PLAYABLE].ravel() == state.legal_mask()[:-1]).all()
        assert planes[plane.KOMI] == pytest.approx((2 * state.to_play - 1) * 7.5 / size)
        for action in legal_actions(state)[:-1]:
            after, point = state.copy(), divmod(action, size)
            after.play(action)
            took_nothing = abs(after.board).sum() > abs(board).sum()
            is_self_atari = took_nothing and liberties(after.board, point) == 1
            assert planes[plane.OWN_SELF_ATARI][point] == is_self_atari


def test_turned_planes_are_the_planes_turned():
    state = random_position(Go(7), 30, random.Random(1))
    view = resnet_view(state, Reading())
    assert (view.symmetries == action_maps(7, 50)).all()
    for symmetry in range(8):
        turned = np.zeros((plane.PLANES, 7, 7), np.float32)
        turn_input(planes_of(state), view.orders, symmetry, turned.reshape(1, -1), 0)
        assert (turned == turn(planes_of(state), symmetry, (1, 2))).all()
    assert len({tuple(order) for order in action_maps(7, 50)}) == 8


@pytest.mark.parametrize(("breaker", "is_caught"), [([], True), (["G3"], False)])
def test_a_ladder_works_unless_it_is_broken(breaker, is_caught):
    state = Go(9).new_state()
    black, white = ["B7", "C8", "D7", "B6"], ["C7", *breaker]
    state.set_up(*([vertex(name, 9) for name in names] for names in (black, white)), to_play=1)
    assert planes_of(state)[plane.IN_LADDER].ravel()[vertex("C7", 9)] == is_caught


@pytest.mark.parametrize(
    ("middle", "urgent"),
    [("XOX ... ...", True), ("XO. O.. ...", True), ("XO. O.O ...", False), (".X. ... ...", False)],
)
def test_patterns_hold_in_every_orientation_and_colour(middle, urgent):
    marks = np.pad([list(row) for row in middle.split()], 1, constant_values=".")
    for symmetry in range(8):
        text = "".join(turn(marks, symmetry, (0, 1)).ravel())
        for colours in (text, text.translate(str.maketrans("XO", "OX"))):
            assert ask(kernel_arrays(go_diagram(colours), 0)[0], 12)[0] == urgent


@pytest.mark.parametrize(
    ("shape", "is_dead"),
    [
        ("X*X.. ..... .....", True),
        ("X*XX. ..... .....", False),
        ("X*... .XX.. .....", False),
        ("X*... XX... .....", True),
        ("*XX.. .X... .....", True),
        ("XX*.. XX... .....", True),
        (".X... X*X.. .X...", True),
        ("X*XX. .X... .....", False),
        ("XX... X*X.. .X...", True),
        ("XXX.. X*X.. .....", False),
    ],
)
def test_dead_shapes(shape, is_dead):
    marks = shape.replace(" ", "") + "." * 10
    assert ask(kernel_arrays(go_diagram(marks), 0)[0], marks.index("*"))[1] == is_dead


@numba.njit(**JIT_OPTIONS)
def playout_choice(positions, rng):
    return choose_point(positions[0], rng)


@pytest.mark.slow
@pytest.mark.parametrize("player", [0, 1])
def test_playouts_leave_a_seki_alone(player):
    rows = ".XXXX.O OOOOOOO XXXXXXX .X.X.X. XXXXXXX OOOOOOO .O.O.O."
    positions, rng = kernel_arrays(go_diagram(rows, player), 0)[0], new_rng(0)
    assert {playout_choice(positions, rng) for _ in range(50)} == {PASS}
