"""What every agent offers."""

from collections.abc import Callable
from typing import Protocol

from ..envs import Game, State
from ..envs.compiling.structs import Array
from ..envs.game_arrays import GameArrays

# choose(chosen, rng, actions) writes a legal action for each chosen game of a batch. An agent of
# Jigo's own that can do that returns one from a method `batched(games)`.
Choose = Callable[[Array, Array, Array], None]


class Agent(Protocol):
    """What `make_agent` gives, and what the arena takes. Your own may leave out `reset`.

    Examples:
        >>> class First:
        ...     def act(self, state):
        ...         return state.legal_mask().argmax()
        >>> evaluate(TicTacToe(), First(), "minimax", games=10, openings=0).wins
        0
    """

    def reset(self, game: Game, seed: int) -> None:
        """Get ready for one `game`, with all its randomness from `seed`.

        Raises:
            ValueError: If the agent cannot play that game.
        """

    def act(self, state: State) -> int:
        """A legal action for the player to move. `state` is left as it was."""


def is_our_own(agent: object) -> bool:
    return type(agent).__module__.startswith("jigo.")


def batched_form(agent: Agent, games: GameArrays) -> Choose | None:
    batched = getattr(agent, "batched", None) if is_our_own(agent) else None
    return batched(games) if batched else None


def known_choices(agent: Agent, state: State) -> list[int] | None:
    """Every move that it might make, if it is one of Jigo's own that can say."""
    choices = getattr(agent, "choices", None) if is_our_own(agent) else None
    return choices(state) if choices else None


def check_not_over(state: State) -> None:
    if state.outcome is not None:
        raise ValueError("the game is over, so there is no move to choose")
