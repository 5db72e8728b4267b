"""Boards and moves, as the terminal shows them and as people type them.

Tic-tac-toe's squares are numbered from 1 here, as on a keypad.
"""

import re

from ...agents import Analysis
from ...envs import State
from ...envs.declared import parse_action, shapes_of
from ...envs.game import legal_actions
from ...envs.tictactoe import TicTacToeState
from ..console.text import printable
from ..viewing.looks import shown_name, side_names, text_of


def side_of(state: State, player: int) -> str:
    """Its name, with the symbol that the board's text has for it."""
    board = getattr(shapes_of(state), "board", None)
    name = side_names(board)[player]
    name = f"the {name.lower()}" if name.endswith("player") else name
    symbol = next(iter(board.pieces[player].values()), name) if board else name
    return printable(name if symbol == name else f"{name} ({symbol})")


def example_move(state: State) -> str:
    if isinstance(state, TicTacToeState):
        return "5 or b2"
    legal = legal_actions(state) or [0]
    return name_of(state, legal[(len(legal) - 1) // 2])


def picture(state: State) -> str:
    if not isinstance(state, TicTacToeState):
        return "\n".join(map(printable, text_of(state).splitlines()))
    marks = [mark.replace(".", str(at)) for at, mark in enumerate(str(state).split(), 1)]
    return "\n---+---+---\n".join(f" {' | '.join(marks[at : at + 3])}" for at in (0, 3, 6))


def name_of(state: State, action: int) -> str:
    """Of a move that is yet to be played."""
    kind = "square " if isinstance(state, TicTacToeState) else "action "
    return printable(shown_name(state, action).removeprefix(kind))


def action_of(state: State, typed: str) -> int:
    if not isinstance(state, TicTacToeState):
        return parse_action(state, typed)
    text = re.sub(r"[\s,-]", "", typed)
    if not re.fullmatch(r"[1-9]|[a-c][1-3]", text.lower()):
        raise ValueError("a square is 1 to 9, or a1 (bottom left) to c3")
    return int(text) - 1 if len(text) == 1 else parse_action(state, text)


def thought_of(state: State, analysis: Analysis, shown: int) -> str:
    """From an analysis of every move: the value and the top shares, in brackets, or nothing."""
    visits = sum(top.visits for top in analysis.top_moves)  # with those of a reused tree
    moves, value = analysis.top_moves[:shown], f"value {analysis.value:+z.2f}; " * bool(visits)
    shares = [top.visits / visits if visits else top.prior for top in moves]
    parts = (
        f"{name_of(state, top.action)} {at:.0%}" for top, at in zip(moves, shares, strict=True)
    )
    return f" ({value}{', '.join(parts)})" if moves else ""
