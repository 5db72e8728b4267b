"""Playing a game between two agents: alone, or in step with many others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..envs import Game, IllegalMove, Outcome, Resignation, State
from ..envs.adapters.episode import ILLEGAL_MOVE
from ..envs.adapters.vector import RESIGNS
from ..envs.compiling.rng import new_rng
from ..envs.compiling.structs import Array
from ..envs.game import RESIGNATION, checked_action, legal_actions
from ..envs.game_arrays import GameArrays
from ..envs.hooks import MAX_MOVES, NO_LEGAL_MOVE
from .agent import Agent
from .batch_player import BatchPlayer

MAX_CAUSE_LENGTH = 300
MAX_TRACEBACK_LENGTH = 4000
# Longer games are finished one by one, so that only one endless game is played up to the bound.
MOST_MOVES_IN_STEP = 2000
_MOVES_SHOWN = 12

Act = Callable[[State], int]


class EndlessGame(ValueError):
    """A game has reached `MAX_MOVES`. That is the fault of its rules, and of neither agent."""


@dataclass
class Fault(Exception):
    """Something that an agent did, which costs it the game."""

    reason: str
    cause: str
    traceback: str | None = None

    def __post_init__(self) -> None:
        self.cause = self.cause[:MAX_CAUSE_LENGTH]
        self.traceback = self.traceback[-MAX_TRACEBACK_LENGTH:] if self.traceback else None
        self.args = self.reason, self.cause, self.traceback


class Ending(NamedTuple):
    state: State
    winner: int | None
    reason: str
    margin: float | None = None  # None unless the game ended on the board
    fault: Fault | None = None  # the loser's


def play_game(game: Game, state: State, seats: Sequence[Act]) -> Ending:
    """Play on in `state`. Resigning, an illegal move or a `Fault` loses, and no other error."""
    actions, count = len(state.legal_mask()), len(state.moves)
    while (outcome := state.outcome) is None:
        if count >= MAX_MOVES:
            check_length(game, state.moves)
        try:
            action = seats[state.to_play](state)
        except Resignation:
            return lost_by(state.to_play, state)
        except Fault as fault:
            return lost_by(state.to_play, state, fault)
        try:
            is_plain = type(action) is int and 0 <= action < actions  # quicker than the call
            state.play(action if is_plain else checked_action(action, actions))
        except IllegalMove as error:
            return lost_by(state.to_play, state, Fault(ILLEGAL_MOVE, str(error)))
        count += 1
    return _on_the_board(state, outcome)


def play_in_step(
    games: GameArrays, players: Sequence[BatchPlayer], seats: Array, seed: int
) -> Iterator[Ending]:
    """`seats` has the first player's seat in each game."""
    random, rng = np.random.default_rng(seed), new_rng(seed)
    for player in players:
        player.begin(games.everyone, random)
    done, illegal, resigned, refused = (games.nobody.copy() for _ in range(4))
    actions, rewards = np.zeros(games.count, np.int64), np.zeros(games.count, np.float32)
    for _ in range(MOST_MOVES_IN_STEP // len(players)):
        for side, player in enumerate(players):
            chosen = (games.to_play == seats ^ side) & ~done
            player.choose(chosen, rng, actions)
            if not player.compiled:
                resigned |= chosen & (actions == RESIGNS)
                games.flag_illegal(actions, chosen & ~resigned, refused)
                illegal |= refused
                done |= resigned | illegal
            games.play(actions, chosen & ~done, rewards, done)
        if done.all():
            break
    for index in range(games.count):
        state = games.state(index)
        if state.outcome is not None:
            yield _on_the_board(state, state.outcome)
        elif resigned[index] or illegal[index]:
            fault = Fault(ILLEGAL_MOVE, ILLEGAL_MOVE) if illegal[index] else None
            yield lost_by(state.to_play, state, fault)
        else:
            acts = [on_copies(player.agent_of(index)) for player in players]
            yield play_game(games.game, state, acts[::-1] if seats[index] else acts)


def on_copies(agent: Agent) -> Act:
    """For an agent that may change the state that it is given."""
    return lambda state: agent.act(state.copy())


def lost_by(seat: int, state: State, fault: Fault | None = None) -> Ending:
    """By a fault, or else by resignation. Where there was no move to make, the game is blamed."""
    if not legal_actions(state):
        raise ValueError(f"after the moves {[*map(int, state.moves)]}, {NO_LEGAL_MOVE}")
    return Ending(state, 1 - int(seat), fault.reason if fault else RESIGNATION, None, fault)


def check_length(game: Game, moves: Sequence[int]) -> None:
    """Before one more move is made."""
    if len(moves) >= MAX_MOVES:
        first = [*map(int, moves[:_MOVES_SHOWN])]
        raise EndlessGame(
            f"{game} has not ended after {MAX_MOVES:,} moves, of which the first were {first}: "
            "every game must end, so give it a move limit or a rule against repetition"
        )


def _on_the_board(state: State, outcome: Outcome) -> Ending:
    """A user's game may give NumPy numbers, and None for the margin."""
    winner = None if outcome.winner is None else int(outcome.winner)
    return Ending(state, winner, str(outcome.reason), float(outcome.margin or 0))
