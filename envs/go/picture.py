"""A Go board as a picture, with action 0 at the top left."""

from typing import Any

import numpy as np

from ..compiling.structs import Array
from ..rendering.image import INK, PAPER, box, painted
from .notation import COLUMNS

_WOOD = "#dfb771"


def draw_board(stones: Array, last_action: int, pixels: int) -> Array:
    from PIL import ImageFont

    size = len(stones)

    def paint(pen: Any, side: int) -> None:
        cell = side / (size + 1.4)
        lines = [(index + 1.2) * cell for index in range(size)]
        stroke, font = max(1, round(cell / 40)), ImageFont.load_default(max(1.0, 0.35 * cell))
        for index, line in enumerate(lines):
            pen.line((line, lines[0], line, lines[-1]), INK, stroke)
            pen.line((lines[0], line, lines[-1], line), INK, stroke)
            pen.text((line, 0.4 * cell), COLUMNS[index], INK, font, anchor="mm")
            pen.text((0.4 * cell, line), str(size - index), INK, font, anchor="mm")
        for row, column in _star_points(size):
            pen.ellipse(box(lines[column], lines[row], 0.09 * cell), INK)
        for row, column in zip(*np.nonzero(stones), strict=True):
            x, y = lines[column], lines[row]
            face, contrast = (INK, PAPER) if stones[row, column] == 1 else (PAPER, INK)
            pen.ellipse(box(x, y, 0.47 * cell), face, INK, stroke)
            if last_action == row * size + column:
                pen.ellipse(box(x, y, 0.25 * cell), outline=contrast, width=2 * stroke)

    return painted(pixels, _WOOD, paint)


def _star_points(size: int) -> list[tuple[int, int]]:
    inset, middle = (3 if size > 11 else 2), size // 2
    lines = [inset, size - 1 - inset] if size >= 8 else []
    if size % 2 and size > 13:
        lines.append(middle)
    centre = [(middle, middle)] if size % 2 and size >= 5 else []
    return [(row, column) for row in lines for column in lines] + centre
