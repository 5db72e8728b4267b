"""A check that a game keeps the promises that agents, environments and the arena rely on."""

import hashlib
import math
import pickle
import random
import re
import sys
import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from .binding import WrongAnswer
from .checking.declarations import BoardWatch, Broken, checked_symmetries, require, require_mirrored
from .checking.hooks import HookWatch
from .checking.speed import describe_speed
from .compiling.cache import AFRESH, cache_folder, mark_as_used, source_hash, store
from .compiling.checked import NO_CHANCE
from .compiling.libraries import is_jigos_own
from .compiling.methods import CannotCompile
from .declared import shapes_of
from .game import Game, IllegalMove, State, check_is_a_game, legal_actions, replay
from .hooks import MAX_MOVES, NO_LEGAL_MOVE
from .rules import Rules
from .shapes import Shapes
from .state import RulesState, as_plain_python, follows_its_rules, runs_compiled
from .support.blame import own_line

# Games are also played as plain Python and in each symmetry until both counts are reached.
_THOROUGH_GAMES, _THOROUGH_MOVES = 3, 400
_STARTS = 20
_TRIES = 3  # in every other game, so many moves are taken back for ending it
_MEMBERS = ("to_play", "moves", "outcome", "legal_mask", "play", "observe", "copy")

_ADMITTED: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # by id
_PASSED: set[object] = set()  # what equal games have in common


class _Watches:
    """What is gathered over all the games of a check."""

    def __init__(self, start: State, is_strict: bool) -> None:
        shapes, self.is_strict = shapes_of(start), is_strict
        require(isinstance(shapes, Shapes | None), f"shapes() must give a Shapes, not {shapes!r}")
        found = len(start.legal_mask()), np.shape(start.observe(0))
        declared = (shapes.actions, shapes.observation) if shapes else found
        require(declared == found, f"its actions and observation are {found}, not {declared}")
        self.board = BoardWatch(shapes.board) if shapes and shapes.board else None
        if is_strict and self.board and isinstance(start, RulesState):
            start.picture(64)  # only drawing reads the colours
        self._range = shapes.observation_range if shapes and is_strict else None
        self._hooks = HookWatch(start, is_strict)

    def look_at(self, state: State) -> None:
        self._hooks.check(state)
        seen = state.observe(state.to_play)
        if self._range and not self._range[0] <= seen.min() <= seen.max() <= self._range[1]:
            warnings.warn(f"an observation leaves observation_range={self._range}", stacklevel=5)
            self._range = None


def check_game(game: Game, games: int = 20, seed: int = 0) -> None:
    """Play random games, and check all that Jigo relies on.

    `Rules` are also run as plain Python, which must agree, and their symmetries, board and hooks
    are tried. It warns if a player's observation never changes, or leaves its declared range. A
    line on stderr gives the game's speed.

    Args:
        game: `Rules`, or any other game.
        games: How many to play.
        seed: Fixes their moves.

    Raises:
        ValueError: It names the first fault, and the moves before it.

    Examples:
        >>> check_game(TicTacToe(), games=5)
    """
    check_is_a_game(game)
    _check_games(game, games, seed, is_strict=True)
    if games > 0 and (fault := _blindness(game)):
        warnings.warn(fault, stacklevel=2)
    with _explained(game, []):
        speed = describe_speed(game.new_state())
    print(f"{type(game).__name__} has passed. {speed}", file=sys.stderr)


def admit(game: Game) -> None:
    """Check a game where it enters Jigo, unless it is Jigo's own or an equal one has passed.

    That compiled rules have passed is kept beside their machine code, for later processes.
    """
    check_is_a_game(game)
    if is_jigos_own(game):
        return
    with _explained(game, []):
        subject = game._prepared if isinstance(game, Rules) else game  # an edit replaces that
        if _ADMITTED.get(id(subject)) is subject:
            return
        mark = _mark(game)
    key = mark or _contents(game)
    if mark and mark.is_file():
        mark_as_used(mark)
    elif key not in _PASSED:
        _check_games(game, _THOROUGH_GAMES, 0, _THOROUGH_MOVES)
        if mark and AFRESH not in mark.name:
            store(mark)
    if key:
        _PASSED.add(key)
    with suppress(TypeError):  # it takes no weak reference
        _ADMITTED[id(subject)] = subject


def admit_for_training(game: Game) -> None:
    """`admit`, and refuse a game that no net can learn. A search can still play such a one."""
    admit(game)
    if fault := _blindness(game):
        raise ValueError(fault)


def _mark(game: Game) -> Path | None:
    """The file which says that compiled rules have passed, named by all that the check reads."""
    state = game.new_state()
    if type(state) is not RulesState or type(game).new_state is not Rules.new_state:
        return None
    if not runs_compiled(state):
        return None
    prepared = state._prepared
    cells = np.arange(math.prod(prepared.shapes.observation)).reshape(prepared.shapes.observation)
    turns = [
        (list(one.actions), np.asarray(one.observation(cells)).tobytes())
        for one in checked_symmetries(game, state)
    ]
    board, actions = prepared.shapes.board, range(prepared.shapes.actions)
    looks = board and (board.to_text(state.position), [*map(board.touched, actions)])
    facts = source_hash(__file__), prepared.shapes, prepared.start.tobytes(), turns, looks
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
    return cache_folder() / f"{type(prepared.rules).__name__}-{digest}.passed"


def _contents(game: Game) -> tuple[type, bytes] | None:
    try:
        fields = game.__getstate__() if isinstance(game, Rules) else getattr(game, "__dict__", game)
        return type(game), hashlib.sha256(pickle.dumps(fields)).digest()
    except Exception:  # what cannot be told equals nothing
        return None


def _blindness(game: Game) -> str | None:
    rng, seen = random.Random(0), set()
    for _ in range(20):
        state = game.new_state()
        while len(state.moves) < MAX_MOVES:
            seen.add((state.observe(0).tobytes(), state.observe(1).tobytes()))
            if len(seen) > 1:
                return None
            if state.outcome is not None:
                break
            state.play(rng.choice(legal_actions(state)))
    fault = f"{type(game).__name__} shows a player the same observation in every position"
    advice = ": write into the array, as in observation[:] = ..." * isinstance(game, Rules)
    return f"{fault}, so no net can learn it{advice}"


def _check_games(
    game: Game, games: int, seed: int, fewest_moves: int = 0, is_strict: bool = False
) -> None:
    """Only a strict check tries actions that are out of range, which Jigo never passes on."""
    rng, moves, number, played = random.Random(seed), list[int](), 0, 0
    with _explained(game, moves):
        if isinstance(game, Rules):
            starts = {hash(game._prepared.set_up(game)[0].tobytes()) for _ in range(_STARTS)}
            require(len(starts) == 1, f"`start` set up two different positions: {NO_CHANCE}")
        for member in _MEMBERS:
            require(hasattr(game.new_state(), member), f"a state needs {member}")
        watches = _Watches(game.new_state(), is_strict)
        while number < games or played < fewest_moves:
            moves.clear()
            is_thorough = number < _THOROUGH_GAMES or played < _THOROUGH_MOVES
            _check_one_game(game, rng, moves, is_thorough, watches, _TRIES * (number % 2))
            number, played = number + 1, played + len(moves)


@contextmanager
def _explained(game: Game, moves: list[int]) -> Iterator[None]:
    try:
        yield
    except (CannotCompile, WrongAnswer):
        raise
    except Exception as error:
        told = str(error) if type(error) is ValueError else f"it raised {error!r}"
        cause = error if isinstance(error, Broken) else f"{told}{own_line(error)}"
        name = type(game).__name__
        shown = moves if len(moves) <= 50 else f"{moves[:50]} and {len(moves) - 50:,} more"
        raise ValueError(f"{name} breaks the contract after the moves {shown}: {cause}") from error


def _check_one_game(
    game: Game,
    rng: random.Random,
    moves: list[int],
    is_thorough: bool,
    watches: _Watches,
    tries: int,
) -> None:
    state = game.new_state()
    require(state.to_play == 0, f"a new game must have player 0 to move, not {state.to_play!r}")
    require(state.outcome is None, "the game is over before its first move")
    # As Python, an error has a line number. So that copy goes first.
    plain = expected = None
    if is_thorough and follows_its_rules(state):
        with _unless_only_for_kernels():
            plain = as_plain_python(state)
            expected = plain and _snapshot(plain)
    start = _snapshot(state)
    mirrors = (
        [(one, state.copy()) for one in checked_symmetries(game, state)] if is_thorough else []
    )
    while True:
        before = _snapshot(state)
        require(
            before["shapes"] == start["shapes"],
            f"a mask or an observation changed its shape or dtype: they began as {start['shapes']}",
        )
        if expected:
            _require_agreement(before, expected)
        for number, (symmetry, mirror) in enumerate(mirrors):
            require_mirrored(state, number, symmetry, mirror)
        require(before["moves"] == moves, "moves must list the actions played so far")
        require(state.to_play in (0, 1), f"to_play must be 0 or 1, not {state.to_play!r}")
        if state.outcome is None:
            require(legal_actions(state), NO_LEGAL_MOVE)
        else:
            require(not legal_actions(state), "the game is over, yet it still has legal moves")
        watches.look_at(state)
        _check_refusals(state, rng, before, watches.is_strict)
        if state.outcome is not None:
            break
        action = _choose(state, rng, tries if len(moves) < _THOROUGH_MOVES else 0)
        twin = state.copy()
        require(_snapshot(twin) == before, f"a copy differs from its original, or {NO_CHANCE}")
        moves.append(action)
        if plain and expected:
            expected = None
            with _unless_only_for_kernels():
                plain.play(action)
                expected = _snapshot(plain)
        twin.play(action)
        require(_snapshot(state) == before, "playing on a copy changed the original")
        if watches.board and follows_its_rules(state) and follows_its_rules(twin):
            watches.board.check(state, twin)
        state.play(action)
        for symmetry, mirror in mirrors:
            mirror.play(symmetry.actions[action])
        require(
            _snapshot(state) == _snapshot(twin),
            f"the last move had two different effects: {NO_CHANCE}",
        )
        require(len(moves) < MAX_MOVES, f"the game has not ended after {MAX_MOVES:,} moves")
    require(state.outcome.winner in (0, 1, None), "outcome.winner must be 0, 1 or None")
    require(isinstance(state.outcome.reason, str), "outcome.reason must be text")
    float(state.outcome.margin or 0)
    require(_snapshot(game.new_state()) == start, "playing changed what new_state gives")
    require(_snapshot(replay(game, moves)) == before, "the same moves gave another game")


def _choose(state: State, rng: random.Random, tries: int) -> int:
    """Drawing a game out reaches such faults as a count of moves that overflows."""
    legal = legal_actions(state)
    for _ in range(tries):
        action, after = rng.choice(legal), state.copy()
        with suppress(Exception):  # it will be raised again, where it is explained
            after.play(action)
        if after.outcome is None:
            return action
    return rng.choice(legal)


@contextmanager
def _unless_only_for_kernels() -> Iterator[None]:
    """Python cannot follow rules that wrap 64 bits, or that hand a position to compiled code."""
    try:
        yield
    except OverflowError as error:
        if re.search(r"int(8|16|32)", str(error)):
            advice = "give the field a wider type"
            raise Broken(f"{error}{own_line(error)}: {advice}") from error
    except (numba.NumbaError, TypeError, NotImplementedError):
        pass


def _require_agreement(compiled: dict[str, Any], plain: dict[str, Any]) -> None:
    parts = {"arrays": "mask or observations", "turn": "turn or outcome"}
    cause = "a kernel's integers have 64 bits, and a uint64 or a stored one wraps around"
    cause += ". Or a helper has Numba's cache=True, which misses edits to other files: drop it"
    for key, part in parts.items():
        require(compiled[key] == plain[key], f"as plain Python it has another {part}: {cause}")


def _check_refusals(
    state: State, rng: random.Random, before: dict[str, Any], is_strict: bool
) -> None:
    mask = np.asarray(state.legal_mask())
    require(
        mask.ndim == 1 and set(mask.tolist()) <= {0, 1}, "a mask must have one flag for each action"
    )
    illegal = np.flatnonzero(mask == 0).tolist()
    for action in [*rng.sample(illegal, min(len(illegal), 3)), *[-1, len(mask)] * is_strict]:
        twin = state.copy()
        try:
            twin.play(action)
        except IllegalMove:
            require(_snapshot(twin) == before, f"a refused move changed the state, or {NO_CHANCE}")
        except Exception as error:
            raise Broken(f"play({action}) should raise IllegalMove, not {error!r}") from None
        else:
            raise Broken(f"play({action}) should raise IllegalMove")


def _snapshot(state: State) -> dict[str, Any]:
    arrays = [state.legal_mask(), state.observe(0), state.observe(1)]
    require(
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
