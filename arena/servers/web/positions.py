"""What the page needs to know about a position. The rules stay on the server."""

from typing import Any

import numpy as np

from ....envs.checks import one_of
from ....envs.game import legal_actions
from ....envs.go import GoState
from ....envs.go.sgf import parse_records, to_sgf
from ....envs.go.state import from_last_setup, territory
from ....envs.tictactoe import TicTacToeState
from ..messages import MAX_MOVES, Message, read_position


def describe_position(message: Message) -> Message:
    _, state = read_position(message)
    assert isinstance(state, GoState | TicTacToeState)
    answer: dict[str, Any] = {
        "board": state.board.ravel().tolist(),
        "toPlay": state.to_play,
        "legal": legal_actions(state),
        "outcome": state.outcome and vars(state.outcome),
    }
    if isinstance(state, GoState):
        start, moves = from_last_setup(state)
        captures = []
        for player, enemy in ((0, -1), (1, 1)):
            placed = sum(move.player != player and move.action < start.size for move in moves)
            captures.append(int((start == enemy).sum() + placed - (state.board == enemy).sum()))
        answer |= {"captures": captures, "territory": territory(state).ravel().tolist()}
    return answer


def position_as_sgf(message: Message) -> Message:
    _, state = read_position(message)
    one_of("resigned", resigned := message.get("resigned"), (None, 0, 1))
    if not isinstance(state, GoState):
        raise ValueError("only Go can be saved as SGF")
    black, white = (str(message.get(colour, "")) for colour in ("black", "white"))
    result = "" if resigned is None else "B+R" if resigned else "W+R"
    return {"sgf": to_sgf(state, black, white, result)}


def position_from_sgf(content: bytes) -> Message:
    record = next(parse_records(content, "the file"))
    if record.move_count > MAX_MOVES:
        raise ValueError(f"the game is over the limit of {MAX_MOVES:,} moves")
    state = record.state()
    start, moves = from_last_setup(state, turns_too=True)
    black, white = (np.flatnonzero(start == stone).tolist() for stone in (1, -1))
    return {
        "game": "go",
        "size": record.size,
        "komi": record.komi,
        "ko": state.game.ko,
        "setup": {"black": black, "white": white, "toPlay": (state.to_play + len(moves)) % 2},
        "moves": [move.action for move in moves],
    }
