"""Many games of one kind, held in arrays. Nothing here checks its input."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from ..checks import whole_number
from ..compiling.structs import Array
from ..game import Game, State, replay

MAX_GAMES = 2**24
MAX_THREADS = 256


class Games(ABC):
    """Every array has a row for each game. `chosen` flags the games that a call is about."""

    def __init__(self, game: Game, count: int, threads: int) -> None:
        self.game, self.count = game, whole_number("the number of games", count, 1, MAX_GAMES)
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.count)
        self._parts = list(pairwise(np.linspace(0, count, threads + 1).astype(int).tolist()))
        self._pool: ThreadPoolExecutor | None = None
        example = game.new_state()
        self._planes, self.actions = example.observe(0), len(example.legal_mask())
        self.to_play = np.zeros(count, np.int8)
        self.everyone, self.nobody = np.ones(count, np.bool_), np.zeros(count, np.bool_)

    @abstractmethod
    def restart(self, chosen: Array) -> None: ...

    @abstractmethod
    def flag_illegal(self, actions: Array, chosen: Array, illegal: Array) -> int:
        """Returns how many there are. An action that is out of range is illegal."""

    @abstractmethod
    def play(self, actions: Array, chosen: Array, rewards: Array, done: Array) -> None:
        """Where a game ends, set `done` and the mover's reward. Elsewhere leave both alone."""

    @abstractmethod
    def observe(
        self, players: Array, chosen: Array, ended: Array, observations: Array, masks: Array
    ) -> None:
        """The masks are those of the side to move, and all zero in the games that have `ended`."""

    @abstractmethod
    def step(
        self, actions: Array, rewards: Array, done: Array, observations: Array, masks: Array
    ) -> None:
        """Play, restart and observe every game in one pass, while it is in the cache."""

    @abstractmethod
    def draw_actions(self, chosen: Array, rng: Array, actions: Array) -> None:
        """Uniformly among the legal ones."""

    @abstractmethod
    def moves_of(self, index: int) -> list[int]: ...

    def state(self, index: int) -> State:
        return replay(self.game, self.moves_of(index))

    def new_observations(self) -> tuple[Array, Array]:
        """Room for observations and masks."""
        observations = np.empty((self.count, *self._planes.shape), self._planes.dtype)
        return observations, np.empty((self.count, self.actions), np.bool_)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}

    def share_out(self, kernel: Callable[..., Any], *arrays: Array) -> list[Any]:
        """Call the kernel on a part of the rows for each thread. Returns its answers."""
        if len(self._parts) == 1:
            return [kernel(*arrays)]
        self._pool = self._pool or ThreadPoolExecutor(len(self._parts) - 1)
        own, *others = ([array[first:stop] for array in arrays] for first, stop in self._parts)
        calls = [self._pool.submit(kernel, *part) for part in others]
        return [kernel(*own), *(call.result() for call in calls)]


def as_actions(actions: Any, count: int) -> Array:
    """Lists, and arrays or CPU tensors of any integer type, as what the kernels take."""
    array = np.asarray(actions)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        found = f"{array.dtype} of shape {array.shape}"
        raise ValueError(f"actions must be integers of shape ({count},), not {found}")
    return np.array(array, np.int64, order="C", copy=None if array.flags.writeable else True)
