"""A game is what it does. Runs, scales and trained nets know their game by these hashes.

They are stored, so the games that they are taken from may never change.
"""

import hashlib
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .declared import layout_of, planes_of
from .game import Game, IllegalMove, Outcome, State, legal_actions, replay
from .hooks import MAX_MOVES, NO_LEGAL_MOVE

_MOVES, _FEWEST_GAMES = 6000, 4
_ACTIONS_A_MOVE = 1024  # a move counts once more for each so many actions
_CELLS_A_MOVE = 256  # larger observations are hashed only every few moves
_PROLONGED_MOVES, _TRIES = 400, 3


class Identity(NamedTuple):
    rules: str  # masks, turns and outcomes
    observations: str


def identify(game: Game, sees_planes: bool = False) -> Identity:
    """From seeded random games, the same whether or not the game is compiled.

    With `sees_planes`, what its hook `write_planes` writes stands for the observations.
    """
    rules, observations = hashlib.sha256(), hashlib.sha256()
    look: Any = planes_of if sees_planes else lambda state: state.observe(state.to_play)
    draws, first = random.Random(0), game.new_state()
    actions, shape = len(first.legal_mask()), np.shape(first.observe(0))
    rules.update(repr(actions).encode())
    observations.update(repr(shape).encode())
    if layout_of(first) == "channels_first":  # a net then gets the cells in another order
        observations.update(b"channels_first")
    wanted = _MOVES // (1 + actions // _ACTIONS_A_MOVE)
    stride, moves, number = 1 + int(np.prod(shape)) // _CELLS_A_MOVE, 0, 0
    while moves < wanted or number < _FEWEST_GAMES:
        state, turns, seen = game.new_state(), list[object](), []
        while state.outcome is None:
            if not (legal := legal_actions(state)):
                raise ValueError(NO_LEGAL_MOVE)
            if len(turns) == MAX_MOVES:
                raise ValueError(f"a random game has not ended after {MAX_MOVES:,} moves")
            if (moves := moves + 1) % stride == 0:
                seen.append(np.array(look(state)))
            turns.append((int(state.to_play), legal))
            # Every other game is drawn out, to reach such rules as that for a full board.
            tries = _TRIES if number % 2 and len(turns) <= _PROLONGED_MOVES else 0
            state = _after_random_move(state, legal, draws, tries)
        rules.update(repr((turns, _result(state.outcome))).encode())
        # Rounded, as the last bits of a float may differ from one machine to the next.
        observations.update((np.array(seen, "<f8").round(4) + 0.0).tobytes())
        moves, number = moves + (not turns), number + 1
    return Identity(rules.hexdigest(), observations.hexdigest())


def misfit(game: Game, moves: Sequence[int], outcome: Outcome | None) -> str | None:
    """How a stored game goes otherwise under these rules, if it does. Random ones miss rare rules.

    `outcome` is None for one that was not played to its end.
    """
    try:
        found = replay(game, moves).outcome
    except IllegalMove as error:
        return str(error)
    if found is None or outcome is None:
        if found is outcome:
            return None
        return "it is not over at its last move" if found is None else "it is over too soon"
    if (now := _result(found)) == (then := _result(outcome)):
        return None
    return f"its winner and margin were {then}, and are now {now}"


def _after_random_move(state: State, legal: list[int], draws: random.Random, tries: int) -> State:
    """`tries` is how many moves may be taken back for ending the game."""
    while True:
        after = state.copy() if tries else state
        after.play(legal[int(draws.random() * len(legal))])  # `choice` may change with Python
        if not tries or after.outcome is None:
            return after
        tries -= 1


def _result(outcome: Outcome) -> tuple[int | None, float]:
    winner = None if outcome.winner is None else int(outcome.winner)
    return winner, round(float(outcome.margin or 0), 4) + 0.0
