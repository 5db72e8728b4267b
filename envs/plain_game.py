"""A plain `Game` with a Python `State`, in the form that kernels take when run as Python."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .compiling.rng import next_seed
from .compiling.structs import Array
from .declared import state_hooks
from .game import State, legal_actions, reward
from .hooks import NO_LEGAL_MOVE, Hooks
from .state import bound_rules, follows_its_rules


@dataclass
class Cell:
    """It stands in for a position."""

    state: Any = None


class PlainHooks(Hooks):
    """`example` is a state of the game, whose class may have marked hooks."""

    def __init__(self, example: State) -> None:
        marked = state_hooks(type(example))
        self._play = marked.get("play_legal") or (lambda state, action: state.play(action))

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


class _SearchHooks(PlainHooks):
    """Python's generator draws the moves. Stored runs depend on that for their games."""

    def __init__(self, example: State, rng: Array) -> None:
        super().__init__(example)
        self._random = random.Random(next_seed(rng))
        if play_out := state_hooks(type(example)).get("play_out"):
            vars(self)["play_out"] = lambda position, *_: play_out(position.state, self._random)

    def order_moves(self, position: Cell, moves: Array, *_: Any) -> int:
        actions = legal_actions(position.state)
        self._random.shuffle(actions)
        moves[: len(actions)] = actions
        return len(actions)

    def random_action(self, position: Cell, *_: Any) -> int:
        if not (actions := legal_actions(position.state)):
            raise ValueError(NO_LEGAL_MOVE)
        return self._random.choice(actions)


def search_rules(state: State, rng: Array) -> Hooks:
    return bound_rules(state) if follows_its_rules(state) else _SearchHooks(state, rng)


def cells(states: Sequence[State | None]) -> Array:
    return np.array([Cell(None if state is None else state.copy()) for state in states], object)
