"""What the page needs to know about a position. The rules stay on the server."""

from typing import Any

from ....agents import judge_life
from ....agents.basic.ranking import rank_moves
from ....agents.go.counting import toggled
from ....envs.game import legal_actions
from ....envs.go import GoState
from ....envs.go.rule_sets import TROMP_TAYLOR, RuleSet
from ....envs.go.state import Move, captures_of, steps_of, territory
from ....envs.support.checks import whole_number
from ....envs.tictactoe import TicTacToeState
from ..messages import Message, read_position, read_rules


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
    return answer | {
        "movers": [step.player for step in steps_of(state) if isinstance(step, Move)],
        "captures": captures_of(state),
        "territory": territory(state).ravel().tolist(),
        "allAlive": rules_for(message, all_alive).all_alive,
    }


def count_position(message: Message, all_alive: bool) -> Message:
    """The count without any `dead` stones that are given, once the chain at `toggle` changes."""
    state, dead = go_position(message), message.get("dead")
    if dead is not None and not isinstance(dead, list):
        raise ValueError("dead must be a list of actions")
    rules = rules_for(message, all_alive)
    life = judge_life(state, None if rules.all_alive else dead, rules=rules)
    if message.get("toggle") is not None and not rules.all_alive:
        action = whole_number("toggle", message["toggle"], 0)
        life = judge_life(state, toggled(state, life.dead, action), rules=rules)
    return {
        "dead": life.dead,
        "area": life.area.ravel().tolist(),
        "black": life.points[0],
        "white": life.points[1],
        "compensation": life.compensation,
        "score": life.score,
        "isTerritory": rules.counts_territory,
    }


def rules_for(message: Message, all_alive: bool) -> RuleSet:
    return TROMP_TAYLOR if all_alive else read_rules(message)


def go_position(message: Message) -> GoState:
    _, state = read_position(message)
    if not isinstance(state, GoState):
        raise ValueError("that is only for Go")
    return state
