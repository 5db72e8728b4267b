import functools
from collections import Counter
from fractions import Fraction

from helpers import tictactoe_position
from jigo.envs import Outcome
from jigo.envs.game import legal_actions


def test_the_known_counts():
    states = {}

    @functools.cache
    def endings(marks):
        """By winner: how many games end so from here, and how likely that is at random."""
        state = states[marks]
        if state.outcome:
            return Counter([state.outcome.winner]), Counter([state.outcome.winner])
        games, chances, actions = Counter(), Counter(), legal_actions(state)
        for action in actions:
            child = tictactoe_position(*state.moves, action)
            states.setdefault(child.marks, child)
            child_games, child_chances = endings(child.marks)
            games += child_games
            chances.update({key: Fraction(p, len(actions)) for key, p in child_chances.items()})
        return games, chances

    states[0, 0] = tictactoe_position()
    games, chances = endings((0, 0))
    assert len(states) == 5478
    assert sum(state.outcome is None for state in states.values()) == 4520
    assert games == {0: 131_184, 1: 77_904, None: 46_080}
    assert chances == {0: Fraction(737, 1260), 1: Fraction(121, 420), None: Fraction(8, 63)}


def test_outcomes():
    assert tictactoe_position(0, 3, 1, 4, 2).outcome == Outcome(0, "three in a row", 1)
    assert tictactoe_position(0, 3, 1, 4, 8, 5).outcome == Outcome(1, "three in a row", -1)
    assert tictactoe_position(4, 0, 2, 6, 3, 5, 1, 7, 8).outcome == Outcome(None, "board full", 0)


def test_squares_run_along_the_rows():
    state = tictactoe_position(1, 5)
    assert str(state) == ". X .\n. . O\n. . ."
    assert state.board.tolist() == [[0, 1, 0], [0, 0, -1], [0, 0, 0]]
