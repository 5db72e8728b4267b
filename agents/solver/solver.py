"""`Solver`: the search with its memory, which serves any number of positions of one game."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...envs import State
from ...envs.compiling.rng import new_rng
from ...envs.compiling.structs import Array
from ...envs.declared import action_name, find_hook
from ...envs.hooks import MAX_MOVES
from ...envs.plain_game import cells, search_rules
from ...envs.state import follows_its_rules, kernel_arrays, runs_compiled
from . import alpha_beta as ab
from .table import Table

DEFAULT_MEMORY = 1024  # MB
_FIRST_PLIES = 64
_WORK_A_CALL, _PYTHONS_SHARE = 20_000, 0.01
_MOST_TURNOVERS = 1000  # of a full table, after which a search mostly repeats itself


class Solver:
    """With a `depth` it has no table, and estimates."""

    def __init__(self, example: State, memory: float = DEFAULT_MEMORY, depth: int = 0) -> None:
        self._example, self._memory, self._rng = example.copy(), memory, new_rng(0)
        self._rules = search_rules(example, self._rng)
        self._work_a_call = round(_WORK_A_CALL * (1 if runs_compiled(example) else _PYTHONS_SHARE))
        self._pause_at, self._progress = self._work_a_call // 10, ab.Progress.zeros()
        self._progress["depth"] = depth
        if not depth:
            self._progress["identity"], self._progress["order"] = (
                _identity(example),
                _order(example),
            )
        self._stack = self._new_stack(depth + 2 if depth else _FIRST_PLIES)
        room = 0.8 * memory * 2**20 * (has_table(example) and not depth)
        self._table = Table(self._stack.identities.shape[1], room)

    @property
    def work(self) -> int:
        """The moves that it has made in all its searches."""
        return int(self._progress["work"][0])

    def serves(self, state: State) -> bool:
        """Whether the table holds for its game. A Python object may not say which that is."""
        return follows_its_rules(state) and state._prepared is getattr(
            self._example, "_prepared", 0
        )

    def compile(self) -> None:
        ab.search(self._rules, self._stack, self._table.tags, self._table.identities, 0)

    def reaches(self, state: State, action: int, result: int, watch: Callable[[int], None]) -> bool:
        """Whether the mover is sure of that `result`, or a better one, after the legal `action`."""
        side = 1 - 2 * state.to_play
        window = sorted((side * result, side * (result - 1)))
        return side * self.search(state, [action], watch, *window)[1] >= result

    def search(
        self,
        state: State,
        actions: Sequence[int],
        watch: Callable[[int], None] = lambda work: None,
        alpha: float = -math.inf,
        beta: float = math.inf,
    ) -> tuple[int, float]:
        """The first of the best `actions`, and its value for the first player.

        `watch` is told of the work so far every few milliseconds, and may raise.
        """
        table, progress = self._table, self._progress
        stack = self._set_root(state, actions, alpha, beta)
        most_stored = progress["stored"][0] + _MOST_TURNOVERS * table.most_entries
        while True:
            if self.work >= self._pause_at:
                self._pause_at = self.work + self._work_a_call
                table.make_room(progress["stored"][0] + self._work_a_call)
                watch(self.work)
            answer = ab.search(self._rules, stack, table.tags, table.identities, self._pause_at)
            if answer == ab.FINISHED:
                return int(stack.frames["chosen"][0]), float(stack.frames["best"][0])
            if answer == ab.TOO_DEEP:
                self._deepen(state)
                stack = self._set_root(state, actions, alpha, beta)
            if progress["stored"][0] > most_stored:
                raise MemoryError(f"{self._memory:g} MB is too little memory to solve it")

    def _set_root(
        self, state: State, actions: Sequence[int], alpha: float, beta: float
    ) -> ab.Stack:
        stack, player = self._stack, state.to_play
        if follows_its_rules(state):
            root, history = kernel_arrays(state, len(stack.frames))
            stack.positions[:1].view(f"V{root.itemsize}")[:] = root.view(f"V{root.itemsize}")
            stack = stack._replace(history=history)
        else:
            stack.positions[0].state = state
        stack.moves[0, : len(actions)] = actions
        worst = math.inf if player else -math.inf
        stack.frames[0] = alpha, beta, worst, player, len(actions), 0, actions[0], -1, 0
        self._progress["ply"], self._progress["moves_before"] = 0, len(state.moves)
        return stack

    def _deepen(self, state: State) -> None:
        stack = self._stack
        if (plies := len(stack.frames)) >= MAX_MOVES:
            line, names = state.copy(), []
            for moves, tried in zip(stack.moves[:8], stack.frames["tried"], strict=False):
                names.append(action_name(line, action := int(moves[tried - 1])))
                line.play(action)
            cause = f"a line of play goes on for {MAX_MOVES:,} moves, so it may never end"
            raise ValueError(f"cannot solve it: {cause}. It begins {', '.join(names)}")
        if 4 * sum(array.nbytes for array in stack[:5]) > self._memory * 2**20:
            raise MemoryError(f"{self._memory:g} MB is too little memory for {4 * plies:,} moves")
        self._stack = self._new_stack(min(4 * plies, MAX_MOVES))

    def _new_stack(self, plies: int) -> ab.Stack:
        example, by_key = self._example, self._progress["identity"][0] == ab.BY_KEY
        seen, actions = np.asarray(example.observe(0)), len(example.legal_mask())
        words = _rows_of_words(plies if by_key else 1, 8 * ab.KEY_WORDS + seen.nbytes)
        observations = _view(words, seen.dtype, seen.shape, ab.KEY_WORDS)
        if follows_its_rules(example):
            stored = _rows_of_words(plies, example._position.itemsize)
            positions = _view(stored, example._position.dtype)
        else:
            stored, positions = _rows_of_words(plies, 0), cells([None] * plies)
        return ab.Stack(
            positions,
            observations,
            words if by_key else stored,
            ab.Frame.zeros(plies),
            np.zeros((plies, actions + 1), np.int32),
            np.zeros(actions, np.bool_),
            np.zeros(actions, np.float32),
            np.zeros((2, actions), np.float32),
            np.zeros(0, np.int64),
            self._rng,
            self._progress,
        )


class KeptSolver:
    """An agent's solver, whose table serves one game after another. A pickle leaves it out."""

    def __init__(self, memory: float = DEFAULT_MEMORY, depth: int = 0) -> None:
        self._options = memory, depth
        self._solver: Solver | None = None

    def __reduce__(self) -> tuple[type, tuple[float, int]]:
        return KeptSolver, self._options

    def for_state(self, state: State) -> Solver:
        if self._solver is None or not self._solver.serves(state):
            self._solver = Solver(state, *self._options)
            self._solver.compile()
        return self._solver


def identity_of(state: State) -> tuple[object, ...]:
    """Positions of one game with the same identity go on alike."""
    if not follows_its_rules(state):
        return tuple(state.moves)
    return tuple(one.tobytes() for one in kernel_arrays(state, 0))


def has_table(state: State) -> bool:
    """A history is part of a position, and no two lines have the same. An object may hide one."""
    return follows_its_rules(state) and not state._prepared.has_history


def _identity(state: State) -> int:
    if not has_table(state):
        return ab.NO_TABLE
    return ab.BY_KEY if find_hook(state, "key") else ab.BY_BYTES


def _order(state: State) -> int:
    if find_hook(state, "solver_moves"):
        return ab.BY_SOLVER_MOVES
    return ab.BY_ORDER_MOVES if find_hook(state, "order_moves") else ab.BY_LOOKING


def _rows_of_words(rows: int, size: int) -> Array:
    return np.zeros((rows, -(-size // 8)), np.int64)


def _view(words: Array, dtype: Any, shape: tuple[int, ...] = (), offset: int = 0) -> Array:
    """The items that lie in the rows of `words`."""
    strides = words.strides[0], *np.empty(shape, dtype).strides
    return np.ndarray((len(words), *shape), dtype, words, 8 * offset, strides)
