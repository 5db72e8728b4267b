"""A check that a game keeps the promises that agents, environments and the arena rely on."""

import math
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .blame import own_line
from .compiling.methods import CannotCompile
from .game import Game, IllegalMove, State, check_is_a_game, legal_actions, replay
from .hooks import MAX_MOVES, NO_LEGAL_MOVE, WrongAnswer, find_hook
from .rules import Rules
from .state import as_plain_python, follows_its_rules
from .symmetry import Symmetry

_SLOWLY_CHECKED = 3  # games, as plain Python and in each symmetry
_MEMBERS = ("to_play", "moves", "outcome", "legal_mask", "play", "observe", "copy")


class _Broken(Exception):
    pass


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Play random games, and check all that Jigo relies on.

    `Rules` are also run as plain Python, which must agree, and their symmetries are tried.
    It warns if a player's observation never changes.

    Args:
        game: `Rules`, or any other game.
        games: How many to play.
        seed: Fixes their moves.

    Raises:
        ValueError: It names the first fault, and the moves before it.

    Examples:
        >>> check_game(TicTacToe(), games=5)
    """
    rng, moves = random.Random(seed), list[int]()
    check_is_a_game(game)
    is_blind = games > 0
    with _explained(game, moves):
        for number in range(games):
            moves.clear()
            is_blind &= _check_one_game(game, rng, moves, number < _SLOWLY_CHECKED) == 1
    if is_blind:
        fault = f"{type(game).__name__} shows a player the same observation in every position"
        advice = ": write into the array, as in observation[:] = ..." * isinstance(game, Rules)
        warnings.warn(f"{fault}, so no net can learn it{advice}", stacklevel=2)


@contextmanager
def _explained(game: Game, moves: list[int]) -> Iterator[None]:
    try:
        yield
    except (CannotCompile, WrongAnswer):
        raise
    except Exception as error:
        cause = error if isinstance(error, _Broken) else f"it raised {error!r}{own_line(error)}"
        name = type(game).__name__
        shown = moves if len(moves) <= 50 else f"{moves[:50]} and {len(moves) - 50:,} more"
        raise ValueError(f"{name} breaks the contract after the moves {shown}: {cause}") from error


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise _Broken(fault)


def _check_one_game(game: Game, rng: random.Random, moves: list[int], is_thorough: bool) -> int:
    """Returns how many different observations it met."""
    state, observations = game.new_state(), set()
    for member in _MEMBERS:
        _require(hasattr(state, member), f"a state needs {member}")
    _require(state.to_play == 0, f"a new game must have player 0 to move, not {state.to_play!r}")
    _require(state.outcome is None, "the game is over before its first move")
    # As Python, an error has a line number. So that copy goes first.
    plain = as_plain_python(state) if is_thorough and follows_its_rules(state) else None
    expected, start = plain and _snapshot(plain), _snapshot(state)
    mirrors = [(one, state.copy()) for one in _symmetries(game, state)] if is_thorough else []
    while True:
        before = _snapshot(state)
        observations.add(tuple(before["arrays"][1:]))
        _require(
            before["shapes"] == start["shapes"],
            f"a mask or an observation changed its shape or dtype: they began as {start['shapes']}",
        )
        if expected:
            _require_agreement(before, expected)
        for number, (symmetry, mirror) in enumerate(mirrors):
            _require_mirrored(state, number, symmetry, mirror)
        _require(before["moves"] == moves, "moves must list the actions played so far")
        _require(state.to_play in (0, 1), f"to_play must be 0 or 1, not {state.to_play!r}")
        if state.outcome is None:
            _require(legal_actions(state), NO_LEGAL_MOVE)
        else:
            _require(not legal_actions(state), "the game is over, yet it still has legal moves")
        _check_refusals(state, rng, before)
        if state.outcome is not None:
            break
        action, twin = rng.choice(legal_actions(state)), state.copy()
        _require(_snapshot(twin) == before, "a copy differs from its original")
        moves.append(action)
        if plain:
            plain.play(action)
            expected = _snapshot(plain)
        twin.play(action)
        _require(_snapshot(state) == before, "playing on a copy changed the original")
        state.play(action)
        for symmetry, mirror in mirrors:
            mirror.play(symmetry.actions[action])
        _require(
            _snapshot(state) == _snapshot(twin),
            "the last move had two different effects, and a game may have no chance in it",
        )
        _require(len(moves) < MAX_MOVES, f"the game has not ended after {MAX_MOVES:,} moves")
    _require(state.outcome.winner in (0, 1, None), "outcome.winner must be 0, 1 or None")
    _require(isinstance(state.outcome.reason, str), "outcome.reason must be text")
    float(state.outcome.margin or 0)
    _require(_snapshot(game.new_state()) == start, "playing changed what new_state gives")
    _require(_snapshot(replay(game, moves)) == before, "the same moves gave another game")
    return len(observations)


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
        _require(isinstance(symmetry, Symmetry), "symmetries() must list jigo.envs.Symmetry")
        _require(sorted(symmetry.actions) == actions, "a symmetry must list each action once")
        turned = np.asarray(symmetry.observation(cells))
        is_shuffle = turned.shape == shape and (np.sort(turned, None) == cells.ravel()).all()
        _require(is_shuffle, "a symmetry may only move an observation's cells")
    return symmetries


def _require_mirrored(state: State, number: int, symmetry: Symmetry, mirror: State) -> None:
    """`mirror` has had the same moves, turned."""
    agreements = {
        "turn or winner": (state.to_play, state.outcome and state.outcome.winner)
        == (mirror.to_play, mirror.outcome and mirror.outcome.winner),
        "mask": np.array_equal(mirror.legal_mask()[list(symmetry.actions)], state.legal_mask()),
        "observation": all(
            np.array_equal(symmetry.observation(state.observe(player)), mirror.observe(player))
            for player in (0, 1)
        ),
    }
    for part, agrees in agreements.items():
        fault = (
            f"is no symmetry: the same moves, turned, give another {part}"
            if state.moves
            else f"changes the first position's {part}: list only those that leave it as it is"
        )
        _require(agrees, f"symmetries()[{number}] {fault}")


def _check_refusals(state: State, rng: random.Random, before: dict[str, Any]) -> None:
    mask = np.asarray(state.legal_mask())
    _require(
        mask.ndim == 1 and set(mask.tolist()) <= {0, 1}, "a mask must have one flag for each action"
    )
    illegal = np.flatnonzero(mask == 0).tolist()
    for action in [*rng.sample(illegal, min(len(illegal), 3)), -1, len(mask)]:
        twin = state.copy()
        try:
            twin.play(action)
        except IllegalMove:
            _require(_snapshot(twin) == before, "a refused move changed the state")
        except Exception as error:
            raise _Broken(f"play({action}) should raise IllegalMove, not {error!r}") from None
        else:
            raise _Broken(f"play({action}) should raise IllegalMove")


def _snapshot(state: State) -> dict[str, Any]:
    arrays = [state.legal_mask(), state.observe(0), state.observe(1)]
    _require(
        all(isinstance(one, np.ndarray) for one in arrays),
        "masks and observations must be NumPy arrays",
    )
    outcome = state.outcome
    return {
        "shapes": [(array.shape, array.dtype) for array in arrays],
        "arrays": [array.tobytes() for array in arrays],
        "moves": list(state.moves),
        "turn": (state.to_play, outcome and (outcome.winner, outcome.reason, outcome.margin)),
    }
