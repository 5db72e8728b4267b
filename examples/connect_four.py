"""Your own game. Run this file, or: python -m arena --game examples/connect_four.py:ConnectFour"""

from dataclasses import dataclass

from jigo.envs import Board, Rules, Shapes, Symmetry


@dataclass(frozen=True)
class ConnectFour(Rules):
    rows: int = 6
    columns: int = 7

    def shapes(self):
        grid = self.rows, self.columns
        # A cell holds 0, or 1 + the player. Row 0 is the top.
        fields = [("board", "i1", grid), ("heights", "i1", grid[1:]), ("count", "i2"), ("won", "?")]
        board = Board("board", actions="columns")
        return Shapes(self.columns, (*grid, 2), fields, observation_dtype=bool, board=board)

    def to_play(self, position):
        return position.count % 2

    def write_mask(self, position, mask):
        for column in range(self.columns):
            mask[column] = position.heights[column] < self.rows

    def play(self, position, action):
        row = self.rows - 1 - position.heights[action]
        position.board[row, action] = 1 + self.to_play(position)
        position.heights[action] += 1
        position.count += 1
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            ahead = self.run(position.board, row, action, down, right)
            position.won |= 1 + ahead + self.run(position.board, row, action, -down, -right) >= 4

    def run(self, board, row, column, down, right):
        """How many discs like the one at (row, column) follow it in one direction."""
        y, x, length = row + down, column + right, 0
        while 0 <= y < self.rows and 0 <= x < self.columns and board[y, x] == board[row, column]:
            y, x, length = y + down, x + right, length + 1
        return length

    def is_over(self, position):
        return position.won or position.count == self.rows * self.columns

    def margin(self, position):
        return position.won * (2 * self.to_play(position) - 1)

    def write_observation(self, position, player, observation):
        for row in range(self.rows):
            for column in range(self.columns):
                observation[row, column, 0] = position.board[row, column] == 1 + player
                observation[row, column, 1] = position.board[row, column] == 2 - player

    def symmetries(self):
        return [Symmetry(range(self.columns)[::-1], lambda observation: observation[:, ::-1])]

    def describe_ending(self, position):
        return "four in a row" if position.won else "board full"


if __name__ == "__main__":
    from jigo.arena.tournament import run_tournament

    print(run_tournament(ConnectFour(), ["random", "minimax:depth=4", "mcts"], games=10))
