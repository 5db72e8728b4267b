"""What a search asks of a game beyond its rules, with the answers for a game that says nothing.

Results and leads are the first player's. `scratch` is a position, as working space.
"""

import math
import random
from typing import Any

from ...envs.compiling.rng import next_seed, shuffle
from ...envs.compiling.structs import Array, clear, signed
from ...envs.game import legal_actions
from ...envs.hooks import MAX_MOVES, NO_LEGAL_MOVE
from ...envs.plain_game import Cell, PlainHooks
from ...envs.state import result_of
from ..nets.views import NetHooks
from .cache import NO_KEY

_ENDLESS = f"a random game went on for {MAX_MOVES:,} moves: every game must end"


class SearchHooks(NetHooks):
    def early_result(self, position: Any) -> float:
        """The result of a game that is not over, if it is beyond doubt, or else NaN."""
        return math.nan

    def order_moves(
        self, position: Any, moves: Array, rng: Array, history: Array, mask: Array
    ) -> int:
        """Write the legal actions in the order to try them, and return how many there are."""
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        count = 0
        for action in range(len(mask)):
            moves[count] = action
            count += mask[action]
        shuffle(rng, moves, 0, count)
        return count

    def head_start(self, position: Any, action: int) -> float:
        """Wins that UCT adds to a move's total when it selects. Such moves are listed first."""
        return 0.0

    def play_out(self, position: Any, rng: Array, history: Array, mask: Array) -> float:
        """Finish the game quickly, and return its result: 1, 0 or -1."""
        for _ in range(MAX_MOVES):
            if self.is_over(position):
                return result_of(self, position)
            self.play(position, signed(self.draw_action(position, rng, history, mask)), history)
        raise ValueError(_ENDLESS)

    def trace_out(
        self, position: Any, rng: Array, credits: Array, history: Array, mask: Array
    ) -> float:
        """Finish the game well, and return its result.

        `credits` is all zero, by action. Whoever plays an action first gets up to 1 for it:
        positive for the first player, negative for the second.
        """
        for _ in range(MAX_MOVES):
            if self.is_over(position):
                return result_of(self, position)
            action = signed(self.draw_action(position, rng, history, mask))
            if 0 <= action < len(credits) and credits[action] == 0:
                credits[action] = -1 if self.to_play(position) else 1
            self.play(position, action, history)
        raise ValueError(_ENDLESS)

    def prior_value(self, position: Any, action: int, scratch: Any) -> float:
        """How good a legal move looks to RAVE, for the player to move, in [-1, 1]."""
        return 0.0

    def estimate_margin(self, position: Any) -> float:
        """The lead as the game stands, where minimax can look no further."""
        return 0.0

    def squashed_lead(self, position: Any) -> float:
        """The lead at the end, squashed into [-1, 1], for a game whose net predicts it."""
        return 0.0

    def barred_action(self, position: Any) -> int:
        """A legal move that a net is not to suggest, such as an early pass, or -1."""
        return -1

    def cache_key(self, position: Any) -> int:
        """Equal for positions of one game whose planes may share a net's answer."""
        return NO_KEY


class PlainSearchHooks(PlainHooks, SearchHooks):
    """For a Python `State`, whose moves Python's generator draws several times faster."""

    def __init__(self, rng: Array) -> None:
        self._random = random.Random(next_seed(rng))

    def order_moves(self, position: Cell, moves: Array, *_: Any) -> int:
        actions = legal_actions(position.state)
        self._random.shuffle(actions)
        moves[: len(actions)] = actions
        return len(actions)

    def draw_action(self, position: Cell, *_: Any) -> int:
        if not (actions := legal_actions(position.state)):
            raise ValueError(NO_LEGAL_MOVE)
        return self._random.choice(actions)
