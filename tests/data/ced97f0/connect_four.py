"""Your own game: Connect Four. Run this file to check it and to see it in each interface, or:

python -m arena --game examples/connect_four.py:ConnectFour --games 10
"""

import copy
from dataclasses import dataclass
from typing import Self

import gymnasium
import numpy as np
import pettingzoo

from jigo.arena.tournament import run_tournament
from jigo.envs import IllegalMove, Outcome, check_game


@dataclass(frozen=True)
class ConnectFour:
    rows: int = 6
    columns: int = 7

    def new_state(self) -> "ConnectFourState":
        return ConnectFourState(self)


class ConnectFourState:
    def __init__(self, game: ConnectFour) -> None:
        self.game = game
        self.to_play = 0
        self.moves: tuple[int, ...] = ()
        self.outcome: Outcome | None = None
        self.discs: dict[tuple[int, int], int] = {}  # players, by height and column

    def legal_mask(self) -> np.ndarray:
        heights = np.array([self.moves.count(column) for column in range(self.game.columns)])
        return (heights < self.game.rows) & (self.outcome is None)

    def play(self, action: int) -> None:
        if self.outcome is not None:
            raise IllegalMove("the game is over")
        if action not in range(self.game.columns) or self.moves.count(action) == self.game.rows:
            raise IllegalMove("that column is full, or not on the board")
        place = self.moves.count(action), int(action)
        self.discs[place] = self.to_play
        self.moves += (int(action),)
        if any(self._line(place, step) >= 4 for step in ((0, 1), (1, 0), (1, 1), (1, -1))):
            self.outcome = Outcome(self.to_play, "four in a row")
        elif len(self.moves) == self.game.rows * self.game.columns:
            self.outcome = Outcome(None, "board full")
        self.to_play = 1 - self.to_play

    def observe(self, player: int) -> np.ndarray:
        """The player's discs, then the opponent's."""
        planes = np.zeros((self.game.rows, self.game.columns, 2), np.bool_)
        for (height, column), owner in self.discs.items():
            planes[-1 - height, column, int(owner != player)] = True
        return planes

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.discs = self.discs.copy()
        return twin

    def __str__(self) -> str:
        rows = [" ".join(".XO"[x + 2 * o] for x, o in row.tolist()) for row in self.observe(0)]
        return "\n".join([*rows, " ".join(map(str, range(self.game.columns)))])

    def _line(self, start: tuple[int, int], step: tuple[int, int]) -> int:
        length = 1
        for sign in (1, -1):
            place = start
            while True:
                place = place[0] + sign * step[0], place[1] + sign * step[1]
                if self.discs.get(place) != self.to_play:
                    break
                length += 1
        return length


if __name__ == "__main__":
    game = ConnectFour()
    check_game(game)
    print(pettingzoo.make("aec", "jigo/game-v0", game=game).possible_agents)
    print(gymnasium.make("jigo/Game-v0", game=game, opponent="minimax").action_space)
    print(run_tournament(game, ["random", "minimax", "mcts:sims=100"], games=10))
