"""What every agent offers."""

from typing import Protocol

from ..envs import Game, State


class Agent(Protocol):
    def reset(self, game: Game, seed: int) -> None:
        """Get ready for one game. Raises `ValueError` if the agent cannot play it."""

    def act(self, state: State) -> int:
        """A legal action for the player to move. `state` is left as it was."""


def check_not_over(state: State) -> None:
    if state.outcome is not None:
        raise ValueError("the game is over, so there is no move to choose")
