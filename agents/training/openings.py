"""Where a game of self-play begins: handicap stones, random moves, and a komi to suit them."""

from typing import NamedTuple

import numpy as np

from ...envs import Go, State, TicTacToe
from ...envs.game import legal_actions, replay
from ...envs.go.handicap import fixed_handicap
from ...envs.tictactoe import SQUARES
from ..nets.net import Net

SMALLEST_HANDICAP_BOARD = 7
_RANDOM_OPENING_SHARE = {Go: 0.3, TicTacToe: 0.8}
_FAIR_SHARE = 0.7  # of the games that begin unevenly; the others teach how a lead is kept


class Variety(NamedTuple):
    is_main_size: bool = True
    handicap: float = 0.0  # the share of games


USUAL = Variety()


def move_limit(game: Go | TicTacToe) -> int:
    return 3 * game.board_size**2 if isinstance(game, Go) else SQUARES


def opening(
    game: Go | TicTacToe, variety: Variety, net: Net | None, random: np.random.Generator
) -> tuple[Go | TicTacToe, State]:
    """The rules of one game, and its state. Without a `net`, a fair komi is only guessed."""
    if not isinstance(game, Go):
        return game, replay(game, _random_moves(game, random))
    size, komi = game.board_size, game.komi
    if size >= SMALLEST_HANDICAP_BOARD and random.random() < variety.handicap:
        stones = _handicap_stones(size, random)
        moves = [move for stone in stones for move in (stone, size**2)][:-1]  # White passes
        # The first move is worth twice the komi, and so is each further stone.
        komi = _fair_komi(net, game, moves, komi * (2 * len(stones) - 1))
        komi *= 1 if random.random() < _FAIR_SHARE else max(random.uniform(-0.5, 1), 0)
    else:
        moves = _random_moves(game, random)
        if moves and random.random() < _FAIR_SHARE:
            komi = _fair_komi(net, game, moves, komi)
    komi = round(2 * (komi + _komi_noise(size, variety.is_main_size, random))) / 2
    rules = Go(size, komi, game.ko, move_limit(game))
    return rules, replay(rules, moves)


def _random_moves(game: Go | TicTacToe, random: np.random.Generator) -> list[int]:
    """Positions that self-play would never reach still come up against other players."""
    state = game.new_state()
    if random.random() < _RANDOM_OPENING_SHARE[type(game)]:
        for _ in range(random.integers(1, 5)):
            if choices := legal_actions(state)[: -1 if isinstance(game, Go) else None]:
                state.play(choices[random.integers(len(choices))])
    return list(state.moves)


def _handicap_stones(size: int, random: np.random.Generator) -> list[int]:
    """On the star points, or anywhere from the third line up."""
    count = int(random.integers(2, size // 2 + 1))
    fixed = fixed_handicap(size, count) if random.random() < 0.5 else None
    inner = np.arange(size * size).reshape(size, size)[2:-2, 2:-2].ravel()
    return fixed or [int(point) for point in random.choice(inner, count, replace=False)]


def _fair_komi(net: Net | None, game: Go, moves: list[int], guess: float) -> float:
    """Where the net's value crosses zero, within two sides of the board from the guess."""
    komi, step = guess, float(game.board_size)
    while net is not None and step > 0.25:
        state = replay(Go(game.board_size, komi, game.ko), moves)
        is_black_ahead = (net.value(state) > 0) == (state.to_play == 0)
        komi, step = komi + (step if is_black_ahead else -step), step / 2
    return komi


def _komi_noise(size: int, is_main_size: bool, random: np.random.Generator) -> float:
    """Mostly little or none, and sometimes much, so that the net learns to count.

    The other sizes get so few games that luck would hide the effect of a narrow spread.
    """
    far_share, sides = (0.1, 1.0) if is_main_size else (0.4, 1.5)
    draw = random.random()
    return random.normal() * (sides * size if draw < far_share else float(draw < far_share + 0.45))
