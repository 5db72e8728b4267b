"""`Rules`: a game as a few methods of plain Python, from which all else is derived."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from .binding import REQUIRED
from .compiling.structs import Array
from .rendering.picture import draw_board
from .shapes import Shapes
from .state import Prepared, RulesState
from .support import pickling  # noqa: F401
from .symmetry import Symmetry


class Rules(ABC):
    """Subclass it as a frozen dataclass, and write the seven abstract methods.

    A `position` is a record with the fields that `shapes` lists. `to_play`, `write_mask`, `play`,
    `is_over`, `margin` and `write_observation` are compiled, with whatever they call. So are
    [the hooks](../hooks.md). The others are plain Python.

    Attributes:
        compiled: Set it to False in the class to run every method as Python, for debugging.
        checks_bounds: Set it to False in the class to compile without any of the checks. A wrong
            index then corrupts memory. A subclass does not inherit that.

    Raises:
        ValueError: At first use, if Numba cannot compile a method. It names the file and the line.
        IndexError: Where a method indexes an array out of its bounds.

    Examples:
        >>> from dataclasses import dataclass
        >>> @dataclass(frozen=True)
        ... class HigherDigit(Rules):
        ...     def shapes(self):
        ...         return Shapes(10, (2,), [("digits", "i1", (2,)), ("count", "i1")])
        ...     def to_play(self, position):
        ...         return position.count % 2
        ...     def write_mask(self, position, mask):
        ...         mask[:] = True
        ...     def play(self, position, action):
        ...         position.digits[position.count] = action
        ...         position.count += 1
        ...     def is_over(self, position):
        ...         return position.count == 2
        ...     def margin(self, position):
        ...         return position.digits[0] - position.digits[1]
        ...     def write_observation(self, position, player, observation):
        ...         observation[0], observation[1] = position.digits[0], player
        >>> state = HigherDigit().new_state()
        >>> state.play(7)
        >>> state.play(9)
        >>> state.outcome
        Outcome(winner=1, reason='game over', margin=-2.0)
    """

    compiled: ClassVar[bool] = True
    checks_bounds: ClassVar[bool] = True

    @abstractmethod
    def shapes(self) -> Shapes:
        """The number of actions, and the layouts of an observation and of a position."""

    @abstractmethod
    def to_play(self, position: Any) -> int:
        """0 or 1. Player 0 moves first, and a player may move twice running."""

    @abstractmethod
    def write_mask(self, position: Any, mask: Array) -> None:
        """Flag each legal action in `mask`, which is all False. The game is not over."""

    @abstractmethod
    def play(self, position: Any, action: int) -> None:
        """Change the position by `action`, which is legal."""

    @abstractmethod
    def is_over(self, position: Any) -> bool:
        """Every game must end."""

    @abstractmethod
    def margin(self, position: Any) -> float:
        """The first player's lead at the end. Its sign names the winner, and 0 is a draw."""

    @abstractmethod
    def write_observation(self, position: Any, player: int, observation: Array) -> None:
        """Write what `player`'s net is to see into `observation`, which is all zero."""

    def start(self, position: Any) -> None:  # noqa: B027
        """Set up the first position, which is all zero."""

    def symmetries(self) -> Sequence[Symmetry]:
        """The ways to turn a position into an equal one, apart from leaving it alone."""
        return ()

    def describe_ending(self, position: Any) -> str:
        """The outcome's `reason`."""
        return "game over"

    def describe_refusal(self, position: Any, action: int) -> str:
        """Why `action` is illegal."""
        return "the rules do not allow it"

    def action_name(self, action: int) -> str:
        """What people call `action`. By default, its name on the board, or else its number."""
        board = self._prepared.shapes.board
        return board.action_name(action) if board else f"action {action}"

    def to_text(self, position: Any) -> str:
        """What `print(state)` shows. By default, the board, or else the fields."""
        shapes = self._prepared.shapes
        if shapes.board:
            return shapes.board.to_text(position)
        return "\n".join(f"{name}:\n{np.asarray(position[name])}" for name in shapes.position.names)

    def to_picture(self, position: Any, pixels: int) -> Array | None:
        """RGB bytes of shape (`pixels`, `pixels`, 3). By default, the board, or else None."""
        board = self._prepared.shapes.board
        return draw_board(board, position, pixels) if board else None

    def new_state(self) -> RulesState:
        """A [State][jigo.envs.State] that also has its `game`, and a copy of its `position`."""
        return RulesState(self)

    def _picture(self, position: Any, pixels: int, moves: list[int]) -> Array | None:
        """A state's, in which the board can mark the last move."""
        board = self._prepared.shapes.board
        if board and moves and type(self).to_picture is Rules.to_picture:
            return draw_board(board, position, pixels, moves[-1])
        return self.to_picture(position, pixels)

    @functools.cached_property
    def _prepared(self) -> Prepared:
        for name, member in vars(Rules).items():
            is_hidden = callable(member) and not callable(getattr(self, name))
            if is_hidden and name not in REQUIRED:  # those are taken from the class
                clash = (
                    f"{type(self).__name__}.{name} is a value, and hides the method Rules.{name}"
                )
                raise ValueError(f"{clash}: give the field another name")
        return Prepared(self)

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_prepared", None)  # the compiled code holds the old value
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_prepared"}
