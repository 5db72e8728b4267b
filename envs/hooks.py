"""What a game may know beyond its rules, with the answers for a game that says nothing.

A kernel is given `rules`, which has the methods of `Hooks`. Each is the game's own if it has marked
one of that name, and else the default here. docs/hooks.md describes them for users.
"""

import math
from collections.abc import Callable
from typing import Any

from .compiling.kernels import Function, inlined, kernel
from .compiling.rng import random_below, shuffle
from .compiling.structs import Array, clear, copy_struct, signed

MAX_MOVES = 20_000  # of a game, after which it is taken to be endless
NO_LEGAL_MOVE = "the game is not over, yet it has no legal move: it may need an action that passes"
NO_KEY = 0
_ENDLESS = f"a random game went on for {MAX_MOVES:,} moves: every game must end"

# Each hook's arguments after `self`: those that it must take, and those that it may add by name.
HOOKS = {
    "is_legal": ("position action", "history"),
    "random_action": ("position rng", "history"),
    "play_out": ("position rng", "credits history"),
    "order_moves": ("position moves rng", "head_starts history"),
    "solver_moves": ("position scores", "history"),
    "prior": ("position action", "scratch"),
    "known_result": ("position", ""),
    "estimate_margin": ("position", ""),
    "key": ("position", ""),
    "write_planes": ("position planes", "history scratch"),
    "barred_action": ("position", "at_root"),
    "revise_ranking": ("state ranking", ""),
    "owners": ("state", ""),
    "opening": ("game moves random", "value handicap"),
    "recipe": ("", ""),
}
STATE_HOOKS = ("shapes", "action_name", "play_legal", "play_out")  # of a Python state


def hook(method: Function) -> Function:
    """Mark `method` as one of [the hooks](../hooks.md). An unmarked method is only a helper.

    A name that is not on that list raises `ValueError` when the game is first used.

    Examples:
        >>> class Counting(TicTacToe):
        ...     @hook
        ...     def estimate_margin(self, position):
        ...         return 0.1
        >>> check_game(Counting())
    """
    vars(getattr(method, "__func__", method))["is_hook"] = True
    return method


class Hooks:
    """Results are the first player's: 1, 0 or -1. `mask` and `scratch` are working space."""

    to_play: Callable[[Any], int]  # (position)
    write_mask: Callable[[Any, Array, Array], None]  # (position, mask, history)
    play: Callable[[Any, int, Array], None]  # (position, action, history)
    is_over: Callable[[Any], bool]  # (position)
    margin: Callable[[Any], float]  # (position)
    write_observation: Callable[[Any, int, Array], None]  # (position, player, observation)

    def copy_position(self, target: Any, source: Any) -> None:
        """No hook: only the stand-in for a Python object does otherwise."""
        copy_struct(target, source)

    def is_legal(self, position: Any, action: int, history: Array, mask: Array) -> bool:
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        return bool(mask[action])

    def random_action(self, position: Any, rng: Array, history: Array, mask: Array) -> int:
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        return _draw_flagged(mask, rng)

    def play_out(
        self, position: Any, rng: Array, credits: Array | None, history: Array, mask: Array
    ) -> float:
        for _ in range(MAX_MOVES):
            if self.is_over(position):
                return result_of(self, position)
            action = signed(self.random_action(position, rng, history, mask))
            if credits is not None and 0 <= action < len(mask) and credits[action] == 0:
                credits[action] = -1 if self.to_play(position) else 1
            self.play(position, action, history)
        raise ValueError(_ENDLESS)

    play_out_with_credits = play_out  # the game's `play_out` stands in only if it takes them

    def order_moves(
        self,
        position: Any,
        moves: Array,
        rng: Array,
        head_starts: Array,
        history: Array,
        mask: Array,
    ) -> int:
        clear(mask, len(mask))
        self.write_mask(position, mask, history)
        return _list_flagged(mask, moves, rng)

    def solver_moves(self, position: Any, scores: Array, history: Array) -> None:
        pass

    def prior(self, position: Any, action: int, scratch: Any) -> float:
        return 0.0

    def known_result(self, position: Any) -> float:
        return math.nan

    def estimate_margin(self, position: Any) -> float:
        return 0.0

    def key(self, position: Any) -> int:
        return NO_KEY

    def write_planes(self, position: Any, planes: Array, history: Array, scratch: Any) -> None:
        pass

    def barred_action(self, position: Any, at_root: bool) -> int:
        return -1


@kernel
def _draw_flagged(mask: Array, rng: Array) -> int:
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    if count == 0:
        raise ValueError(NO_LEGAL_MOVE)
    rank, seen, drawn = random_below(rng, count), 0, 0
    for action in range(len(mask)):
        seen += mask[action]
        drawn += seen <= rank
    return drawn


@kernel
def _list_flagged(mask: Array, moves: Array, rng: Array) -> int:
    count = 0
    for action in range(len(mask)):
        moves[count] = action
        count += mask[action]
    shuffle(rng, moves, 0, count)
    return count


@inlined
def player_to_move(rules: Hooks, position: Any) -> int:
    player = rules.to_play(position)
    if (player != 0) & (player != 1):
        raise ValueError("to_play must return 0 or 1")
    return signed(player)


@inlined
def result_of(rules: Hooks, position: Any) -> float:
    """The first player's, at the end: 1, 0 or -1."""
    margin = rules.margin(position)
    return 1.0 * (margin > 0) - 1.0 * (margin < 0)
