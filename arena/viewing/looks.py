"""A game's board, positions and moves, as the pages' scripts take them. Cells go row by row."""

import base64
import math
from collections.abc import Sequence
from typing import Any

from PIL import ImageColor

from ...envs import Board, Game, Rules, State, TicTacToe
from ...envs.declared import action_name
from ...envs.game import legal_actions
from ...envs.rendering.picture import as_png, contrast, newest_cells, star_points
from ...envs.state import RulesState

Look = dict[str, Any]

_PIXELS = 640
_MOST_LABELLED = 16  # cells
_COLOURS = {
    "Black": (0, 0, 0),
    "White": (255, 255, 255),
    "Red": (210, 40, 40),
    "Blue": (40, 90, 200),
    "Yellow": (240, 210, 50),
    "Green": (40, 150, 70),
    "Orange": (240, 140, 30),
    "Purple": (130, 60, 170),
}


def board_of(game: Game) -> Board | None:
    """It compiles nothing."""
    return game.shapes().board if isinstance(game, Rules) else None


def look_of(game: Game) -> Look:
    board = board_of(game)
    return {"sides": side_names(board), "board": board and _drawing(game, board)}


def side_names(board: Board | None) -> list[str]:
    """By their colours, or by their symbols where those are what is drawn."""
    names = ["", ""]
    if board and board.discs:
        names = [_colour_name(colour) for colour in board.colours[1:]]
    elif board:
        names = [str(next(iter(symbols.values()), "")) for symbols in board.pieces]
    return names if len({*names} - {""}) == 2 else ["First player", "Second player"]


def frame_of(board: Board | None, state: State, with_picture: bool = False) -> Look:
    """Its grid and the cells of the last move. Without a board, its text and any picture."""
    if board is None or not isinstance(state, RulesState):
        draw = getattr(state, "picture", None) if with_picture else None
        picture = draw and draw(_PIXELS)
        png = None if picture is None else base64.b64encode(as_png(picture)).decode()
        return {"text": text_of(state), "picture": png}
    grid, moves = board.read(state.position), state.moves
    last = newest_cells(board, grid, moves[-1]) if moves else []
    return {"grid": grid.ravel().tolist(), "last": _numbers(board, last)}


def moves_of(board: Board | None, state: State) -> list[Look]:
    """Those that are legal."""
    return [
        {
            "action": action,
            "name": shown_name(state, action),
            "cells": _numbers(board, board.touched(action)) if board else [],
        }
        for action in legal_actions(state)
    ]


def shown_name(state: State, action: int) -> str:
    """Of a move that is yet to be played."""
    if isinstance(state, RulesState):
        return _name_in(state.game, action)
    return action_name(state, action)


def _name_in(game: Rules, action: int) -> str:
    """People number tic-tac-toe's squares from 1, as on a keypad."""
    return str(game.action_name(action + isinstance(game, TicTacToe)))


def _drawing(game: Any, board: Board) -> Look:
    rows, columns = board.shape
    pieces = {}
    for value in (value for symbols in board.pieces for value in symbols):
        player, symbol = board.piece(value)
        usual = next(iter(board.pieces[player or 0].values()))  # any other is a king, say
        pieces[str(value)] = {"player": player, "symbol": symbol, "isPlain": symbol == usual}
    is_named_otherwise = type(game).action_name is not Rules.action_name
    has_labels = (
        is_named_otherwise and board.actions == "cells" and rows * columns <= _MOST_LABELLED
    )
    labels = [_name_in(game, cell).split()[-1:] for cell in range(rows * columns * has_labels)]
    return {
        "rows": rows,
        "columns": columns,
        "cells": board.cells,
        "drops": board.actions == "columns",
        "columnNames": [board.column_name(column) for column in range(columns)],
        "rowNames": [board.row_name(row) for row in range(rows)],
        "labels": ["".join(label) for label in labels],
        "stars": _numbers(board, star_points(board)),
        "pieces": pieces,
        "edges": board.edges,
        "colours": board.colours,
        "inks": [contrast(colour) for colour in board.colours],
        "discs": board.discs,
    }


def text_of(state: State) -> str:
    """Without a text of its own, an object would show only its address."""
    is_plain = type(state).__str__ is object.__str__ and type(state).__repr__ is object.__repr__
    return str(state.observe(state.to_play)) if is_plain else str(state)


def _numbers(board: Board, cells: Sequence[tuple[int, int]]) -> list[int]:
    return [row * board.shape[1] + column for row, column in cells]


def _colour_name(colour: str) -> str:
    levels = ImageColor.getrgb(colour)[:3]
    return min(_COLOURS, key=lambda name: math.dist(_COLOURS[name], levels))
