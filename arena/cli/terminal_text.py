"""Boards, moves and hints, as the terminal shows them and as people type them."""

import re
from typing import Any

from ...agents import Life, make_agent
from ...agents.basic.ranking import rank_moves
from ...envs import State
from ...envs.declared import action_name, parse_action, shapes_of
from ...envs.game import legal_actions
from ...envs.go import GoState
from ...envs.go.notation import COLUMNS
from ...envs.go.rule_sets import RuleSet
from ...envs.tictactoe import TicTacToeState
from ..console.text import printable


def introduction(state: State, person: int) -> tuple[str, str]:
    """What the person plays as, and a move to show how they are typed."""
    if isinstance(state, GoState):
        return ("Black (X)", "White (O)")[person], "e5 or pass"
    shapes, side = shapes_of(state), ("the first player", "the second player")[person]
    if shapes and shapes.board:
        side = next(iter(shapes.board.pieces[person].values()), side)
    example = name_of(state, legal_actions(state)[0])
    return side, "5 or b2" if isinstance(state, TicTacToeState) else example


def picture(state: State) -> str:
    if not isinstance(state, TicTacToeState):
        return str(state)
    marks = [mark.replace(".", str(at)) for at, mark in enumerate(str(state).split(), 1)]
    return "\n---+---+---\n".join(f" {' | '.join(marks[at : at + 3])}" for at in (0, 3, 6))


def counted_picture(state: GoState, count: Life, rules: RuleSet) -> str:
    size, stones = state.game.board_size, state.board.ravel().tolist()
    what = "Territory and prisoners" if rules.counts_territory else "Area"
    black, white = count.points
    marks = [
        ".xo"[stone] if at in count.dead else ".XO"[stone] if stone else ".+-"[count.area.item(at)]
        for at, stone in enumerate(stones)
    ]
    rows = [f"{size - row:2} {' '.join(marks[row * size :][:size])}" for row in range(size)]
    handicap = f" + {count.compensation} for the handicap" if count.compensation else ""
    return "\n".join(
        [
            f"   {' '.join(COLUMNS[:size])}",
            *rows,
            "",
            "x and o are dead stones, + is Black's and - is White's.",
            f"{what}: Black {black}, White {white} + {state.game.komi:g} komi{handicap}.",
        ]
    )


def name_of(state: State, action: int) -> str:
    """Of a move that is yet to be played. Tic-tac-toe's squares are numbered from 1 here."""
    if isinstance(state, TicTacToeState):
        return str(action + 1)
    return printable(action_name(state, action).removeprefix("action "))


def action_of(state: State, typed: str) -> int:
    if not isinstance(state, TicTacToeState):
        return parse_action(state, typed)
    text = re.sub(r"[\s,-]", "", typed)
    if not re.fullmatch(r"[1-9]|[a-c][1-3]", text.lower()):
        raise ValueError("a square is 1 to 9, or a1 (bottom left) to c3")
    return int(text) - 1 if len(text) == 1 else parse_action(state, text)


def hints(state: State) -> list[str]:
    if isinstance(state, TicTacToeState):
        found = [
            (move, f"{'wins' if value > 0 else 'loses' if value else 'draws'} with best play")
            for move, value in rank_moves(state)[:3]
        ]
    else:
        adviser: Any = make_agent("mcts-value:sims=1000" if isinstance(state, GoState) else "mcts")
        top_moves = adviser.analyse(state).top_moves
        found = [(top.action, f"scores {100 * top.win_rate:.0f}%") for top in top_moves]
    return [f"  {name_of(state, move):5} {verdict}" for move, verdict in found]
