"""What the page needs to know about a position of any game. The rules stay on the server."""

import itertools
import time

from ....agents import Budget, load_net, make_agent
from ....agents.nets.loading import default_net
from ....agents.search.searcher import Searcher
from ....agents.solver.solver import Solver, has_table
from ....envs import State
from ....envs.game import reward
from ....envs.state import runs_compiled
from ....envs.support.checks import whole_number
from ...viewing.hints import adviser_for, exact_hints, exact_value
from ...viewing.looks import board_of, frame_of, look_of, moves_of, shown_name
from ..messages import Message, earlier_positions
from . import go
from .menu import Menu

_SECONDS_AN_ANSWER = 0.3  # so that a long game's graph holds up no move
_PLAYOUTS = Budget(simulations=1000, seconds=0.05)


def describe_position(menu: Menu, message: Message) -> Message:
    game, state = menu.read_position(message)
    board = board_of(game)
    line = [(one.to_play, shown_name(one, move)) for one, move in earlier_positions(game, state)]
    return {
        **look_of(game),
        **frame_of(board, state, with_picture=True),
        "toPlay": int(state.to_play),
        "legal": moves_of(board, state),
        "movers": [int(mover) for mover, _ in line],
        "names": [name for _, name in line],
        "outcome": state.outcome and {"winner": _winner(state), "reason": state.outcome.reason},
        "adviser": adviser_for(state),
        **go.describe(state, menu.rules_for(message)),
    }


def hints(menu: Menu, message: Message) -> Message:
    """Empty where the position is too hard to solve at once."""
    found = exact_hints(menu.read_position(message)[1]) or []
    return {"hints": [{"move": move, "value": value} for move, value in found]}


def win_rates(menu: Menu, message: Message) -> Message:
    """The first player's, after `start` moves and after some of the next. A draw counts as half."""
    game, last = menu.read_position(message)
    start = whole_number("start", message.get("start", 0), 0, len(last.moves))
    last = go.as_agents_count(last, menu.rules_for(message))
    line = itertools.chain((state for state, _ in earlier_positions(game, last)), [last])
    solver = Solver(last) if has_table(last) and runs_compiled(last) else None
    found, deadline = list[tuple[float, str]](), 0.0
    for state in itertools.islice(line, max(start - 1, 0), None):
        value, source = _value(go.as_if_unfinished(state), solver)
        found.append((-value if state.to_play else value, source))
        deadline = deadline or time.monotonic() + _SECONDS_AN_ANSWER
        if len(found) > 1 and time.monotonic() > deadline:
            break
    rates = []
    for (before, _), (value, source) in itertools.pairwise([found[0]] * (not start) + found):
        # An estimate swings with the side to move.
        mean = value if source == "best play" else (before + value) / 2
        rates.append({"rate": round((mean + 1) / 2, 3), "source": source})
    return {"rates": rates}


def _value(state: State, solver: Solver | None) -> tuple[float, str]:
    """For the side to move."""
    if state.outcome is not None:
        return reward(state.outcome, state.to_play), "best play"
    if solver and (value := exact_value(solver, state)) is not None:
        return value, "best play"
    if net := default_net(state):
        return load_net(net).value(state), "the net"
    searcher = make_agent("mcts")
    assert isinstance(searcher, Searcher)
    return searcher.analyse(state, _PLAYOUTS).value, "playouts"


def _winner(state: State) -> int | None:
    winner = state.outcome.winner if state.outcome else None
    return None if winner is None else int(winner)
