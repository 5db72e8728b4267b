"""Whether a game's hooks agree with its rules, wherever they must."""

import functools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..compiling.libraries import is_jigos_own
from ..compiling.methods import game_kernel
from ..compiling.rng import new_rng
from ..compiling.structs import Array, duplicate
from ..declared import action_name, find_hook, planes_of, state_hooks
from ..game import State, legal_actions, reward
from ..hooks import MAX_MOVES, NO_KEY
from ..state import RulesState, bound_rules, continued, follows_its_rules, kernel_arrays
from .declarations import require

_ACTIONS_TRIED = 100  # in a position
_PLAYOUTS = 4  # from a position
_POSITIONS_SEARCHED = 100  # to learn how a game can end
_DRAWS_A_MOVE, _MOST_DRAWS, _EVERY = 40, 4000, 50  # evenness is tested in one position of so many
_DOUBT = 1e-9  # the chance that an even draw is refused
_RESULTS = "1, 0 or -1 for the first player"


class HookWatch:
    """Unless it is strict, it trusts those hooks that a subclass has from a game of Jigo's."""

    def __init__(self, start: State, is_strict: bool) -> None:
        self._rng, self._random, self._seen = new_rng(0), random.Random(0), 0
        self._by_key: dict[int, tuple[list[int], list[Any]]] = {}
        marked = start._prepared.hooks if follows_its_rules(start) else state_hooks(type(start))
        self._checks = [
            getattr(self, f"_check_{name}")
            for name, hook in marked.items()
            if hasattr(self, f"_check_{name}") and (is_strict or not _is_ours(hook, start))
        ]

    def check(self, state: Any) -> None:
        if state.outcome is None:
            for check in self._checks:
                check(state)
            self._seen += 1

    def _check_is_legal(self, state: RulesState) -> None:
        mask = state.legal_mask()
        actions = self._random.sample(range(len(mask)), min(len(mask), _ACTIONS_TRIED))
        with _Asking(state, "is_legal") as ask:
            for action in actions:
                says = bool(ask(action, ask.history, ask.mask))
                require(says == mask[action], f"is_legal({action}) is {says}, and the mask is not")

    def _check_random_action(self, state: RulesState) -> None:
        from scipy.special import chdtri

        legal = legal_actions(state)
        count = _DRAWS_A_MOVE * len(legal)
        is_counted = self._seen % _EVERY == 0 and len(legal) > 1 and count <= _MOST_DRAWS
        with _Asking(state, "random_action") as ask:
            draws = [
                ask(self._rng, ask.history, ask.mask) for _ in range(count if is_counted else 4)
            ]
        require(set(draws) <= set(legal), f"random_action drew {set(draws) - set(legal)}: illegal")
        if is_counted:
            spread = (
                (np.bincount(draws, minlength=legal[-1] + 1)[legal] - _DRAWS_A_MOVE) ** 2
            ).sum()
            is_even = spread / _DRAWS_A_MOVE < chdtri(len(legal) - 1, _DOUBT)
            require(is_even, "random_action must give each legal action the same chance")

    def _check_order_moves(self, state: RulesState) -> None:
        with _Asking(state, "order_moves") as ask:
            moves, head_starts = np.zeros(len(ask.mask), np.int32), np.zeros(len(ask.mask), "f")
            count = ask(moves, self._rng, head_starts, ask.history, ask.mask)
        listed, legal = moves[: count or 0].tolist(), legal_actions(state)
        fault = f"must list the legal actions {legal} and return their count, and gave {listed}"
        require(count == len(legal) and sorted(listed) == legal, f"order_moves {fault}")
        require(np.isfinite(head_starts).all(), "order_moves must give finite head starts")

    def _check_play_out(self, state: State) -> None:
        possible = _endings(state, iter(range(_POSITIONS_SEARCHED)))
        for number in range(_PLAYOUTS):
            result, reached = self._play_out(state, with_credits=number % 2 == 1)
            require(result in (1, 0, -1), f"play_out must return {_RESULTS}, not {result!r}")
            allowed = possible if reached.outcome is None else {reward(reached.outcome, 0)}
            fault = f"must return {_RESULTS}: it gave {result:g}, where the rules give {allowed}"
            require(allowed is None or result in allowed, f"play_out {fault}")

    def _play_out(self, state: State, with_credits: bool) -> tuple[float, State]:
        """Its result, and the state in which it left the game."""
        if not isinstance(state, RulesState):
            play_out: Any = find_hook(twin := state.copy(), "play_out")
            return play_out(self._random), twin
        ask = _Asking(state, "play_out_with_credits" if with_credits else "play_out")
        credits = np.zeros(len(ask.mask), np.float32) if with_credits else None
        result = ask(self._rng, credits, ask.history, ask.mask)
        require(credits is None or (abs(credits) <= 1).all(), "credits must lie from -1 to 1")
        return result, ask.state

    def _check_prior(self, state: RulesState) -> None:
        with _Asking(state, "prior") as ask:
            for action in legal_actions(state)[:_ACTIONS_TRIED]:
                prior = ask(action, duplicate(ask.positions)[0])
                require(-1 <= prior <= 1, f"prior({action}) must lie from -1 to 1, not {prior!r}")

    def _check_known_result(self, state: RulesState) -> None:
        with _Asking(state, "known_result") as ask:
            result = ask()
        if result == result:
            require(result in (1, 0, -1), f"known_result must be NaN, or {_RESULTS}")
            exact = _value(state, iter(range(_POSITIONS_SEARCHED)))
            fault = f"must be {_RESULTS}: it is {result:g}, where best play gives {exact}"
            require(exact in (None, result), f"known_result {fault}")

    def _check_solver_moves(self, state: RulesState) -> None:
        with _Asking(state, "solver_moves") as ask:
            ask.call(scores := np.zeros(len(ask.mask), np.float32), ask.history)
        kept, legal = np.flatnonzero(scores > 0).tolist(), legal_actions(state)
        require(set(kept) <= set(legal), f"solver_moves scored {set(kept) - set(legal)}: illegal")
        if kept != legal:
            budget, side = iter(range(_POSITIONS_SEARCHED)), 1 - 2 * state.to_play
            found = zip(legal, (_value(one, budget) for one in _children(state)), strict=True)
            values = {action: side * value for action, value in found if value is not None}
            best_kept = max((values.get(action, 1) for action in kept), default=-1)
            better = [action for action, value in values.items() if value > best_kept]
            require(not better, f"solver_moves left out the best moves, {better}")

    def _check_estimate_margin(self, state: RulesState) -> None:
        with _Asking(state, "estimate_margin") as ask:
            require(math.isfinite(ask()), "estimate_margin must return a finite number")

    def _check_key(self, state: RulesState) -> None:
        with _Asking(state, "key") as ask:
            key = ask()
        require(isinstance(key, int) and -(2**63) <= key < 2**64, "key must have 64 bits at most")
        facts: list[Any] = [state.to_play]
        if not state._prepared.has_history:  # no key holds a history, on which those may depend
            seen = planes_of(state) if find_hook(state, "write_planes") else state.observe(facts[0])
            facts += [state.legal_mask().tobytes(), seen.tobytes()]
        elif board := state._prepared.shapes.board:
            facts.append(board.read(state.position).tobytes())
        moves, known = self._by_key.setdefault(key, (state.moves, facts))
        require(key == NO_KEY or known == facts, f"key is that of another position, after {moves}")

    def _check_write_planes(self, state: RulesState) -> None:
        require(np.isfinite(planes_of(state)).all(), "write_planes must write finite numbers")

    def _check_barred_action(self, state: RulesState) -> None:
        with _Asking(state, "barred_action") as ask:
            is_sound = all(ask(at_root) in range(-1, len(ask.mask)) for at_root in (False, True))
        require(is_sound, "barred_action must return an action, or -1")

    def _check_play_legal(self, state: State) -> None:
        play_legal: Any = find_hook(twin := state.copy(), "play_legal")
        play_legal(action := self._random.choice(legal_actions(state)))
        (played := state.copy()).play(action)
        require(_looks(twin) == _looks(played), f"play_legal({action}) must do what play does")

    def _check_action_name(self, state: State) -> None:
        action_name(state, self._random.choice(legal_actions(state)))  # it is not to raise


class _Asking:
    """Calls one hook on a copy of the position. As a context, it sees that the copy is unharmed."""

    def __init__(self, state: RulesState, name: str) -> None:
        self._origin, self._name = state, name
        self.positions, self.history = kernel_arrays(state, MAX_MOVES)
        self.mask = np.zeros(state._prepared.shapes.actions, np.bool_)

    def call(self, *arguments: Any) -> Any:
        return _caller(self._name)(bound_rules(self._origin), self.positions, arguments)

    def __call__(self, *arguments: Any) -> Any:
        answer = self.call(*arguments)
        require(answer is not None, f"{self._name} must return its answer")
        return answer

    @property
    def state(self) -> RulesState:
        return continued(self._origin, [], self.positions, self.history)

    def __enter__(self) -> "_Asking":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        is_unharmed = kind or _looks(self.state) == _looks(self._origin)
        require(is_unharmed, f"{self._name} must leave the position as it was")


@functools.cache
def _caller(name: str) -> Callable[..., Any]:
    """A kernel that calls the hook of that name. Numba has no `getattr` for methods."""

    def call(rules: Any, positions: Array, arguments: tuple[Any, ...]) -> Any:
        return rules.hook(positions[0], *arguments)

    call.__code__ = call.__code__.replace(co_names=(name,))
    call.__qualname__ = f"call_{name}"  # by which the cache knows it
    return game_kernel(call)


def _is_ours(hook: Any, state: Any) -> bool:
    kinds = type(getattr(state, "game", state)).__mro__
    return any(hook in vars(kind).values() and is_jigos_own(kind) for kind in kinds)


def _looks(state: State) -> list[Any]:
    return [state.to_play, state.outcome, state.legal_mask().tobytes(), state.observe(0).tobytes()]


def _children(state: State) -> Iterator[State]:
    for action in legal_actions(state):
        (child := state.copy()).play(action)
        yield child


def _endings(state: State, budget: Iterator[int]) -> set[float] | None:
    """Every result that play can reach, or None if the `budget` of positions runs out."""
    if state.outcome is not None:
        return {reward(state.outcome, 0)}
    found: set[float] = set()
    for child in _children(state):
        if next(budget, None) is None or (more := _endings(child, budget)) is None:
            return None
        found |= more
    return found


def _value(state: State, budget: Iterator[int]) -> float | None:
    """The result of best play, or None if the `budget` of positions runs out."""
    if state.outcome is not None:
        return reward(state.outcome, 0)
    if next(budget, None) is None:
        return None
    win, values = 1.0 - 2 * state.to_play, []
    for child in sorted(_children(state), key=lambda one: one.outcome is None):
        if (value := _value(child, budget)) in (None, win):
            return value
        values.append(value or 0.0)
    return win * max(win * value for value in values)
