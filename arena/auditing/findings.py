"""What an audit found, as numbers and as text."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from ...envs import Game, State
from ...envs.adapters.vector import RESIGNS
from ...envs.declared import action_name
from ...envs.game import legal_actions, replay
from ..results.frames import as_frame
from ..stats.intervals import wilson_interval

_RESULTS = ("loss", "draw", "win")
_SEATS = ("first", "second")


@dataclass(frozen=True)
class Count:
    positions: int
    solved: int
    mistakes: int

    @property
    def unsolved(self) -> int:
        return self.positions - self.solved

    @property
    def mistake_rate(self) -> float:
        return self.mistakes / self.solved if self.solved else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        low, high = wilson_interval(self.mistakes, self.solved)
        return low / 100, high / 100

    def row(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("positions", "solved", "mistakes")}
        rate = self.mistake_rate if self.solved else None
        return counts | {"mistake_rate": rate, "low": self.interval[0], "high": self.interval[1]}

    @property
    def text(self) -> str:
        if not self.solved:
            return "too hard to solve"
        low, high = self.interval
        return f"{100 * self.mistake_rate:.1f}% ({100 * low:.1f} to {100 * high:.1f})"


@dataclass(frozen=True)
class Stage(Count):
    first: int  # of the numbers of moves played
    last: int

    def row(self) -> dict[str, Any]:
        return {"first": self.first, "last": self.last} | super().row()


@dataclass(frozen=True)
class Mistake:
    moves: list[int]
    played: int  # negative if it resigned, or gave what is no action
    value: int
    best: list[int]


@dataclass(frozen=True, repr=False)
class Audit(Count):
    """An agent beside perfect play. Printing it gives the stages, and some mistakes as boards.

    Attributes:
        name: The agent's.
        positions: How many there were.
        solved: How many of those were judged. The `unsolved` ones were too hard.
        mistakes: The moves that give up a win or a draw, and any that are illegal.
        mistake_rate: Their share of the solved positions, from 0 to 1. NaN if none was solved.
        interval: The 95% interval of that.
        stages: The same figures for the positions after `first` to `last` moves.
        examples: A few mistakes, each with its `moves`, `played`, `value` and `best` moves.
        can_lose: Whether some play makes it lose a game that it need not. None if that is unknown.
        losing_line: The moves of such a game.
        losing_seat: The agent's in it.
        curve: For a training folder or checkpoints: an audit for each `unit`. This is the last.
        unit: Such as "CPU minutes".

    Examples:
        >>> found = audit(TicTacToe(), "minimax", positions=100, progress=False)
        >>> found.mistake_rate, found.can_lose
        (0.0, False)
    """

    name: str
    game: Game
    stages: tuple[Stage, ...]
    examples: tuple[Mistake, ...]
    can_lose: bool | None = None
    losing_line: list[int] | None = None
    losing_seat: int | None = None
    curve: dict[float, "Audit"] = field(default_factory=dict)
    unit: str = ""

    def curve_rows(self) -> list[dict[str, Any]]:
        return [{"step": step} | one.row() for step, one in self.curve.items()]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        own = ("can_lose", "losing_line", "losing_seat", "unit")
        return {"name": self.name, **self.row(), **{name: vars(self)[name] for name in own}} | {
            "stages": [stage.row() for stage in self.stages],
            "examples": [asdict(example) for example in self.examples],
            "curve": self.curve_rows(),
        }

    def to_pandas(self) -> Any:
        """A `DataFrame` of the curve, or else of the stages."""
        return as_frame(self.curve_rows() or [stage.row() for stage in self.stages])

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{self.name} at {self.game}, in {self.positions:,} positions. Mistakes: {self.text}"
        if self.unsolved:
            yield f"That leaves out {self.unsolved:,} positions, which were too hard to solve."
        yield "\n After moves  Positions  Unsolved  Mistakes, with 95% intervals"
        for one in self.stages:
            moves = f"{one.first} to {one.last}"
            yield f"{moves:>12} {one.positions:10,} {one.unsolved:9,}  {one.text}"
        if self.curve:
            yield f"\n{self.unit[0].upper() + self.unit[1:]:>12}  Mistakes"
            yield from (f"{round(step, 2):12,}  {one.text}" for step, one in self.curve.items())
        yield f"\n{self._verdict()}"
        for example in self.examples:
            state, result = replay(self.game, example.moves), _RESULTS[1 + example.value]
            best = ", ".join(action_name(state, action) for action in example.best)
            yield f"\nAfter {self._names(example.moves) or 'no move'}:\n{state}"
            yield f"It {_deed(state, example.played)}. Best play is a {result}, by {best}."

    def _verdict(self) -> str:
        if self.losing_line is None or self.losing_seat is None:
            if self.can_lose is None:
                return "It is not known if a line beats it: the game is too large, or it is random."
            return (
                "No line beats it, from either seat, once it has a position that it need not lose."
            )
        end = "" if replay(self.game, self.losing_line).outcome else ", and then it fails to move"
        line = self._names(self.losing_line) or "the start"
        return f"Moving {_SEATS[self.losing_seat]}, it loses a game that it need not: {line}{end}."

    def _names(self, moves: Iterable[int]) -> str:
        state, names = self.game.new_state(), []
        for action in moves:
            names.append(action_name(state, action).removeprefix("action "))
            state.play(action)
        return ", ".join(names)


def _deed(state: State, action: int) -> str:
    if action in legal_actions(state):
        return f"plays {action_name(state, action)}"
    return "resigns" if action == RESIGNS else "makes an illegal move"
