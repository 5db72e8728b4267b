"""Tic-tac-toe solved: every move ranked by its exact value, and then by position."""

import functools
import math
import threading
from typing import NamedTuple, TypeGuard

from ...envs import State
from ...envs.game import legal_actions
from ...envs.tictactoe import LINES, SQUARES, TicTacToe, TicTacToeState
from ..nets.views import net_kind
from ..solver.alpha_beta import WIN
from ..solver.solver import Solver

_SQUARE_WORTH = (1, 0, 1, 0, 2, 0, 1, 0, 1)  # centre, then corners, then edges


class RankedMove(NamedTuple):
    action: int
    # 0 for a draw. A win is worth 1 more than the squares it leaves empty; a loss, minus that.
    value: int


_RANKINGS: dict[tuple[int, int], tuple[RankedMove, ...]] = {}  # by the marks
_SOLVING = threading.Lock()


def is_tictactoe(state: State) -> TypeGuard[TicTacToeState]:
    """False where a subclass has changed the rules."""
    return type(state) is TicTacToeState and net_kind(state) == "tictactoe"


def rank_moves(state: TicTacToeState) -> tuple[RankedMove, ...]:
    """The legal moves, best first. Equal moves stay in the order of their squares."""
    marks = state.marks
    if marks not in _RANKINGS:
        own, theirs = marks[state.to_play], marks[1 - state.to_play]
        with _SOLVING:
            moves = [RankedMove(square, _value(state, square)) for square in legal_actions(state)]
        moves.sort(key=lambda move: _merit(move, own, theirs), reverse=True)
        _RANKINGS[marks] = tuple(moves)
    return _RANKINGS[marks]


def best_actions(state: TicTacToeState) -> list[int]:
    """The moves of best exact value, in ranking order."""
    ranking = rank_moves(state)
    return [move.action for move in ranking if move.value == ranking[0].value]


def all_states() -> list[TicTacToeState]:
    """Each of the 5,478 positions that play can reach."""
    states = [TicTacToe().new_state()]
    seen = set()
    for state in states:  # grows as it is read
        for action in legal_actions(state):
            child = state.copy()
            child.play(action)
            if child.marks not in seen:
                seen.add(child.marks)
                states.append(child)
    return states


def open_positions() -> list[TicTacToeState]:
    """The 4,520 that have a move to make."""
    return [state for state in all_states() if state.outcome is None]


def _merit(move: RankedMove, own: int, theirs: int) -> tuple[int, ...]:
    after = own | 1 << move.action
    control = _line_control(after, theirs) - _line_control(theirs, after)
    return move.value, _SQUARE_WORTH[move.action], control, -_forks(theirs, after)


@functools.cache
def _solver() -> Solver:
    """With a depth, it tells how soon a game is won."""
    return Solver(TicTacToe().new_state(), depth=SQUARES)


def _value(state: TicTacToeState, square: int) -> int:
    """The move's exact value for the player who makes it."""
    value = _solver().search(state, [square])[1] * (1 - 2 * state.to_play)
    plies = WIN - abs(value)
    return int(math.copysign(1 + SQUARES - len(state.moves) - plies, value)) if value else 0


def _free(own: int, theirs: int) -> list[int]:
    return [square for square in range(SQUARES) if not (own | theirs) >> square & 1]


def _marks_on_open_lines(own: int, theirs: int) -> list[int]:
    return [(own & line).bit_count() for line in LINES if not theirs & line]


def _line_control(own: int, theirs: int) -> int:
    return sum(_marks_on_open_lines(own, theirs))


def _forks(own: int, theirs: int) -> int:
    """On how many squares `own` could threaten two lines at once."""
    return sum(
        _marks_on_open_lines(own | 1 << square, theirs).count(2) >= 2
        for square in _free(own, theirs)
    )
