"""One player's clock under GTP's time settings, and how much of it a move may take."""

from dataclasses import dataclass

_LAG_SECONDS = 0.1  # kept back from each move, for the network and the controller
_FEWEST_MOVES_LEFT = 20


@dataclass
class GameClock:
    """Canadian overtime: after the main time, `period_stones` moves in each `period` seconds."""

    main: float
    period: float
    period_stones: int

    def __post_init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.set(self.main, 0)

    def set(self, seconds: float, stones: int) -> None:
        """`stones` is 0 in the main time."""
        self._seconds, self._stones = seconds, stones
        if seconds <= 0 and stones == 0 and self.period_stones:
            self._seconds, self._stones = self.period, self.period_stones

    def allowance(self, empty_points: int) -> float:
        if self._stones:
            share = self._seconds / self._stones
        else:
            # A game can go on until the board is nearly full, and we make half of those moves.
            share = self._seconds / max(empty_points / 2, _FEWEST_MOVES_LEFT)
            share += self.period / self.period_stones if self.period_stones else 0
        return max(share - min(_LAG_SECONDS, share / 2), 0) * 0.95

    def charge(self, seconds: float) -> None:
        """For controllers that never say how much time is left."""
        if self._stones == 1:
            self.set(0, 0)
        else:
            self.set(max(self._seconds - seconds, 0), max(self._stones - 1, 0))
