"""A hash of how a game plays.

A hash of its source would strand a long run over an edit to a comment, or to the net beside it.
"""

import hashlib
import random

import numpy as np

from ...envs import Game
from ...envs.game import legal_actions

_GAMES = 20


def play_hash(game: Game) -> str:
    """Of the turns, masks, observations and outcomes of a few random games."""
    digest, rng = hashlib.sha256(), random.Random(0)
    for _ in range(_GAMES):
        state = game.new_state()
        while state.outcome is None:
            actions = legal_actions(state)
            digest.update(repr((int(state.to_play), actions)).encode())
            # Rounded, as the last bits of a float may differ from one machine to the next.
            digest.update(np.asarray(state.observe(state.to_play), "<f8").round(3).tobytes())
            state.play(actions[int(rng.random() * len(actions))])  # `choice` may change with Python
        digest.update(str(state.outcome.winner).encode())
    return digest.hexdigest()
