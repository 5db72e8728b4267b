"""`Batch`: many games, both sides, in one compiled call."""

import threading
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from .compiling.structs import Array
from .contract import admit
from .game import Game, State
from .game_arrays import GameArrays, as_actions
from .support.checks import whole_number


class _Published:
    """An array that each step overwrites. Users get a view, so they cannot reshape the real one."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, batch: Any, _: object = None) -> Array:
        view: Array = batch._views[self._name]
        return view

    def __set__(self, batch: Any, array: Array) -> None:
        old = batch._arrays[self._name]
        is_alike = isinstance(array, np.ndarray) and (array.shape, array.dtype) == (
            old.shape,
            old.dtype,
        )
        if not (is_alike and array.flags.carray):
            wanted = f"a dense, writable {old.dtype} array of shape {old.shape}"
            raise ValueError(f"batch.{self._name} can be replaced only by {wanted}")
        with batch._lock:
            batch._arrays[self._name], batch._views[self._name] = array.view(np.ndarray), array


class Batch:
    """Many games, in which you move for both sides. One that ends starts again in the same step.

    Each of the four arrays stays the same array, which every step overwrites.

    Args:
        game: Any game. One that is not `Rules` runs at Python's speed.
        size: The number of games, n, up to 2**24.
        threads: How many share a step.

    Attributes:
        observations: Shape (n, ...), in the game's own dtype: what the side to move sees.
        masks: Shape (n, actions), bool: its legal actions.
        to_play: Shape (n,), int8.
        done: Shape (n,), bool: the games that the last step ended.

    Examples:
        >>> batch = Batch(Go(9), 256)
        >>> rewards = batch.step(batch.masks.argmax(1))
        >>> batch.observations.shape, batch.state(0).moves
        ((256, 9, 9, 17), [0])
    """

    observations, masks, to_play, done = (_Published() for _ in range(4))

    def __init__(self, game: Game, size: int, threads: int = 1) -> None:
        admit(game)
        self._begin(GameArrays([game], size, threads))

    @classmethod
    def from_states(
        cls, states: Iterable[State], threads: int = 1, game: Game | None = None
    ) -> Self:
        """A game for each of `states`, which are copied. Each restarts as a new game of its rules.

        Their rules may differ only in what leaves the compiled code alone, such as Go's komi.
        `threads` is as above, and `game` is for states that do not name theirs.

        Raises:
            ValueError: If a state is over, or the states are not of one kind and size.
        """
        firsts = [state.copy() for state in states]
        games: list[Any] = [game or getattr(state, "game", None) for state in firsts]
        if not firsts or None in games:
            raise ValueError("a batch needs one state or more, and game= unless they have a `game`")
        if over := [index for index, state in enumerate(firsts) if state.outcome is not None]:
            raise ValueError(f"state {over[0]} is over, so a batch has no move to make in it")
        for one in {id(one): one for one in games}.values():
            admit(one)
        batch = object.__new__(cls)
        is_one_game = all(one is games[0] for one in games)
        batch._begin(GameArrays(games[:1] if is_one_game else games, len(firsts), threads, firsts))
        return batch

    def __len__(self) -> int:
        return self._games.count

    def reset(self) -> None:
        """Start every game again."""
        with self._lock:
            self._games.restart(self._games.everyone)
            self._observe()

    def step(self, actions: Any) -> Array:
        """Play `actions`, integers of shape (n,), or raise `IllegalMove` and change no game.

        Returns:
            A new float32 array of rewards for the players who moved: 1, -1, or 0 for neither.
        """
        games, arrays = self._games, self._arrays
        actions, rewards = as_actions(actions, games.count), np.empty(games.count, np.float32)
        with self._lock:
            games.step(actions, rewards, arrays["done"], arrays["observations"])
            self._publish()
        return rewards

    def state(self, index: int) -> State:
        """A copy of the game at `index`, as an agent takes it."""
        with self._lock:
            return self._games.state(whole_number("a game's index", index, 0, len(self) - 1))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_views": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self._lock = threading.RLock()
        self._views = {name: array.view() for name, array in self._arrays.items()}

    def _begin(self, games: GameArrays) -> None:
        self.game, self._games = games.game, games
        observations, masks = games.new_observations()
        self._arrays: dict[str, Array] = {"observations": observations, "masks": masks}
        self._arrays |= {"to_play": games.to_play.copy(), "done": games.nobody.copy()}
        self.__setstate__({})
        self._observe()

    def _observe(self) -> None:
        games, observations = self._games, self._arrays["observations"]
        games.observe(games.to_play, games.everyone, games.nobody, observations, games.rows.masks)
        self._arrays["done"][:] = False
        self._publish()

    def _publish(self) -> None:
        """Users get copies of what the kernels trust, so that their writes can do no harm."""
        rows = self._games.rows
        self._arrays["to_play"][:], self._arrays["masks"][:] = rows.to_play, rows.masks
