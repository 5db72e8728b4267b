"""Many built-in games of one board size, which a kernel can search and play on by number."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.go import GoState, rules
from ...envs.go.board import BLACK, WHITE, Board
from ...envs.go.game import kernel_arrays
from ...envs.go.scoring import mark_owners
from ...envs.tictactoe import ALL_SQUARES, HAS_LINE, TicTacToeState
from .simulator import method
from .simulators import GoSimulator, TicTacToeSimulator


class TicTacToeGames(NamedTuple):
    roots: Array  # (games, 3)
    now: Array
    rngs: Array  # (games, 1)

    def simulator_of(self, number: int) -> TicTacToeSimulator:
        return TicTacToeSimulator(self.roots[number], self.now, self.rngs[number])

    def advance(self, number: int, action: int) -> bool:
        """Make a move for good. True if it ends the game."""
        root = self.roots[number]
        marks = root[root[2]] | 1 << action
        root[root[2]] = marks
        root[2] ^= 1
        return bool(HAS_LINE[marks] or root[0] | root[1] == ALL_SQUARES)

    def write_owners(self, number: int, owners: Array) -> None:
        """By point: 1 if it counts for the first player, -1 for the second, or else 0."""
        owners[:] = 0


class GoGames(NamedTuple):
    roots: Array  # (games,) of Position
    now: Array
    scratch: Array
    histories: Array  # (games, moves)
    rngs: Array

    def simulator_of(self, number: int) -> GoSimulator:
        root, history = self.roots[number : number + 1], self.histories[number]
        return GoSimulator(root, self.now, self.scratch, history, self.rngs[number])

    def advance(self, number: int, action: int) -> bool:
        root = self.roots[number]
        rules.make_move(root, self.histories[number], rules.point_of(action, root.board.size))
        return rules.is_over(root)

    def write_owners(self, number: int, owners: Array) -> None:
        board = self.roots[number].board
        mark_owners(board)
        for action in range(len(owners)):
            owner = board.owner[rules.point_of(action, board.size)]
            owners[action] = int(owner == BLACK) - int(owner == WHITE)


ManyGames = TicTacToeGames | GoGames

simulator_of = method("simulator_of")
advance = method("advance")
write_owners = method("write_owners")


def many_games(states: Sequence[State], most_moves: int, rngs: Array) -> ManyGames:
    """No game, nor a simulation of it, may go past `most_moves`."""
    if isinstance(states[0], TicTacToeState):
        rows = [(*state.marks, state.to_play) for state in cast(Sequence[TicTacToeState], states)]
        return TicTacToeGames(np.array(rows), np.zeros(3, np.int64), rngs)
    roots = rules.Position.zeros(len(states))
    root_bytes = roots.view(np.uint8).reshape(len(states), -1)  # see `structs.duplicate`
    histories = np.zeros((len(states), most_moves + 1), np.int64)
    for number, state in enumerate(cast(Sequence[GoState], states)):
        position, history = kernel_arrays(state, most_moves)
        root_bytes[number], histories[number] = position.view(np.uint8), history[: most_moves + 1]
    return GoGames(roots, rules.Position.zeros(), Board.zeros(), histories, rngs)
