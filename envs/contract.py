"""A check that a game keeps the promises that agents, environments and the arena rely on."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .blame import own_line
from .compiling.methods import CannotCompile
from .game import Game, IllegalMove, State, legal_actions, replay
from .hooks import MAX_MOVES, find_hook
from .state import as_plain_python, follows_its_rules
from .symmetry import Symmetry

_SLOWLY_CHECKED = 3  # games, as plain Python and in each symmetry
_MEMBERS = ("to_play", "moves", "outcome", "legal_mask", "play", "observe", "copy")


class _Broken(Exception):
    pass


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Play random games, and check all that Jigo relies on.

    `Rules` are also run as plain Python, which must agree, and their symmetries are tried.

    Args:
        game: `Rules`, or any other game.
        games: How many to play.
        seed: Fixes their moves.

    Raises:
        ValueError: It names the first broken promise, and the moves before it.

    Examples:
        >>> check_game(TicTacToe(), games=5)
    """
    rng, moves = random.Random(seed), list[int]()
    with _explained(game, moves):
        _require(not isinstance(game, type), "give an object, as in MyGame(), and not the class")
        for number in range(games):
            moves.clear()
            _check_one_game(game, rng, moves, number < _SLOWLY_CHECKED)


@contextmanager
def _explained(game: Game, moves: list[int]) -> Iterator[None]:
    try:
        yield
    except CannotCompile:
        raise
    except Exception as error:
        cause = error if isinstance(error, _Broken) else f"it raised {error!r}{own_line(error)}"
        name = getattr(game, "__name__", type(game).__name__)
        shown = moves if len(moves) <= 50 else f"{moves[:50]} and {len(moves) - 50:,} more"
        raise ValueError(f"{name} breaks the contract after the moves {shown}: {cause}") from error


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise _Broken(promise)


def _check_one_game(game: Game, rng: random.Random, moves: list[int], is_thorough: bool) -> None:
    state = game.new_state()
    for member in _MEMBERS:
        _require(hasattr(state, member), f"a state needs {member}")
    _require(state.to_play == 0 and state.outcome is None, "a new game has player 0 to move")
    # As Python, an error has a line number. So that copy goes first.
    plain = as_plain_python(state) if is_thorough and follows_its_rules(state) else None
    expected, start = plain and _snapshot(plain), _snapshot(state)
    mirrors = [(one, state.copy()) for one in _symmetries(game, state)] if is_thorough else []
    while True:
        before = _snapshot(state)
        _require(
            before["shapes"] == start["shapes"], "masks and observations keep their shape and dtype"
        )
        if expected:
            _require_agreement(before, expected)
        for number, (symmetry, mirror) in enumerate(mirrors):
            _require(
                _is_mirrored(state, symmetry, mirror),
                f"symmetry {number} turns a game into an equal one",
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
        moves.append(action)
        if plain:
            plain.play(action)
            expected = _snapshot(plain)
        twin.play(action)
        _require(_snapshot(state) == before, "playing on a copy leaves the original alone")
        state.play(action)
        for symmetry, mirror in mirrors:
            mirror.play(symmetry.actions[action])
        _require(_snapshot(state) == _snapshot(twin), "a move has only one possible effect")
        _require(len(moves) < MAX_MOVES, f"a game ends within {MAX_MOVES:,} moves")
    _require(state.outcome.winner in (0, 1, None), "outcome.winner is 0, 1 or None")
    _require(isinstance(state.outcome.reason, str), "outcome.reason is text")
    float(state.outcome.margin or 0)
    _require(_snapshot(game.new_state()) == start, "new states share nothing with old ones")
    _require(_snapshot(replay(game, moves)) == before, "the same moves give the same game")


def _require_agreement(compiled: dict[str, Any], plain: dict[str, Any]) -> None:
    parts = {"arrays": "mask or observations", "turn": "turn or outcome"}
    for key, part in parts.items():
        cause = "a kernel widens small integers and lets stored ones wrap around"
        _require(compiled[key] == plain[key], f"as plain Python it has another {part}: {cause}")


def _symmetries(game: Game, state: State) -> list[Symmetry]:
    symmetries = list(find_hook(game, "symmetries", tuple)())
    shape, actions = state.observe(0).shape, list(range(len(state.legal_mask())))
    cells = np.arange(math.prod(shape)).reshape(shape)
    for symmetry in symmetries:
        _require(isinstance(symmetry, Symmetry), "symmetries() lists jigo.envs.Symmetry")
        _require(sorted(symmetry.actions) == actions, "a symmetry lists each action once")
        turned = np.asarray(symmetry.observation(cells))
        is_shuffle = turned.shape == shape and (np.sort(turned, None) == cells.ravel()).all()
        _require(is_shuffle, "a symmetry only moves an observation's cells")
    return symmetries


def _is_mirrored(state: State, symmetry: Symmetry, mirror: State) -> bool:
    """`mirror` has had the same moves, turned."""
    return (
        (state.to_play, state.outcome and state.outcome.winner)
        == (mirror.to_play, mirror.outcome and mirror.outcome.winner)
        and np.array_equal(mirror.legal_mask()[list(symmetry.actions)], state.legal_mask())
        and all(
            np.array_equal(symmetry.observation(state.observe(player)), mirror.observe(player))
            for player in (0, 1)
        )
    )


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
