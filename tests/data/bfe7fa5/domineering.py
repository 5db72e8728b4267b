from dataclasses import dataclass

from jigo.envs import Rules, Shapes


@dataclass(frozen=True)
class Domineering(Rules):
    size: int = 6

    def shapes(self):
        return Shapes(
            actions=self.size**2,  # a domino's upper or left square
            observation=(self.size, self.size, 2),
            position=[("covered", "?", (self.size, self.size)), ("turn", "i1")],
        )

    def to_play(self, position):
        return position.turn

    def fits(self, position, action):
        row, column = divmod(action, self.size)
        other_row, other_column = row + 1 - position.turn, column + position.turn
        if other_row == self.size or other_column == self.size:
            return False
        return not (position.covered[row, column] or position.covered[other_row, other_column])

    def write_mask(self, position, mask):
        for action in range(len(mask)):
            mask[action] = self.fits(position, action)

    def play(self, position, action):
        row, column = divmod(action, self.size)
        position.covered[row, column] = True
        position.covered[row + 1 - position.turn, column + position.turn] = True
        position.turn = 1 - position.turn

    def is_over(self, position):
        for action in range(self.size**2):
            if self.fits(position, action):
                return False
        return True

    def margin(self, position):
        return 1 if position.turn == 1 else -1  # the player who cannot move has lost

    def write_observation(self, position, player, observation):
        for row in range(self.size):
            for column in range(self.size):
                observation[row, column, 0] = position.covered[row, column]
                observation[row, column, 1] = player

    def to_text(self, position):
        return "\n".join(" ".join("#" if cell else "." for cell in row) for row in position.covered)
