"""Tic-tac-toe and Go. Importing this package registers their PettingZoo and Gymnasium ids."""

if __name__ != "jigo.envs":
    raise ImportError(f"import this package as 'jigo.envs', not as {__name__!r}")

from .game import Game, IllegalMove, Outcome, State
from .go import Go
from .registration import register_environments
from .tictactoe import TicTacToe

__all__ = ["Game", "Go", "IllegalMove", "Outcome", "State", "TicTacToe"]

register_environments()
