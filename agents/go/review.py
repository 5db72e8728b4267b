"""Reviewing a game: the win rate before each move, and the moves that cost the most of it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ...envs.go import Go, GoState
from ...envs.go.state import Move, Setup, give_turn, steps_of
from ..search.analysis import Analysis

SMALLEST_COST = 0.02  # anything less is the search's noise
_SUSPECTS_PER_MISTAKE = 3


@dataclass(frozen=True)
class Mistake:
    number: int  # of the move, from 1
    player: int
    played: int
    better: int
    win_rate: float  # the player's, after the move that was played
    better_win_rate: float

    @property
    def cost(self) -> float:
        return self.better_win_rate - self.win_rate


@dataclass(frozen=True)
class Review:
    win_rates: tuple[float, ...]  # Black's, after 0 moves, after 1, and so on to the last stone
    mistakes: tuple[Mistake, ...]  # the costliest first


def review_game(
    end: GoState,
    analyse: Callable[[GoState], Analysis],
    count: int,
    on_move: Callable[[], None] = lambda: None,
) -> Review:
    """Up to `count` mistakes of the game that led to `end`. The closing passes are not judged."""
    line = itertools.islice(turns_of(end.game, steps_of(end)), moves_to_review(end))
    turns = [(without_pass(state), action) for state, action in line]
    if not turns:
        return Review((), ())
    choices = []
    for state, _ in turns:
        choices.append(_best(state, analyse))
        on_move()
    rates = [rate for _, rate in choices] + [_best(_after(*turns[-1]), analyse)[1]]

    def for_mover(index: int, blacks_rate: float) -> float:
        return 1 - blacks_rate if turns[index][0].to_play else blacks_rate

    def drop(index: int) -> float:
        return for_mover(index, rates[index]) - for_mover(index, rates[index + 1])

    suspects = [index for index, (_, played) in enumerate(turns) if played != choices[index][0]]
    mistakes = []
    # A drop may only mean that the search saw further after the move. So the two moves are
    # compared again, each by a search of the position that it leads to.
    for index in sorted(suspects, key=drop, reverse=True)[: _SUSPECTS_PER_MISTAKE * count]:
        (state, played), better = turns[index], choices[index][0]
        outcomes = (_best(_after(state, action), analyse)[1] for action in (played, better))
        own, other = (for_mover(index, rate) for rate in outcomes)
        if other - own >= SMALLEST_COST:
            mistakes.append(Mistake(index + 1, state.to_play, played, better, own, other))
    mistakes.sort(key=lambda mistake: mistake.cost, reverse=True)
    return Review(tuple(rates), tuple(mistakes[:count]))


def moves_to_review(end: GoState) -> int:
    moves, passing = end.moves, end.game.board_size**2
    return max((number for number, action in enumerate(moves, 1) if action != passing), default=0)


def without_pass(state: GoState) -> GoState:
    """A copy. A search or a net would answer a pass by ending the game, with every stone alive."""
    twin = state.copy()
    if twin.moves[-1:] == [twin.game.board_size**2]:
        twin.set_up()
    return twin


def turns_of(game: Go, steps: Iterable[Move | Setup]) -> Iterator[tuple[GoState, int]]:
    """The position before each move, and the move. It is one state, which is then played on."""
    state = game.new_state()
    for step in steps:
        if isinstance(step, Setup):
            state.set_up(*step)
        else:
            give_turn(state, step.player)
            yield state, step.action
            state.play(step.action)


def _after(state: GoState, action: int) -> GoState:
    later = state.copy()
    later.play(action)
    return without_pass(later)


def _best(state: GoState, analyse: Callable[[GoState], Analysis]) -> tuple[int, float]:
    """The search's move, and Black's win rate."""
    analysis = analyse(state)
    rate = (analysis.value + 1) / 2
    return analysis.action, 1 - rate if state.to_play else rate
