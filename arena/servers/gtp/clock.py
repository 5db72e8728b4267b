"""The players' clocks under GTP's time settings, and how much of one a move may take."""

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


class Clocks:
    """Both players' clocks. The settings last until they are changed, and readings for a game."""

    def __init__(self) -> None:
        self._settings: tuple[float, float, int] | None = None
        self._running: dict[int, GameClock] = {}

    def configure(self, main: float, period: float, period_stones: int) -> None:
        self._settings = main, period, period_stones
        self.restart()

    def restart(self) -> None:
        self._running = {}
        if self._settings is not None:
            main, period, period_stones = self._settings
            if period_stones or (main and not period):  # anything else means that there is no limit
                self._running = {player: GameClock(*self._settings) for player in (0, 1)}

    def report(self, player: int, seconds: float, stones: int) -> None:
        """What the controller says is left. Without settings, zero is its word for no limit."""
        if self._settings is None:
            self._running.pop(player, None)
            if seconds:
                self._running[player] = GameClock(seconds, 0, 0)
        if clock := self._running.get(player):
            # In Japanese byo-yomi the count is of periods, not of stones.
            clock.set(seconds, min(stones, clock.period_stones or stones))

    def allowance(self, player: int, empty_points: int) -> float | None:
        clock = self._running.get(player)
        return None if clock is None else clock.allowance(empty_points)

    def charge(self, player: int, seconds: float) -> None:
        if clock := self._running.get(player):
            clock.charge(seconds)
