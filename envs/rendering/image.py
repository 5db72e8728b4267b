"""Boards as RGB arrays."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..game import State
from ..go import GoState
from ..go.notation import COLUMNS
from ..tictactoe import TicTacToeState

_OVERSAMPLING = 2  # Pillow draws jagged edges; shrinking a larger picture smooths them
_INK, _PAPER, _WOOD, _CROSS, _NOUGHT = "#1c1c1c", "#fafafa", "#dfb771", "#c8402f", "#2a66b0"


def draw(state: State, pixels: int) -> NDArray[np.uint8]:
    """Shape (pixels, pixels, 3), with action 0 at the top left."""
    side = pixels * _OVERSAMPLING
    image = Image.new("RGB", (side, side))
    if isinstance(state, GoState):
        _draw_go(ImageDraw.Draw(image), state, side)
    elif isinstance(state, TicTacToeState):
        _draw_tictactoe(ImageDraw.Draw(image), state, side)
    else:
        raise ValueError(f"there is no picture of a {type(state).__name__}; use render_mode='ansi'")
    return np.array(image.reduce(_OVERSAMPLING))


def as_png(state: GoState | TicTacToeState) -> bytes:
    """For a notebook."""
    content = io.BytesIO()
    Image.fromarray(draw(state, 120 + 22 * len(state.board))).save(content, "png")
    return content.getvalue()


def _draw_tictactoe(pen: ImageDraw.ImageDraw, state: TicTacToeState, side: int) -> None:
    cell, stroke = side / 3, max(1, side // 40)
    pen.rectangle((0, 0, side, side), _PAPER)
    for line in (cell, 2 * cell):
        pen.line((line, cell / 10, line, side - cell / 10), _INK, max(1, stroke // 2))
        pen.line((cell / 10, line, side - cell / 10, line), _INK, max(1, stroke // 2))
    for (row, column), mark in np.ndenumerate(state.board):
        box = left, top, right, bottom = _box((column + 0.5) * cell, (row + 0.5) * cell, 0.3 * cell)
        if mark == 1:
            pen.line(box, _CROSS, stroke)
            pen.line((left, bottom, right, top), _CROSS, stroke)
        elif mark == -1:
            pen.ellipse(box, outline=_NOUGHT, width=stroke)


def _draw_go(pen: ImageDraw.ImageDraw, state: GoState, side: int) -> None:
    size = state.game.board_size
    cell = side / (size + 1.4)
    lines = [(index + 1.2) * cell for index in range(size)]
    stroke = max(1, round(cell / 40))
    font = ImageFont.load_default(max(1.0, 0.35 * cell))
    pen.rectangle((0, 0, side, side), _WOOD)
    for index, line in enumerate(lines):
        pen.line((line, lines[0], line, lines[-1]), _INK, stroke)
        pen.line((lines[0], line, lines[-1], line), _INK, stroke)
        pen.text((line, 0.4 * cell), COLUMNS[index], _INK, font, anchor="mm")
        pen.text((0.4 * cell, line), str(size - index), _INK, font, anchor="mm")
    for row, column in _star_points(size):
        pen.ellipse(_box(lines[column], lines[row], 0.09 * cell), _INK)
    last_move = state.moves[-1:]
    for (row, column), stone in np.ndenumerate(state.board):
        if stone:
            x, y = lines[column], lines[row]
            face, contrast = (_INK, _PAPER) if stone == 1 else (_PAPER, _INK)
            pen.ellipse(_box(x, y, 0.47 * cell), face, _INK, stroke)
            if last_move == [row * size + column]:
                pen.ellipse(_box(x, y, 0.25 * cell), outline=contrast, width=2 * stroke)


def _star_points(size: int) -> list[tuple[int, int]]:
    inset, middle = (3 if size > 11 else 2), size // 2
    lines = [inset, size - 1 - inset] if size >= 8 else []
    if size % 2 and size > 13:
        lines.append(middle)
    centre = [(middle, middle)] if size % 2 and size >= 5 else []
    return [(row, column) for row in lines for column in lines] + centre


def _box(x: float, y: float, radius: float) -> tuple[float, float, float, float]:
    return x - radius, y - radius, x + radius, y + radius
