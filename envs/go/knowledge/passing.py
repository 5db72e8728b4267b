"""When to pass. Under area scoring every stone counts as alive, so an early pass can lose."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...compiling.kernels import inlined, kernel, subroutine
from ...compiling.structs import Array, unsigned
from ...state import kernel_arrays
from .. import turns
from ..board import BLACK, EMPTY, Goban
from ..scoring import mark_owners
from ..state import GoState
from .tactics import is_playable, is_sensible

HOPELESS = 0.02  # a win rate
TRUSTED_VISITS = 100  # over all moves, before a game is given up
AS_GOOD = 0.01  # a difference in win rate


@inlined
def own_lead(position: turns.Position) -> float:
    """The lead of the player to move, were the game to end as it stands."""
    return turns.margin(position) * (1 if position.to_play == BLACK else -1)


@inlined
def wins_by_passing(position: turns.Position) -> bool:
    return position.passes == 1 and own_lead(position) > 0


@subroutine
def is_settled(board: Goban, colour: int) -> bool:
    """No neutral point is worth playing. The liberties of dead stones are neutral too.

    One colour alone, as after handicap stones, surrounds every point and has secured none.
    """
    mark_owners(board)
    is_one_colour = abs(board.stone_lead) == board.size**2 - board.empty_count
    for slot in range(board.empty_count):
        point = unsigned(board.empties[slot])
        is_open = is_one_colour or board.owner[point] == EMPTY
        if is_open and is_playable(board, point, colour) and is_sensible(board, point, colour):
            return False
    return True


@inlined
def may_pass(position: turns.Position, at_root: bool) -> bool:
    """Whether a pass is worth a look. A search needs the loser's passes too, to end its games.

    At the root it is not if `place_the_pass` would put it last, however well it did.
    """
    is_time = position.passes > 0 or is_settled(position.board, position.to_play)
    return is_time and not (at_root and own_lead(position) < 0)


def place_the_pass(state: GoState, ranking: list[Any]) -> list[Any]:
    """A search's ranking, with the pass first if it is time for it, and last if it is too soon."""
    passing = state.game.board_size**2
    lead, is_answer, settled = _survey(kernel_arrays(state, 0)[0])
    others = [move for move in ranking if move.action != passing]
    pass_move = next(move for move in ranking if move.action == passing)
    ranking = ranking if pass_move.visits else others
    if is_answer and lead > 0:
        return [replace(pass_move, win_rate=1.0), *others]
    if not others:
        return ranking
    best = others[0].win_rate
    played = max(len(state.moves), int(np.count_nonzero(state.board)))  # with setup stones
    is_late = is_answer or settled or 2 * played >= passing
    is_sure = others[0].proven or sum(move.visits for move in ranking) >= TRUSTED_VISITS
    gives_up = is_late and is_sure and best < HOPELESS
    has_finished = settled and lead > 0 and pass_move.visits and pass_move.win_rate > best - AS_GOOD
    if gives_up or has_finished:
        return [pass_move, *others]
    if lead >= 0 and (settled or is_answer):
        return ranking
    return [*others, pass_move] if pass_move.visits else others


@kernel
def _survey(positions: Array) -> tuple[float, bool, bool]:
    position = positions[0]
    return own_lead(position), position.passes > 0, is_settled(position.board, position.to_play)
