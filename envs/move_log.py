"""The moves of many games, since each began."""

import numpy as np

from .compiling.structs import Array

_FIRST_ROOM = 64  # rows


class MoveLog:
    """A row for each call that plays, as writing along one is far quicker than down the games.

    An entry is 1 + the action, or 0 for a game that sat the call out. `clock` counts the rows.
    """

    def __init__(self, games: int, actions: int) -> None:
        self._rows = np.zeros((_FIRST_ROOM, games), np.min_scalar_type(actions))
        self.clock = self._oldest = 0

    @property
    def room(self) -> int:
        """No game has made more moves than this."""
        return len(self._rows)

    def next_row(self, began: Array) -> Array:
        """It counts once `clock` is advanced. Rows from before every game `began` may go."""
        if self.clock - self._oldest == self.room:
            kept = self.since(oldest := max(int(began.min()), 0))
            room = self.room * 3 // 2 if len(kept) > 0.75 * self.room else self.room
            self._rows, self._oldest = np.pad(kept, ((0, room - len(kept)), (0, 0))), oldest
        row: Array = self._rows[self.clock - self._oldest]
        return row

    def since(self, clock: int) -> Array:
        """The rows from then on, as far as they are kept."""
        return self._rows[max(clock - self._oldest, 0) : self.clock - self._oldest]
