"""A check that a game keeps the promises that agents, environments and the arena rely on."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .game import Game, IllegalMove, State, legal_actions, replay

MAX_MOVES = 20_000
_MEMBERS = ("to_play", "moves", "outcome", "legal_mask", "play", "observe", "copy")


class _Broken(Exception):
    pass


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Play random games. A `ValueError` names the first broken promise, and the moves before it."""
    rng, moves = random.Random(seed), list[int]()
    with _explained(game, moves):
        _require(not isinstance(game, type), "give an object, as in MyGame(), and not the class")
        for _ in range(games):
            moves.clear()
            _check_one_game(game, rng, moves)


@contextmanager
def _explained(game: Game, moves: list[int]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, _Broken) else f"it raised {error!r}"
        name = getattr(game, "__name__", type(game).__name__)
        shown = moves if len(moves) <= 50 else f"{moves[:50]} and {len(moves) - 50:,} more"
        raise ValueError(f"{name} breaks the contract after the moves {shown}: {cause}") from error


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise _Broken(promise)


def _check_one_game(game: Game, rng: random.Random, moves: list[int]) -> None:
    state = game.new_state()
    for member in _MEMBERS:
        _require(hasattr(state, member), f"a state needs {member}")
    _require(state.to_play == 0 and state.outcome is None, "a new game has player 0 to move")
    start = _snapshot(state)
    while True:
        before = _snapshot(state)
        _require(
            before["shapes"] == start["shapes"], "masks and observations keep their shape and dtype"
        )
        _require(before["moves"] == moves, "moves lists the actions played so far")
        _require(state.to_play in (0, 1), "to_play is 0 or 1")
        _require(
            bool(legal_actions(state)) == (state.outcome is None),
            "there are legal moves exactly until there is an outcome",
        )
        _check_refusals(state, rng, before)
        if state.outcome is not None:
            break
        action, twin = rng.choice(legal_actions(state)), state.copy()
        _require(_snapshot(twin) == before, "a copy equals its original")
        twin.play(action)
        _require(_snapshot(state) == before, "playing on a copy leaves the original alone")
        state.play(action)
        moves.append(action)
        _require(_snapshot(state) == _snapshot(twin), "a move has only one possible effect")
        _require(len(moves) < MAX_MOVES, f"a game ends within {MAX_MOVES:,} moves")
    _require(state.outcome.winner in (0, 1, None), "outcome.winner is 0, 1 or None")
    _require(isinstance(state.outcome.reason, str), "outcome.reason is text")
    float(state.outcome.margin or 0)
    _require(_snapshot(game.new_state()) == start, "new states share nothing with old ones")
    _require(_snapshot(replay(game, moves)) == before, "the same moves give the same game")


def _check_refusals(state: State, rng: random.Random, before: dict[str, Any]) -> None:
    mask = np.asarray(state.legal_mask())
    _require(mask.ndim == 1 and set(mask.tolist()) <= {0, 1}, "a mask has a flag for each action")
    illegal = np.flatnonzero(mask == 0).tolist()
    for action in [*rng.sample(illegal, min(len(illegal), 3)), -1, len(mask)]:
        twin = state.copy()
        try:
            twin.play(action)
        except IllegalMove:
            _require(_snapshot(twin) == before, "a refused move changes nothing")
        except Exception as error:
            raise _Broken(f"play({action}) should raise IllegalMove, not {error!r}") from None
        else:
            raise _Broken(f"play({action}) should raise IllegalMove")


def _snapshot(state: State) -> dict[str, Any]:
    arrays = [state.legal_mask(), state.observe(0), state.observe(1)]
    _require(
        all(isinstance(one, np.ndarray) for one in arrays),
        "masks and observations are NumPy arrays",
    )
    outcome = state.outcome
    return {
        "shapes": [(array.shape, array.dtype) for array in arrays],
        "arrays": [array.tobytes() for array in arrays],
        "moves": list(state.moves),
        "turn": (state.to_play, outcome and (outcome.winner, outcome.reason, outcome.margin)),
    }
