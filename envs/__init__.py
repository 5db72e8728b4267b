"""Games and environments. Importing this package registers the PettingZoo and Gymnasium ids."""

if __name__ != "jigo.envs":
    raise ImportError(f"import this package as 'jigo.envs', not as {__name__!r}")

from .adapters.registration import register_environments
from .batch import Batch
from .board import Board
from .compiling.rng import random_below, shuffle
from .connect_four import ConnectFour
from .contract import check_game
from .game import Game, IllegalMove, Outcome, Resignation, State
from .go import Go
from .go.sgf import load_sgf, save_sgf
from .hex import Hex
from .hooks import hook
from .open_spiel import OpenSpielGame
from .othello import Othello
from .rules import Rules
from .shapes import Shapes
from .symmetry import Symmetry
from .tictactoe import TicTacToe

__all__ = [
    "Batch",
    "Board",
    "ConnectFour",
    "Game",
    "Go",
    "Hex",
    "IllegalMove",
    "OpenSpielGame",
    "Othello",
    "Outcome",
    "Resignation",
    "Rules",
    "Shapes",
    "State",
    "Symmetry",
    "TicTacToe",
    "check_game",
    "hook",
    "load_sgf",
    "random_below",
    "save_sgf",
    "shuffle",
]

register_environments()
