"""Tic-tac-toe solved: every move ranked by its exact value, and then by position."""

import functools
from typing import NamedTuple

from ...envs.game import legal_actions
from ...envs.tictactoe import ALL_SQUARES, HAS_LINE, LINES, SQUARES, TicTacToe, TicTacToeState

_SQUARE_WORTH = (1, 0, 1, 0, 2, 0, 1, 0, 1)  # centre, then corners, then edges


class RankedMove(NamedTuple):
    action: int
    # 0 for a draw. A win is worth 1 more than the squares it leaves empty; a loss, minus that.
    value: int


def rank_moves(state: TicTacToeState) -> tuple[RankedMove, ...]:
    """The legal moves, best first. Equal moves stay in the order of their squares."""
    if state.outcome is not None:
        return ()
    return _rank(state.marks[state.to_play], state.marks[1 - state.to_play])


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


@functools.cache
def _rank(own: int, theirs: int) -> tuple[RankedMove, ...]:
    def merit(move: RankedMove) -> tuple[int, ...]:
        after = own | 1 << move.action
        control = _line_control(after, theirs) - _line_control(theirs, after)
        return move.value, _SQUARE_WORTH[move.action], control, -_forks(theirs, after)

    moves = [RankedMove(square, _value(own | 1 << square, theirs)) for square in _free(own, theirs)]
    return tuple(sorted(moves, key=merit, reverse=True))


def _value(mover: int, other: int) -> int:
    """The position's exact value for the player who has just moved."""
    free: int = ALL_SQUARES ^ mover ^ other
    if HAS_LINE[mover]:
        return 1 + free.bit_count()
    replies = _rank(other, mover)
    return -replies[0].value if replies else 0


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
