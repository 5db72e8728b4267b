"""A race of pawns, whose actions have a from and a to."""

from dataclasses import dataclass

import numpy as np

from jigo.envs import Board, Rules, Shapes, Symmetry

STEPS = [(down, right) for down in (-1, 1) for right in (-1, 0, 1)]


@dataclass(frozen=True)
class Pawns(Rules):
    """A pawn steps forward or diagonally, onto anything. Two more actions give up the game."""

    rows: int = 4
    columns: int = 3
    is_turned: bool = False  # whether the second player sees the board upside down

    @property
    def moves(self):
        return self.rows * self.columns * len(STEPS)

    def shapes(self):
        fields = [("board", "i1", (self.rows, self.columns)), ("turn", "i1"), ("winner", "i1")]
        seen, board = (2, self.rows, self.columns), Board("board", actions=self.cells_of)
        return Shapes(self.moves + 2, seen, fields, layout="channels_first", board=board)

    def cells_of(self, action):
        if action >= self.moves:
            return []
        row, column, to_row, to_column = self.decode(action)
        return [(row, column), (to_row % self.rows, to_column % self.columns)]

    def decode(self, action):
        (row, column), (down, right) = divmod(action // 6, self.columns), STEPS[action % 6]
        return row, column, row + down, column + right

    def start(self, position):
        position.board[0], position.board[-1] = 1, -1

    def to_play(self, position):
        return position.turn

    def write_mask(self, position, mask):
        own = 1 - 2 * position.turn
        for action in range(self.moves):
            row, column, to_row, to_column = self.decode(action)
            if to_row == row + own and 0 <= to_row < self.rows and 0 <= to_column < self.columns:
                mask[action] = position.board[row, column] == own
        mask[self.moves :] = not mask.any()

    def play(self, position, action):
        own, position.turn = 1 - 2 * position.turn, 1 - position.turn
        if action >= self.moves:
            position.winner = -own
            return
        row, column, to_row, to_column = self.decode(action)
        position.board[row, column], position.board[to_row, to_column] = 0, own
        position.winner = own * (to_row == 0 or to_row == self.rows - 1)

    def is_over(self, position):
        return position.winner != 0

    def margin(self, position):
        return position.winner

    def write_observation(self, position, player, observation):
        for row in range(self.rows):
            shown = self.rows - 1 - row if self.is_turned and player else row
            for column in range(self.columns):
                observation[0, shown, column] = position.board[row, column] == 1 - 2 * player
                observation[1, shown, column] = position.board[row, column] == 2 * player - 1

    def symmetries(self):
        moves = np.arange(self.moves).reshape(self.rows, self.columns, 2, 3)[:, ::-1, :, ::-1]
        return [
            Symmetry([*moves.ravel(), self.moves, self.moves + 1], lambda seen: seen[..., ::-1])
        ]
