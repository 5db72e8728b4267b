"""Whether a game's symmetries and its board are true of it."""

import math

import numpy as np

from ..binding import symmetries_of
from ..board import Board
from ..game import Game, State
from ..state import RulesState
from ..symmetry import Symmetry

_FEWEST_MISSES = 10


class Broken(Exception):
    """A fault of the game. `check_game` adds the moves that led to it."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Broken(fault)


class BoardWatch:
    """A move may change cells far from its own, and leave its own alone. Most must not."""

    def __init__(self, board: Board) -> None:
        self._board, self._hits, self._misses = board, 0, 0

    def check(self, before: RulesState, after: RulesState) -> None:
        board, action = self._board, after.moves[-1]
        is_changed = board.read(before.position) != board.read(after.position)
        if is_changed.any() and (cells := board.touched(action)):
            is_hit = any(is_changed[cell] for cell in cells)
            self._hits, self._misses = self._hits + is_hit, self._misses + (not is_hit)
            changed = [tuple(cell) for cell in np.argwhere(is_changed).tolist()]
            require(
                self._misses < max(_FEWEST_MISSES, self._hits),
                f"most moves change none of the cells that the board gives them: action {action} "
                f"is to touch {list(cells)}, and changed {changed[:8]}",
            )


def checked_symmetries(game: Game, state: State) -> list[Symmetry]:
    symmetries = symmetries_of(game)
    shape, actions = state.observe(0).shape, list(range(len(state.legal_mask())))
    cells = np.arange(math.prod(shape)).reshape(shape)
    for symmetry in symmetries:
        require(isinstance(symmetry, Symmetry), "symmetries() must list jigo.envs.Symmetry")
        require(sorted(symmetry.actions) == actions, "a symmetry must list each action once")
        turned = np.asarray(symmetry.observation(cells))
        is_shuffle = turned.shape == shape and (np.sort(turned, None) == cells.ravel()).all()
        require(is_shuffle, "a symmetry may only move an observation's cells")
    return symmetries


def require_mirrored(state: State, number: int, symmetry: Symmetry, mirror: State) -> None:
    """`mirror` has had the same moves, turned."""
    agreements = {
        "turn or winner": (state.to_play, state.outcome and state.outcome.winner)
        == (mirror.to_play, mirror.outcome and mirror.outcome.winner),
        "mask": np.array_equal(mirror.legal_mask()[list(symmetry.actions)], state.legal_mask()),
        "observation": all(
            np.array_equal(symmetry.observation(state.observe(player)), mirror.observe(player))
            for player in (0, 1)
        ),
    }
    for part, agrees in agreements.items():
        fault = (
            f"is no symmetry: the same moves, turned, give another {part}"
            if state.moves
            else f"changes the first position's {part}: list only those that leave it as it is"
        )
        require(agrees, f"symmetries()[{number}] {fault}")
