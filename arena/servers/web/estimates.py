"""Who is ahead, for the page's graph and its ownership marks: the Go net's view, without search."""

import itertools

from ....agents import load_net
from ....agents.basic.ranking import rank_moves
from ....agents.go.review import turns_of, without_pass
from ....envs.game import replay, reward
from ....envs.go import GoState
from ....envs.go.state import steps_of
from ....envs.support.checks import whole_number
from ....envs.tictactoe import TicTacToeState
from ..messages import Message, read_position
from .positions import go_position, rules_for

MAX_POSITIONS = 50  # in one answer, so that a long game's graph holds up no move


def win_rates(message: Message, all_alive: bool) -> Message:
    """The first player's, after `start` moves and after each of the next. A draw counts as half."""
    game, state = read_position(message)
    start = whole_number("start", message.get("start", 0), 0, len(state.moves))
    wanted = range(start, min(start + MAX_POSITIONS, len(state.moves) + 1))
    if isinstance(state, GoState):
        values = _net_values(rules_for(message, all_alive).for_search(state), wanted)
    else:
        values = [_exact_value(replay(game, state.moves[:count])) for count in wanted]
    return {"winRates": [round((value + 1) / 2, 3) for value in values]}


def ownership(message: Message, all_alive: bool) -> Message:
    """By action, from 1 for surely Black's to -1 for surely White's."""
    state = go_position(message)
    state = without_pass(rules_for(message, all_alive).for_search(state))
    owners = load_net("go").ownership(state).ravel().tolist()
    return {"ownership": [round(_for_first(owner, state.to_play), 2) for owner in owners]}


def _net_values(last: GoState, wanted: range) -> list[float]:
    """Each is a mean with the position before, as the net's view swings with the side to move."""
    line = itertools.chain((state for state, _ in turns_of(last.game, steps_of(last))), [last])
    states = map(without_pass, itertools.islice(line, max(wanted.start - 1, 0), wanted.stop))
    values = [_for_first(load_net("go").value(state), state.to_play) for state in states]
    values = values if wanted.start else [values[0], *values]
    return [(before + value) / 2 for before, value in itertools.pairwise(values)]


def _exact_value(state: object) -> float:
    assert isinstance(state, TicTacToeState)
    if state.outcome is not None:
        return reward(state.outcome, 0)
    return _for_first(max(-1, min(rank_moves(state)[0].value, 1)), state.to_play)


def _for_first(value: float, to_play: int) -> float:
    return -value if to_play else value
