"""How a game of self-play begins: maybe with handicap stones, and with a komi to suit."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from ...game import State, replay
from ..handicap import fixed_handicap

Value = Callable[[State], float]

SMALLEST_HANDICAP_BOARD = 7
_LARGEST_SMALL_BOARD = 8
_FAIR_SHARE = 0.7  # of the games that begin unevenly; the others teach how a lead is kept


def opening(
    game: Any,
    moves: list[int],
    random: np.random.Generator,
    value: Value | None,
    handicap: float,
    is_main_size: bool,
) -> tuple[float, list[int]]:
    """The komi and the moves. Without a net's `value`, a fair komi is only guessed."""
    size, komi = game.board_size, game.komi
    if size >= SMALLEST_HANDICAP_BOARD and random.random() < handicap:
        stones = _handicap_stones(size, random)
        moves = [move for stone in stones for move in (stone, size**2)][:-1]  # White passes
        # The first move is worth twice the komi, and so is each further stone.
        komi = _fair_komi(value, game, moves, komi * (2 * len(stones) - 1), 2 * size)
        komi *= 1 if random.random() < _FAIR_SHARE else max(random.uniform(-0.5, 1), 0)
    elif size <= _LARGEST_SMALL_BOARD and not is_main_size:
        return _komi_of_a_small_board(value, game, moves, random), moves
    elif moves and random.random() < _FAIR_SHARE:
        komi = _fair_komi(value, game, moves, komi, 2 * size)
    return round(2 * (komi + _komi_noise(size, is_main_size, random))) / 2, moves


def _komi_of_a_small_board(
    value: Value | None, game: Any, moves: list[int], random: np.random.Generator
) -> float:
    """Any at all, or a nearly fair one. Each such board has its own: 2 on 4x4, but 25 on 5x5."""
    reach: int = game.board_size * (game.board_size + 1)  # a little more than can be won
    if value is None or random.random() < 0.5:
        return round(2 * random.uniform(-reach, reach)) / 2
    return round(2 * (_fair_komi(value, game, moves, 0, reach) + 2 * random.normal())) / 2


def _handicap_stones(size: int, random: np.random.Generator) -> list[int]:
    """On the star points, or anywhere from the third line up."""
    count = int(random.integers(2, size // 2 + 1))
    fixed = fixed_handicap(size, count) if random.random() < 0.5 else None
    inner = np.arange(size * size).reshape(size, size)[2:-2, 2:-2].ravel()
    return fixed or [int(point) for point in random.choice(inner, count, replace=False)]


def _fair_komi(
    value: Value | None, game: Any, moves: list[int], guess: float, reach: float
) -> float:
    """Where the value crosses zero, within `reach` of the guess."""
    komi, step = guess, reach / 2
    while value is not None and step > 0.25:
        state = replay(dataclasses.replace(game, komi=komi), moves)
        is_black_ahead = (value(state) > 0) == (state.to_play == 0)
        komi, step = komi + (step if is_black_ahead else -step), step / 2
    return komi


def _komi_noise(size: int, is_main_size: bool, random: np.random.Generator) -> float:
    """Mostly little or none, and sometimes much, so that the net learns to count.

    The other sizes may get so few games that luck would hide the effect of a narrow spread.
    """
    far_share, sides = (0.1, 1.0) if is_main_size else (0.2, 1.5)
    draw = random.random()
    return random.normal() * (sides * size if draw < far_share else float(draw < far_share + 0.45))
