"""The description of a game's board, and the text and the names that follow from it."""

import functools
import reprlib
import string
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from .compiling.structs import Array
from .support.checks import one_of, true_or_false, whole_number

Cell = tuple[int, int]  # a row from the top, and a column from the left

SIDES = ("top", "bottom", "left", "right")
_GO_LETTERS = string.ascii_uppercase.replace("I", "")


@dataclass(frozen=True)
class Board:
    """How a game looks: give one to `Shapes`. Row 0 is the top.

    Attributes:
        grid: The name of the position's field that holds the pieces, or a function from a
            position to such an array. An empty cell is 0.
        shape: (rows, columns). By default, that of the field or else of the observation.
        cells: "squares", "points" as in Go, or "hexagons" with each row half a cell further right.
        actions: "cells" if they number the cells row by row, or "columns". Any further actions
            touch no cell, as a pass does. Or a function from an action to the (row, column)
            pairs that it touches: none, one, or a from and a to.
        rows_from: Whether row 1 of the names is at the "bottom" or the "top".
        pieces: Each player's symbols, by their values in the grid. Other values show as numbers.
        edges: Each player's sides, such as (("top", "bottom"), ("left", "right")).
        colours: The board's, the first player's and the second's, as CSS writes them.
        discs: False draws the symbols themselves in a picture.

    Raises:
        ValueError: For any other value.

    Examples:
        >>> fields, board = [("board", "i1", (6, 7))], Board("board", actions="columns")
        >>> Shapes(7, (6, 7, 2), fields, board=board).board.shape
        (6, 7)
    """

    grid: str | Callable[[Any], Any]
    _: KW_ONLY
    shape: tuple[int, ...] = ()
    cells: str = "squares"
    actions: str | Callable[[int], Sequence[Cell]] = "cells"
    rows_from: str = "bottom"
    pieces: Sequence[Mapping[int, str]] = ({1: "X"}, {2: "O", -1: "O"})
    edges: Sequence[Sequence[str]] = ((), ())
    colours: Sequence[str] = ("#dfb771", "#1c1c1c", "#fafafa")
    discs: bool = True
    action_count: int = field(default=0, repr=False)  # `Shapes` fills it in

    def __post_init__(self) -> None:
        if not (isinstance(self.grid, str) or callable(self.grid)):
            raise ValueError(f"a board's grid is a field's name or a function, not {self.grid!r}")
        one_of("cells", self.cells, ("squares", "points", "hexagons"))
        if not callable(self.actions):
            one_of("actions, unless it is a function,", self.actions, ("cells", "columns"))
        one_of("rows_from", self.rows_from, ("bottom", "top"))
        true_or_false("discs", self.discs)
        if not _lists(self.shape, (0, 2), object):
            raise ValueError(f"a board's shape is (rows, columns), not {self.shape!r}")
        vars(self)["shape"] = tuple(whole_number("a board's side", one, 1) for one in self.shape)
        if not _lists(self.pieces, (2,), Mapping):
            raise ValueError('pieces has symbols for each player, such as ({1: "X"}, {2: "O"})')
        if not _lists(self.edges, (2,), tuple | list):
            raise ValueError('edges lists sides for each player, such as (["top"], ["bottom"])')
        for side in (*self.edges[0], *self.edges[1]):
            one_of("an edge", side, SIDES)
        if not _lists(self.colours, (3,), str):
            raise ValueError("colours are three: the board's, and each player's")

    def read(self, position: Any) -> Array:
        """The grid, as whole numbers of the board's shape."""
        found = np.asarray(
            position[self.grid] if isinstance(self.grid, str) else self.grid(position)
        )
        if found.shape not in (self.shape, (np.prod(self.shape),)) or found.dtype.kind not in "biu":
            fault = f"{found.dtype} of shape {found.shape}"
            raise ValueError(
                f"the board's grid must be integers of shape {self.shape}, not {fault}"
            )
        return found.astype(np.int64).reshape(self.shape)

    def touched(self, action: int) -> Sequence[Cell]:
        rows, columns = self.shape
        if callable(self.actions):
            return self._listed[action]
        if self.actions == "columns":
            return [(row, action) for row in range(rows) if action < columns]
        return [divmod(action, columns)] if action < rows * columns else []

    @functools.cached_property
    def passes(self) -> Sequence[int]:
        """The actions that touch no cell."""
        if callable(self.actions):
            return [action for action, cells in enumerate(self._listed) if not cells]
        rows, columns = self.shape
        return range(columns if self.actions == "columns" else rows * columns, self.action_count)

    def action_name(self, action: int) -> str:
        """Such as "c3", "c" for a column, "c3d4" or "pass". No two actions share one."""
        if not (cells := self.touched(action)):
            return "pass" if len(self.passes) == 1 else f"action {action}"
        if self.actions == "columns":
            return self.column_name(action)
        name = "".join(self.column_name(column) + self.row_name(row) for row, column in cells)
        is_shared = callable(self.actions) and self._uses[tuple(cells)] > 1
        return f"{name}/{action}" if is_shared else name

    def column_name(self, column: int) -> str:
        letters = _GO_LETTERS if self.cells == "points" else string.ascii_lowercase
        laps, place = divmod(column, len(letters))
        return (self.column_name(laps - 1) if laps else "") + letters[place]

    def row_name(self, row: int) -> str:
        return str(row + 1 if self.rows_from == "top" else self.shape[0] - row)

    def piece(self, value: int) -> tuple[int | None, str]:
        """The owner of what a cell holds, and its symbol."""
        for player, symbols in enumerate(self.pieces):
            if value in symbols:
                return player, str(symbols[value])
        return None, str(value or ".")

    def to_text(self, position: Any) -> str:
        rows = [[self.piece(value)[1] for value in row] for row in self.read(position).tolist()]
        rows.insert(0, [self.column_name(column) for column in range(self.shape[1])])
        names = ["", *map(self.row_name, range(self.shape[0]))]
        width, margin = max(len(one) for row in rows for one in row), max(2, *map(len, names))
        shift = (width + 1) // 2 * (self.cells == "hexagons")
        return "\n".join(
            " ".join([name.rjust(margin + shift * index), *(one.rjust(width) for one in row)])
            for index, (name, row) in enumerate(zip(names, rows, strict=True))
        )

    @functools.cached_property
    def _listed(self) -> list[tuple[Cell, ...]]:
        assert callable(self.actions)
        listed = []
        for action in range(self.action_count):
            cells = np.asarray(answer := self.actions(action))
            is_sound = cells.shape in ((1, 2), (2, 2)) and cells.dtype.kind in "iu"
            if cells.shape != (0,) and not (
                is_sound and ((cells >= 0) & (cells < self.shape)).all()
            ):
                wanted = f"up to two (row, column) pairs on a board of shape {self.shape}"
                raise ValueError(f"action {action} must touch {wanted}, not {reprlib.repr(answer)}")
            listed.append(tuple(map(tuple, cells.tolist())))
        return listed

    @functools.cached_property
    def _uses(self) -> Counter[tuple[Cell, ...]]:
        return Counter(self._listed)


def _lists(items: Any, lengths: tuple[int, ...], kind: Any) -> bool:
    is_listed = isinstance(items, tuple | list) and len(items) in lengths
    return is_listed and all(isinstance(item, kind) for item in items)
