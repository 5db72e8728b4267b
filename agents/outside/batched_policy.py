"""A user's function that chooses the moves of many games in one call."""

from collections.abc import Callable
from typing import Any

from ...envs import Game, State
from ...envs.compiling.structs import Array
from ...envs.declared import layout_of
from ...envs.game_arrays import as_actions
from ...envs.layouts import LAYOUTS, lay_out
from ...envs.support.checks import one_of


class BatchedPolicy:
    """An agent that is asked for its moves in many games at once.

    Args:
        policy: From NumPy observations (n, ...) and bool masks (n, actions) to actions (n,).
        observation: "channels_last", "channels_first" or "flat", as float32. By default the
            layout is the environment's, or else the game's own.

    Examples:
        >>> first = BatchedPolicy(lambda observations, masks: masks.argmax(1))
        >>> evaluate(TicTacToe(), first, "random", games=400).games
        400
    """

    def __init__(self, policy: Callable[[Array, Array], Any], observation: str | None = None):
        one_of("observation", observation, ("dict", *LAYOUTS, None))
        self.policy, self.layout = policy, observation

    def reset(self, game: Game, seed: int = 0) -> None:
        pass

    def act(self, state: State) -> int:
        planes = lay_out(
            state.observe(state.to_play)[None], self.layout or "dict", layout_of(state)
        )
        return int(as_actions(self.policy(planes, state.legal_mask()[None]), 1)[0])
