"""A plain `Game` with a Python `State`, in the form that kernels take when run as Python."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .compiling.rng import next_seed
from .compiling.structs import Array
from .declared import state_hooks
from .game import State, reward
from .hooks import Hooks
from .state import bound_rules, follows_its_rules


@dataclass
class Cell:
    """It stands in for a position."""

    state: Any = None


class PlainHooks(Hooks):
    """`example` has the hooks, and `rng` seeds the generator that its `play_out` is given."""

    def __init__(self, example: State, rng: Array | None = None) -> None:
        marked = state_hooks(type(example))
        self._play = marked.get("play_legal") or (lambda state, action: state.play(action))
        if rng is not None and (play_out := marked.get("play_out")):
            draws = random.Random(next_seed(rng))
            vars(self)["play_out"] = lambda position, *_: play_out(position.state, draws)

    def to_play(self, position: Cell) -> int:
        return int(position.state.to_play)

    def write_mask(self, position: Cell, mask: Array, _: Array) -> None:
        mask[:] = position.state.legal_mask()

    def play(self, position: Cell, action: int, _: Array) -> None:
        self._play(position.state, int(action))

    def is_over(self, position: Cell) -> bool:
        return position.state.outcome is not None

    def margin(self, position: Cell) -> float:
        """Its outcome's own margin may be missing, or may not name the winner."""
        return reward(position.state.outcome, 0)

    def write_observation(self, position: Cell, player: int, observation: Array) -> None:
        observation[...] = position.state.observe(int(player))

    def copy_position(self, target: Cell, source: Cell) -> None:
        target.state = source.state.copy()


def search_rules(state: State, rng: Array) -> Hooks:
    return bound_rules(state) if follows_its_rules(state) else PlainHooks(state, rng)


def cells(states: Sequence[State | None]) -> Array:
    return np.array([Cell(None if state is None else state.copy()) for state in states], object)
