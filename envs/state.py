"""The state of a game that is written as `Rules`: the checked Python edge around its methods."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, Self, TypeGuard, cast

import numba
import numpy as np

from .binding import (
    REQUIRED,
    WrongAnswer,
    bind,
    is_checked,
    marked_hooks,
    takes_history,
)
from .compiling.flags import as_stored
from .compiling.kernels import atomic_kernel
from .compiling.libraries import is_jigos_own
from .compiling.methods import cannot_compile, explaining, is_compiled
from .compiling.plain import PlainStruct
from .compiling.structs import Array, duplicate
from .game import (
    IllegalMove,
    Mask,
    Observation,
    Outcome,
    StoredAsMoves,
    check_player,
    checked_action,
)
from .hooks import Hooks, player_to_move
from .rendering.picture import as_png
from .shapes import Shapes

_ILLEGAL, _OVER = -1, 2  # what `_play` answers, if not the player to move. _OVER is added to that
_FIRST_HISTORY = 64
_NOTEBOOK_PIXELS = 320
_outcome = functools.lru_cache(256)(Outcome)  # it takes as long to make one as to make a move


class Prepared:
    """What is worked out once for each game object."""

    def __init__(self, game: Any) -> None:
        self.shapes: Shapes = game.shapes()
        if not isinstance(self.shapes, Shapes):
            raise ValueError(f"shapes() must return a Shapes, not {self.shapes!r}")
        if self.shapes.position is None:
            raise ValueError('Rules need the fields of a position, such as [("board", "i1", (9,))]')
        self.rules, self.has_history = bind(game), takes_history(game)
        self.hooks = marked_hooks(cast(Any, type(game)))
        if "write_planes" in self.hooks and not self.shapes.planes:
            raise ValueError("the hook write_planes needs their number: give Shapes(planes=...)")
        if "owners" in self.hooks and not self.shapes.sides:
            raise ValueError("the hook owners needs rows and columns: give Shapes(layout=...)")
        self.start, self.history = self.set_up(game)
        self.mask = np.zeros(self.shapes.actions, np.bool_)  # working space, under the GIL
        shapes, is_python = self.shapes, not is_compiled(self.rules)
        layout: Any = self.start.dtype, shapes.observation_dtype, len(shapes.observation)
        try:
            kernels = (
                _as_python() if is_python else _entry_points(cast(Any, type(self.rules)), *layout)
            )
        except numba.NumbaError as error:  # it names no line of the user's
            self._find_wrong_answer(game)
            raise cannot_compile(f"the rules of {type(game).__name__}", str(error)) from error
        self.status, self.play, self.write_mask, self.write_observation, self.margin = kernels
        is_over, to_play = divmod(self.status(self.rules, self.start), _OVER)
        if is_over:
            raise ValueError("the game is over before its first move: does `start` set it up?")
        if to_play:
            raise ValueError("a new game has player 1 to move, and player 0 must move first")

    def set_up(self, game: Any) -> tuple[Array, Array]:
        """The first position, and its history."""
        start = np.zeros(1, as_stored(self.shapes.position))
        history = np.zeros(_FIRST_HISTORY if self.has_history else 0, np.int64)
        _call_with_history(game.start, PlainStruct(start[0]), history=history)
        return start, history

    def _find_wrong_answer(self, game: Any) -> None:
        """Call each method once as Python, which checks what it returns."""
        rules, history = bind(_uncompiled(game)), self.history.copy()
        observation = np.zeros(self.shapes.observation, self.shapes.observation_dtype)
        further = {
            "write_mask": (self.mask, history),
            "play": (0, history),
            "write_observation": (0, observation),
        }
        for name in REQUIRED:
            try:
                getattr(rules, name)(duplicate(self.start)[0], *further.get(name, ()))
            except WrongAnswer as error:
                raise error from None
            except Exception:  # such as a margin that only a finished game has
                continue


class RulesState(StoredAsMoves):
    """A `State`. `position` is a copy of the record that the game's methods work on."""

    __slots__ = ("_history", "_moves", "_position", "_prepared", "game", "outcome", "to_play")

    def __init__(self, game: Any) -> None:
        self.game = game
        self._prepared: Prepared = game._prepared
        self.to_play = 0
        self.outcome: Outcome | None = None
        self._moves: list[int] = []
        self._position = duplicate(self._prepared.start)
        self._history = self._prepared.history.copy()

    @property
    def moves(self) -> list[int]:
        return self._moves.copy()

    @property
    def position(self) -> Any:
        return PlainStruct(duplicate(self._position)[0])

    def legal_mask(self) -> Mask:
        prepared = self._prepared
        mask = np.zeros(prepared.shapes.actions, np.bool_)
        if self.outcome is None:
            prepared.write_mask(prepared.rules, self._position, self._history, mask)
        return mask

    def play(self, action: int) -> None:
        prepared, game = self._prepared, self.game
        action = checked_action(action, prepared.shapes.actions)
        if self.outcome is not None:
            raise IllegalMove("the game is over", game.action_name(action))
        if len(self._moves) + 1 == len(self._history):
            self._history = np.concatenate([self._history, np.zeros_like(self._history)])
        status = prepared.play(prepared.rules, self._position, self._history, prepared.mask, action)
        if status == _ILLEGAL:
            describe, history = game.describe_refusal, self._history
            reason = _call_with_history(describe, self.position, action, history=history)
            raise IllegalMove(reason, game.action_name(action))
        self._moves.append(action)
        self.to_play = status % _OVER
        if status >= _OVER:
            self._end()

    def observe(self, player: int) -> Array:
        check_player(player)
        prepared = self._prepared
        observation = np.zeros(prepared.shapes.observation, prepared.shapes.observation_dtype)
        prepared.write_observation(prepared.rules, self._position, int(player), observation)
        return observation

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.game, twin.to_play, twin.outcome = self.game, self.to_play, self.outcome
        twin._prepared, twin._moves = self._prepared, self._moves.copy()
        twin._position, twin._history = duplicate(self._position), self._history.copy()
        return twin

    def picture(self, pixels: int) -> Array | None:
        return cast(Array | None, self.game._picture(self.position, pixels, self._moves))

    def moves_since(self, earlier: Self) -> list[int] | None:
        """The moves that lead here from `earlier`, if moves alone do."""
        count = len(earlier._moves)
        return self._moves[count:] if self._moves[:count] == earlier._moves else None

    def _end(self) -> None:
        margin = self._prepared.margin(self._prepared.rules, self._position)
        reason = self.game.describe_ending(PlainStruct(self._position[0]))
        self.outcome = _outcome(None if margin == 0 else int(margin < 0), reason, margin)

    def __str__(self) -> str:
        return str(self.game.to_text(self.position))

    def _repr_png_(self) -> bytes | None:
        picture = self.picture(_NOTEBOOK_PIXELS)
        return None if picture is None else as_png(picture)


def follows_its_rules(state: object) -> TypeGuard[RulesState]:
    """False for a subclass that changes what a `State` does, since no kernel would see that."""
    return isinstance(state, RulesState) and _only_adds(cast(type, type(state)))


@functools.lru_cache(64)
def _only_adds(kind: type) -> bool:
    members = "to_play", "moves", "outcome", "legal_mask", "play", "observe"
    return all(getattr(kind, name) is getattr(RulesState, name) for name in members)


def runs_compiled(state: object) -> bool:
    return follows_its_rules(state) and is_compiled(state._prepared.rules)


def masked_observation(state: RulesState, player: int) -> Observation:
    """`observation_dict` in half the time, for a state that `runs_compiled`."""
    prepared, position = state._prepared, state._position
    rules, shapes = prepared.rules, prepared.shapes
    seen = np.zeros(shapes.observation, shapes.observation_dtype)
    mask = np.zeros(shapes.actions, np.int8)
    prepared.write_observation(rules, position, player, seen)
    if player == state.to_play and state.outcome is None:
        prepared.write_mask(rules, position, state._history, mask)
    return {"observation": seen, "action_mask": mask}


def continued(origin: RulesState, moves: list[int], position: Array, history: Array) -> RulesState:
    """The state after further `moves`, given the arrays that a kernel has made of them."""
    state, prepared = origin.copy(), origin._prepared
    state._moves += moves
    state._position, state._history = duplicate(position), history.copy()
    is_over, state.to_play = divmod(prepared.status(prepared.rules, state._position), _OVER)
    if is_over:
        state._end()
    return state


def as_plain_python(state: RulesState) -> RulesState | None:
    """A new state of its game that runs as Python. None if it does already, or cannot."""
    is_for_kernels = is_jigos_own(state.game) and not is_checked(state.game)
    if not is_compiled(state._prepared.rules) or is_for_kernels:
        return None
    return cast(RulesState, _uncompiled(state.game).new_state())


def bound_rules(state: RulesState) -> Hooks:
    return state._prepared.rules


def kernel_arrays(state: RulesState, spare_moves: int) -> tuple[Array, Array]:
    """Copies of the position and its history, for a kernel that plays up to `spare_moves` more."""
    used = len(state._moves) + 1 if len(state._history) else 0
    history = np.empty(used and used + spare_moves, np.int64)
    history[:used] = state._history[:used]
    return duplicate(state._position), history


def _uncompiled(game: Any) -> Any:
    twin = copy.copy(game)
    vars(twin)["compiled"] = False
    return twin


def _call_with_history(method: Callable[..., Any], *arguments: Any, history: Array) -> Any:
    wants_it = method.__code__.co_argcount - inspect.ismethod(method) > len(arguments)
    return method(*arguments, *[history] * wants_it)


@functools.cache
def _entry_points(token: type, position: Any, cell: Any, axes: int) -> list[Any]:
    """The kernels for such arguments, without Numba's look at their types in every call."""
    rules, positions, history = token(), np.zeros(1, position), np.zeros(1, np.int64)
    mask, observation = np.zeros(1, np.bool_), np.zeros((1,) * axes, cell)
    further = [(), (history, mask, 0), (history, mask), (0, observation), ()]
    with explaining():
        return [
            kernel.compile(tuple(map(numba.typeof, (rules, positions, *others))))
            for kernel, others in zip(_KERNELS, further, strict=True)
        ]


def _as_python() -> list[Any]:
    """Python may switch threads at any time, so each move gets working space of its own."""
    status, play, *others = (getattr(kernel, "py_func", kernel) for kernel in _KERNELS)
    return [status, lambda *given: play(*given[:3], given[3].copy(), given[4]), *others]


@atomic_kernel
def _status(rules: Hooks, positions: Array) -> int:
    return int(player_to_move(rules, positions[0]) + _OVER * bool(rules.is_over(positions[0])))


@atomic_kernel
def _play(rules: Hooks, positions: Array, history: Array, mask: Array, action: int) -> int:
    position = positions[0]
    if not rules.is_legal(position, action, history, mask):
        return _ILLEGAL
    rules.play(position, action, history)
    return int(player_to_move(rules, position) + _OVER * bool(rules.is_over(position)))


@atomic_kernel
def _margin(rules: Hooks, positions: Array) -> float:
    margin = float(rules.margin(positions[0]))
    if margin != margin:
        raise ValueError("margin must return a number, not NaN")
    return margin


@atomic_kernel
def _write_mask(rules: Hooks, positions: Array, history: Array, mask: Array) -> None:
    rules.write_mask(positions[0], mask, history)


@atomic_kernel
def _write_observation(rules: Hooks, positions: Array, player: int, observation: Array) -> None:
    rules.write_observation(positions[0], player, observation)


_KERNELS: list[Any] = [_status, _play, _write_mask, _write_observation, _margin]
