"""A board as a picture. Pillow is imported only when one is wanted."""

import io
import math
from typing import Any

import numpy as np

from ..board import Board, Cell
from ..compiling.structs import Array

_INK, _PAPER = "#1c1c1c", "#fafafa"
_OVERSAMPLING = 2  # Pillow draws jagged edges; shrinking a larger picture smooths them
_MARGIN = 0.7  # cells, on each side, for the names of the rows and columns
# A hexagon's corners, clockwise from the top, and a square's from the top left, in cells' widths.
_HEXAGON = [
    (math.sin(k * math.pi / 3) / 3**0.5, -math.cos(k * math.pi / 3) / 3**0.5) for k in range(6)
]
_SQUARE = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
# By side of the board: the corners of a cell that lie on it.
_HEXAGON_SIDES = {"top": (5, 0, 1), "right": (0, 1, 2), "bottom": (2, 3, 4), "left": (3, 4, 5)}
_SQUARE_SIDES = {"top": (0, 1), "right": (1, 2), "bottom": (2, 3), "left": (3, 0)}


def draw_board(board: Board, position: Any, pixels: int, last_action: int | None = None) -> Array:
    """Shape (pixels, pixels, 3)."""
    from PIL import Image, ImageDraw

    side, grid = pixels * _OVERSAMPLING, board.read(position)
    image = Image.new("RGB", (side, side), board.colours[0])
    painter = _Painter(ImageDraw.Draw(image), board, side)
    painter.draw_cells()
    painter.draw_names()
    newest = [] if last_action is None else newest_cells(board, grid, last_action)[-1:]
    for row, column in np.argwhere(grid).tolist():
        painter.draw_piece((row, column), grid.item(row, column), (row, column) in newest)
    return np.array(image.reduce(_OVERSAMPLING))


def newest_cells(board: Board, grid: Array, action: int) -> list[Cell]:
    """Those that the move touched. In a column, that of the piece on top."""
    touched = list(board.touched(action))
    return [cell for cell in touched if grid[cell]][:1] if board.actions == "columns" else touched


def as_png(picture: Array) -> bytes:
    from PIL import Image

    content = io.BytesIO()
    Image.fromarray(picture).save(content, "png")
    return content.getvalue()


class _Painter:
    """It measures in cells' widths, and centres the board on a square of `side` pixels."""

    def __init__(self, pen: Any, board: Board, side: int) -> None:
        self._pen, self._board, self._side = pen, board, side
        self._slant, self._pitch = (
            (0.5, math.sqrt(0.75)) if board.cells == "hexagons" else (0.0, 1.0)
        )
        rows, columns = board.shape
        self._span = columns - 1 + self._slant * (rows - 1), self._pitch * (rows - 1)
        self._unit = side / (max(self._span) + 1 + 2 * _MARGIN + self._slant)
        self._stroke, self._ink = max(1, round(self._unit / 40)), contrast(board.colours[0])

    def draw_cells(self) -> None:
        board, pen, (rows, columns) = self._board, self._pen, self._board.shape
        corners, sides = (_HEXAGON, _HEXAGON_SIDES) if self._slant else (_SQUARE, _SQUARE_SIDES)
        cells = [(row, column) for row in range(rows) for column in range(columns)]
        for row, column in cells:
            if board.cells == "points":
                ends = (max(row - 1, 0), column), (row, column), (row, max(column - 1, 0))
                pen.line([self._at(end) for end in ends], self._ink, self._stroke)
            else:
                outline = [self._at((row, column), *one) for one in (*corners, corners[0])]
                pen.line(outline, self._ink, self._stroke)
        for cell in star_points(board):
            pen.ellipse(self._box(cell, 0.09), self._ink)
        lines = {"top": (0, 0), "bottom": (0, rows - 1), "left": (1, 0), "right": (1, columns - 1)}
        for colour, edges in zip(board.colours[1:], board.edges, strict=True):
            for edge in edges:
                axis, line = lines[edge]
                path = [corners[corner] for corner in sides[edge]]
                for cell in (cell for cell in cells if cell[axis] == line):
                    points = [self._at(cell, *one) for one in path]
                    pen.line(points, colour, 5 * self._stroke, joint="curve")

    def draw_names(self) -> None:
        board, gap = self._board, -0.5 - _MARGIN / 2
        for column in range(board.shape[1]):
            self._write(self._at((0, column), self._slant * gap, gap), board.column_name(column))
        for row in range(board.shape[0] * (board.actions != "columns")):
            self._write(self._at((row, 0), gap - self._slant / 4), board.row_name(row))

    def draw_piece(self, cell: Cell, value: int, is_newest: bool) -> None:
        board, (player, symbol) = self._board, self._board.piece(value)
        colour = self._ink if player is None else board.colours[1 + player]
        if player is None or not board.discs:
            self._write(self._at(cell), symbol, colour, 0.85 / len(symbol) ** 0.5)
            return
        radius = 0.47 if board.cells == "points" else 0.4
        self._pen.ellipse(self._box(cell, radius), colour, _INK, self._stroke)
        if symbol != next(iter(board.pieces[player].values())):  # a king among men, say
            self._write(self._at(cell), symbol, contrast(colour), 0.4)
        if is_newest:
            self._pen.ellipse(self._box(cell, 0.25), None, contrast(colour), 2 * self._stroke)

    def _at(self, cell: Cell, right: float = 0, down: float = 0) -> tuple[float, float]:
        x = cell[1] + self._slant * cell[0] + right - self._span[0] / 2
        y = self._pitch * cell[0] + down - self._span[1] / 2
        return self._side / 2 + x * self._unit, self._side / 2 + y * self._unit

    def _box(self, cell: Cell, radius: float) -> list[tuple[float, float]]:
        return [self._at(cell, -radius, -radius), self._at(cell, radius, radius)]

    def _write(
        self, at: tuple[float, float], text: str, colour: str = "", size: float = 0.35
    ) -> None:
        font_size = max(1.0, size * self._unit)
        self._pen.text(at, text, colour or self._ink, anchor="mm", font_size=font_size)


def contrast(colour: str) -> str:
    from PIL import ImageColor

    brightness: Any = ImageColor.getcolor(colour, "L")
    return _INK if brightness > 110 else _PAPER


def star_points(board: Board) -> list[Cell]:
    if board.cells != "points" or (size := board.shape[0]) != board.shape[1]:
        return []
    inset, middle = (3 if size > 11 else 2), size // 2
    lines = [inset, size - 1 - inset] if size >= 8 else []
    if size % 2 and size > 13:
        lines.append(middle)
    centre = [(middle, middle)] if size % 2 and size >= 5 else []
    return [(row, column) for row in lines for column in lines] + centre
