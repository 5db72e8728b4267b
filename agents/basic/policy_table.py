"""A tic-tac-toe player as a table of its choices, from which a batch of games draws at once."""

import functools
from collections.abc import Callable

import numpy as np

from ...envs.compiling.kernels import kernel
from ...envs.compiling.structs import Array
from ...envs.game_arrays import GameArrays
from ...envs.tictactoe import SQUARES, TicTacToeState, draw_square
from ..agent import Choose
from .ranking import is_tictactoe, open_positions

Choices = Callable[[TicTacToeState], list[int]]


def tabulated(games: GameArrays, choices: Choices) -> Choose | None:
    if not is_tictactoe(games.example):
        return None
    return functools.partial(_choose, games, _table(choices))


@functools.lru_cache(4)
def _table(choices: Choices) -> Array:
    """By the marks of the side to move and the other's: a set of squares."""
    table = np.zeros((2**SQUARES, 2**SQUARES), np.uint16)
    for state in open_positions():
        marks = state.marks[state.to_play], state.marks[1 - state.to_play]
        table[marks] = sum(1 << square for square in choices(state))
    return table


def _choose(games: GameArrays, table: Array, chosen: Array, rng: Array, actions: Array) -> None:
    _draw(games.rows.positions, table, np.flatnonzero(chosen), rng, actions)


@kernel
def _draw(positions: Array, table: Array, listed: Array, rng: Array, actions: Array) -> None:
    for index in listed:
        actions[index] = draw_square(table[positions[index].moving, positions[index].waiting], rng)
