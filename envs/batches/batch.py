"""`Batch`: many games, both sides, in one compiled call."""

from typing import Any

import numpy as np

from ..checks import whole_number
from ..compiling.kernels import kernel
from ..compiling.structs import Array
from ..game import Game, IllegalMove, State
from ..go import Go
from ..tictactoe import TicTacToe
from .games import Games, as_actions
from .go import GoGames
from .tictactoe import TicTacToeGames


def new_games(game: Game, count: int, threads: int) -> Games:
    # Exact types: a subclass may have changed the rules.
    if type(game) is Go:
        return GoGames(game, count, threads)
    if type(game) is TicTacToe:
        return TicTacToeGames(game, count, threads)
    raise ValueError(f"a batch plays TicTacToe() or Go(), not {game!r}")


def refusal(games: Games, index: int, action: int) -> IllegalMove:
    """Why the action is illegal, in a single game's words."""
    try:
        games.state(index).play(int(action))
    except IllegalMove as error:
        return IllegalMove(error.reason, f"in game {index}, {error.move}")
    raise AssertionError("a batch and a single game disagree")


class Batch:
    """`size` games. A game that ends starts again within the same step.

    `observations`, `masks` and `to_play` are for the side to move, and `done` flags the games that
    the last step ended. Each stays the same array, which every step overwrites.
    """

    def __init__(self, game: Game, size: int, threads: int = 1) -> None:
        self.game = game
        self._games = new_games(game, size, threads)
        self.observations, self.masks = self._games.new_observations()
        self.to_play, self.done = np.zeros(size, np.int8), np.zeros(size, np.bool_)
        self._masks = self.masks.copy()
        self.reset()

    def __len__(self) -> int:
        return self._games.count

    def reset(self) -> None:
        games = self._games
        games.restart(games.everyone)
        games.observe(games.to_play, games.everyone, games.nobody, self.observations, self._masks)
        self.done[:] = False
        self._publish()

    def step(self, actions: Any) -> Array:
        """Play an action in each game, or raise `IllegalMove` and change none of them.

        Returns a new array of rewards, for the players who moved: 1, -1, or 0 for neither.
        """
        games = self._games
        actions = as_actions(actions, games.count)
        if max(games.share_out(_first_illegal, self._masks, actions)) >= 0:
            index = _first_illegal(self._masks, actions)
            raise refusal(games, index, actions[index])
        rewards = np.empty(games.count, np.float32)
        games.step(actions, rewards, self.done, self.observations, self._masks)
        self._publish()
        return rewards

    def state(self, index: int) -> State:
        """A copy of one game, as an agent takes it."""
        return self._games.state(whole_number("a game's index", index, 0, len(self) - 1))

    def _publish(self) -> None:
        """Users get copies of what the kernels trust, so that their writes can do no harm."""
        games = self._games
        games.share_out(_copy_both, self.masks, self._masks, self.to_play, games.to_play)


def _copy_both(masks: Array, true_masks: Array, to_play: Array, true_to_play: Array) -> None:
    masks[:], to_play[:] = true_masks, true_to_play


@kernel
def _first_illegal(masks: Array, actions: Array) -> int:
    for index in range(len(actions)):
        if not (0 <= actions[index] < masks.shape[1] and masks[index, actions[index]]):
            return index
    return -1
