"""A search that reports as it goes, in the format of Leela Zero's `lz-analyze`."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ....agents import Analysis, Budget
from ....agents.search.searcher import Searcher
from ....envs.go import GoState
from ....envs.go.notation import move_name
from .protocol import PLAYERS, SYNTAX_ERROR, read_integer

# Between reports. Each one costs a copy of the tree, and quicker ones would keep less of it.
_FEWEST_SECONDS, _DEFAULT_SECONDS, _MOST_SECONDS = 0.1, 1.0, 3600.0
_DEFAULT_MOVES = 20
_ENOUGH_VISITS = 10**8  # a client reads them as 32-bit numbers


@dataclass(frozen=True)
class Watch:
    """What a client has asked to see, and the function that shows it a line."""

    player: int
    seconds: float
    moves: int
    show: Callable[[str], None]

    def report(self, analysis: Analysis, size: int) -> None:
        if line := info_line(analysis, size):
            self.show(line)


def read_watch(arguments: Sequence[str], player: int, show: Callable[[str], None]) -> Watch:
    """A colour, an interval in hundredths of a second, and tags with a number, in any order."""
    numbers: dict[str, int] = {}
    words = iter(word.lower() for word in arguments)
    for word in words:
        if word in PLAYERS:
            player = PLAYERS[word]
        elif word in ("interval", "minmoves", "maxmoves"):
            numbers[word] = read_integer(next(words, ""))
        elif word in ("avoid", "allow"):
            raise ValueError(f"{word} is not supported")
        elif word[0].isdigit():
            numbers["interval"] = read_integer(word)
        else:
            raise ValueError(SYNTAX_ERROR)
    seconds = numbers.get("interval", 0) / 100 or _DEFAULT_SECONDS
    moves = numbers.get("maxmoves", max(numbers.get("minmoves", 0), _DEFAULT_MOVES))
    return Watch(player, min(max(seconds, _FEWEST_SECONDS), _MOST_SECONDS), moves, show)


def info_line(analysis: Analysis, size: int) -> str:
    entries = []
    for order, move in enumerate(move for move in analysis.top_moves if move.visits):
        # Two standard errors of a coin's toss: no outcome between 0 and 1 varies more.
        bound = move.win_rate - (0 if move.proven else 1 / math.sqrt(move.visits))
        rates = (move.win_rate, move.prior, bound)
        winrate, prior, lcb = (round(10_000 * min(max(rate, 0), 1)) for rate in rates)
        line = [move_name(action, size) for action in move.line]
        entries.append(
            f"info move {line[0]} visits {move.visits} winrate {winrate} prior {prior} lcb {lcb}"
            f" order {order} pv {' '.join(line)}"
        )
    return " ".join(entries)


def ponder(agent: Searcher, state: GoState, watch: Watch, stop: threading.Event) -> None:
    """Search and report until `stop` is set. `agent` must keep its tree."""
    budget = Budget(seconds=watch.seconds, should_stop=stop.is_set)
    while not stop.is_set():
        analysis = agent.analyse(state, budget, top=watch.moves)
        if stop.is_set():
            return  # the client may already show another position
        watch.report(analysis, state.game.board_size)
        if sum(move.visits for move in analysis.top_moves) >= _ENOUGH_VISITS:
            stop.wait()
        elif not analysis.simulations:  # the position is solved
            stop.wait(watch.seconds)


def in_slices(
    agent: Searcher, state: GoState, budget: Budget, seconds: float, top: int
) -> Iterator[Analysis]:
    """One search within `budget`, as it stands every so many `seconds`, and at its end."""
    deadline = time.perf_counter() + (math.inf if budget.seconds is None else budget.seconds)
    spent = 0
    while True:
        started = time.perf_counter()
        time_left = max(deadline - started, 0)
        left = None if budget.simulations is None else budget.simulations - spent
        analysis = agent.analyse(state, Budget(left, min(seconds, time_left)), top=top)
        spent += analysis.simulations
        is_solved = not analysis.simulations and time.perf_counter() - started < seconds
        yield replace(analysis, simulations=spent)
        if is_solved or time_left <= seconds or analysis.simulations == left:
            return
