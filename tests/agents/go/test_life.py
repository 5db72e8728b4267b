import random

import numpy as np
import pytest

from helpers import go_diagram, go_position, random_position, vertex
from jigo.agents import judge_life
from jigo.agents.go.benson import pass_alive_area
from jigo.agents.go.endgame import cleanup_move, should_pass
from jigo.agents.go.regions import Stones
from jigo.envs import Go, TicTacToe
from jigo.envs.game import legal_actions
from jigo.envs.go.handicap import handicap_of
from jigo.envs.go.state import give_turn

# Dead stones are in lower case.
INVADERS = """
    . . . X O . . . .
    . o . X O . . x .
    . . . X O . . x .
    . . X X O O . . .
    X X . X O . O O O
    . . X X O O . . .
    . . . X O . . . .
    . . . X O . . . .
    . . . X O . . . ."""
BULKY_FIVE = """
    . X . o X O . . .
    . . o o X O . . .
    o o o X X O . O .
    X X X X O O O . O
    . . . X O . . . .
    X X X X O . . . .
    . . . X O . . . .
    . X . X O . . . .
    . . . X O . . . ."""
SEKI_WITHOUT_EYES = """
    . X X X . O X . .
    O O O O O O X . X
    X X X X X X X X .
    . . . X . . . X X
    X X X X X X X X X
    O O O O O O O O O
    . . O . . . O . .
    . . O . . . O . .
    . . O . . . O . ."""
SEKI_WITH_EYES = """
    . X . O . O X . .
    X X X O O O X . .
    O O O X X X X X X
    . . O X . . X . .
    . . O X . . X . .
    O O O X X X X X X
    . . O O O O O O O
    . . O . . . O . .
    . . O . . . O . ."""
# Black would lose the corner by filling the false eye, as a playout always does.
SEKI_WITH_FALSE_EYE = """
    . O . X O . . O .
    X O X X O . . O .
    . X X O O O O O O
    X X O O . . O . .
    O O O O O O O O O
    X X X X X X X X X
    . . X . . . X . .
    . . X . . . X . .
    . . X . . . X . ."""


def position(diagram, to_play=0, komi=7.5):
    return go_diagram(diagram.upper(), to_play, komi=komi)


def marked_dead(diagram):
    return tuple(at for at, mark in enumerate("".join(diagram.split())) if mark in "xo")


def named(names, size=9):
    return tuple(sorted(vertex(name, size) for name in names.split()))


@pytest.mark.parametrize(
    ("diagram", "lead", "seki"),
    [
        (INVADERS, -9, ""),
        (BULKY_FIVE, -3, ""),
        (SEKI_WITHOUT_EYES, 36 - 43, "B9 C9 D9 F9 A8 B8 C8 D8 E8 F8"),
        (SEKI_WITH_EYES, 35 - 45, "B9 A8 B8 C8 D9 F9 D8 E8 F8"),
        (SEKI_WITH_FALSE_EYE, 45 - 34, "B9 B8 A8 D9 C8 D8 B7 C7 A6 B6"),
    ],
    ids=["invaders", "bulky five", "seki without eyes", "seki with eyes", "seki with false eye"],
)
def test_dead_stones_seki_and_the_score(diagram, lead, seki):
    life = judge_life(position(diagram))
    assert (life.dead, life.seki, life.score) == (marked_dead(diagram), named(seki), lead - 7.5)
    assert (life.area.shape, life.area.dtype, life.area.sum()) == ((9, 9), np.int8, lead)


@pytest.mark.parametrize("size", [2, 3, 4, 5, 7, 10, 13, 19])
def test_every_size(size):
    state = Go(size, komi=0).new_state()
    empty = judge_life(state)
    assert (empty.dead, empty.score) == ((), 0)
    if size >= 7:  # two walls, each with a stone in the three lines behind it
        rows = range(0, size * size, size)
        white = [row + column for row in rows for column in range(3, size - 2)]
        state.set_up([row + 2 for row in rows] + [size - 1], [*white, 0])
        life = judge_life(state)
        assert (life.dead, life.score) == ((0, size - 1), size * (6 - size))


def test_given_stones_are_only_counted():
    state = position(INVADERS)
    assert judge_life(state, dead=np.array(marked_dead(INVADERS))).score == -16.5
    assert judge_life(state, dead=named("B8"), net="no such net").dead == named("B8")
    for dead, cause in (([0], "A9 cannot be dead"), ([81], "from 0 to 80"), (["B8"], "dead stone")):
        with pytest.raises(ValueError, match=cause):
            judge_life(state, dead)
    with pytest.raises(ValueError, match="only Go"):
        judge_life(TicTacToe().new_state())


def test_a_gap_in_a_border_costs_only_the_points_beside_it():
    state = position(INVADERS)
    state.set_up(empty=named("D1 E1"))
    life = judge_life(state)
    assert state.score() != life.score == -16.5
    assert life.dead == marked_dead(INVADERS)
    assert life.area[-1].tolist() == [1, 1, 1, 0, 0, -1, -1, -1, -1]


def test_white_gets_a_point_for_each_handicap_stone():
    placed, played, problem = (Go(9, komi=0.5).new_state() for _ in range(3))
    placed.set_up(black=[20, 40, 60], to_play=1)
    for action in (20, 40, 60):
        give_turn(played, 0)
        played.play(action)
    problem.set_up(black=[20, 40, 60], white=[0])
    for state in (placed, played):
        state.play(24)
        state.play(56)
        with_it, without = (judge_life(state, (), flag) for flag in (True, False))
        assert (with_it.compensation, without.score - with_it.score) == (3, 3)
    assert handicap_of(problem) == handicap_of(go_position("C3 pass D4")) == 0


def test_bensons_chains_survive_any_number_of_enemy_moves():
    rng, checked = random.Random(0), 0
    for _ in range(150):
        state = random_position(Go(4, ko="simple", max_moves=None), rng.randint(10, 30), rng)
        stones = Stones.from_array(state.board)
        safe = list(pass_alive_area(stones, 1) & stones.black)
        for _ in range(30 if safe else 0):
            give_turn(state, 1)
            state.play(rng.choice(legal_actions(state)))
        assert (state.board.flat[safe] == 1).all()
        checked += bool(safe)
    assert checked >= 10


def test_benson_needs_two_true_eyes():
    two_eyes, false_eye = ". X . X .  X X X X .", ". X . X .  X X X O ."
    areas = [
        pass_alive_area(Stones.from_array(position(rows + " ." * 15).board), 1)
        for rows in (two_eyes, false_eye)
    ]
    assert areas == [{0, 1, 2, 3, 5, 6, 7, 8}, set()]


@pytest.mark.parametrize("player", [0, 1])
def test_a_settled_game_is_passed_by_winner_and_loser(player):
    assert should_pass(position(INVADERS, player))
    assert should_pass(position(SEKI_WITH_EYES, player))


def test_neutral_points_are_filled_unless_the_opponent_has_passed_and_they_do_not_matter():
    for komi, is_answered in ((7.5, True), (-8.5, False)):
        state = position(INVADERS, komi=komi)
        state.set_up(white=named("F5"), empty=named("E5"))
        assert not should_pass(state)
        state.play(81)
        assert should_pass(state) == is_answered


@pytest.mark.parametrize("player", [0, 1])
def test_no_pass_while_one_move_decides_a_group(player):
    state = position(BULKY_FIVE, player)
    assert should_pass(state)
    state.set_up(white=named("A8 B8"), empty=named("B9"))  # three points in a row
    assert not should_pass(state)


@pytest.mark.parametrize("moves", ["", "pass", "E5 pass", "E5 C3 G7 pass", "E5 pass C3 pass"])
def test_no_pass_in_the_opening(moves):
    assert not should_pass(go_position(moves, 9))


def test_no_pass_after_a_large_handicap():
    state = Go(9).new_state()
    state.set_up(black=[20, 22, 24, 38, 40, 42, 56, 58, 60], to_play=1)
    assert not should_pass(state)


@pytest.mark.parametrize("diagram", [INVADERS, BULKY_FIVE, SEKI_WITHOUT_EYES])
def test_cleaning_up_captures_the_dead_and_nothing_else(diagram):
    state = position(diagram)
    score = judge_life(state).score
    for player in (0, 1):
        give_turn(state, player)
        while (action := cleanup_move(state)) != 81:
            state.play(action)
            give_turn(state, player)
    assert state.score() == score
