"""Positions on which to try a net, and what its answers there give away."""

import random

import numpy as np

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.game import legal_actions
from ...envs.hooks import NO_LEGAL_MOVE

_SUM_ERROR = 0.01  # enough for a softmax in bfloat16


def sample_positions(start: State, count: int = 64) -> list[State]:
    """Those of seeded random games from `start`, which alone may be finished."""
    draws, positions = random.Random(0), [start]
    while len(positions) < count and start.outcome is None:
        state = positions[-1].copy()
        state.play(random_move(state, draws))
        positions.append(state if state.outcome is None else start)
    return positions


def random_move(state: State, draws: random.Random) -> int:
    if not (legal := legal_actions(state)):
        raise ValueError(NO_LEGAL_MOVE)
    return draws.choice(legal)


def are_probabilities(table: Array) -> bool:
    """Whether each row is what a softmax gives. A single row of logits may be so by chance."""
    is_positive = table.shape[1] > 1 and table.min() >= 0
    return bool(is_positive and np.abs(table.sum(1) - 1).max() < _SUM_ERROR)


def softmax_refusal(name: str) -> ValueError:
    cause = "gives probabilities where logits are needed, which would flatten its policy"
    return ValueError(f"{name} {cause}: leave out its last softmax, or make that a log_softmax")
