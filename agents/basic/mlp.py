"""The `mlp` agent: 9 inputs, 16 ReLU units without biases and 9 outputs, so 297 parameters."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...envs import Game, State
from ...envs.game_arrays import GameArrays
from ...envs.tictactoe import SQUARES, TicTacToeState
from ..agent import Choose, check_not_over
from ..nets.weight_files import SHIPPED, load_weights
from .policy_table import tabulated

NET = "mlp"
HIDDEN = 16
SHAPES: dict[str, tuple[int, ...]] = {
    "hidden.weight": (HIDDEN, SQUARES),
    "output.weight": (SQUARES, HIDDEN),
    "output.bias": (SQUARES,),
}


class MlpAgent:
    """What `make_agent("mlp")` gives. It plays the empty square with the highest output.

    Args:
        weights: A safetensors file, in place of the shipped one.

    Examples:
        >>> make_agent("mlp").scores(TicTacToe().new_state()).shape
        (9,)
    """

    def __init__(self, weights: str | None = None) -> None:
        path = SHIPPED / "mlp.safetensors" if weights is None else Path(weights).expanduser()
        self.weights = load_weights(path, NET, SHAPES)

    def reset(self, game: Game, seed: int = 0) -> None:
        _board_of(game.new_state())

    def scores(self, state: State) -> NDArray[np.float32]:
        """The nine raw outputs for `state`, occupied squares included."""
        weights = self.weights
        hidden = weights["hidden.weight"] @ _board_of(state)
        scores: NDArray[np.float32] = weights["output.weight"] @ np.maximum(hidden, 0)
        return scores + weights["output.bias"]

    def act(self, state: State) -> int:
        check_not_over(state)
        return int(np.where(state.legal_mask(), self.scores(state), -np.inf).argmax())

    def batched(self, games: GameArrays) -> Choose | None:
        return tabulated(games, lambda state: [self.act(state)])


def _board_of(state: State) -> NDArray[np.int8]:
    if not isinstance(state, TicTacToeState):
        raise ValueError("mlp plays only tic-tac-toe; random, minimax and mcts play any game")
    return state.board.ravel()
