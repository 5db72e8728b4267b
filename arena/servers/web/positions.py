"""What the page needs to know about a position. The rules stay on the server."""

from typing import Any

from ....agents.basic.ranking import rank_moves
from ....agents.go.counting import count, toggled
from ....envs.game import legal_actions
from ....envs.go import GoState
from ....envs.go.state import Move, from_last_setup, steps_of, territory
from ....envs.support.checks import whole_number
from ....envs.tictactoe import TicTacToeState
from ..messages import Message, read_position


def describe_position(message: Message, all_alive: bool) -> Message:
    _, state = read_position(message)
    assert isinstance(state, GoState | TicTacToeState)
    answer: dict[str, Any] = {
        "board": state.board.ravel().tolist(),
        "toPlay": state.to_play,
        "legal": legal_actions(state),
        "outcome": state.outcome and vars(state.outcome),
    }
    if isinstance(state, TicTacToeState):
        return answer | {
            "movers": [number % 2 for number in range(len(state.moves))],
            "ranking": [{"move": move, "value": value} for move, value in rank_moves(state)],
        }
    start, moves = from_last_setup(state)
    captures = []
    for player, enemy in ((0, -1), (1, 1)):
        placed = sum(move.player != player and move.action < start.size for move in moves)
        captures.append(int((start == enemy).sum() + placed - (state.board == enemy).sum()))
    return answer | {
        "movers": [step.player for step in steps_of(state) if isinstance(step, Move)],
        "captures": captures,
        "territory": territory(state).ravel().tolist(),
        "allAlive": all_alive,
    }


def count_position(message: Message, all_alive: bool) -> Message:
    """The count without any `dead` stones that are given, once the chain at `toggle` changes."""
    state, dead = go_position(message), message.get("dead")
    if dead is not None and not isinstance(dead, list):
        raise ValueError("dead must be a list of actions")
    found = count(state, dead, all_alive)
    if message.get("toggle") is not None:
        action = whole_number("toggle", message["toggle"], 0)
        found = count(state, toggled(state, found.dead, action), all_alive)
    return vars(found)


def go_position(message: Message) -> GoState:
    _, state = read_position(message)
    if not isinstance(state, GoState):
        raise ValueError("that is only for Go")
    return state
