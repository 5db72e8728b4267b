"""An agent's moves in positions that belong to no one game."""

import numpy as np

from ...agents import Agent, BatchedPolicy
from ...agents.agent import batched_form
from ...agents.batch_player import BatchPlayer
from ...envs import Game, IllegalMove, Resignation, State
from ...envs.adapters.vector import RESIGNS
from ...envs.compiling.rng import new_rng
from ...envs.game import checked_action
from ...envs.game_arrays import GameArrays
from ..runs.schedule import derive_seed

NO_ACTION = RESIGNS - 1  # for an answer that is no action's number
_MOST_AT_ONCE = 1024


def ask(game: Game, agent: Agent, states: list[State], seed: int) -> list[int]:
    """An answer may be illegal, `RESIGNS` or `NO_ACTION`."""
    if not (isinstance(agent, BatchedPolicy) or batched_form(agent, GameArrays([game], 1, 1))):
        return [_ask_one(game, agent, one, derive_seed(seed, at)) for at, one in enumerate(states)]
    answers: list[int] = []
    for first in range(0, len(states), _MOST_AT_ONCE):
        some = [state.copy() for state in states[first:][:_MOST_AT_ONCE]]
        player = BatchPlayer(GameArrays([game], len(some), 1, some), agent, agent)
        actions, rng = np.zeros(len(some), np.int64), new_rng(derive_seed(seed, first))
        player.choose(np.ones(len(some), np.bool_), rng, actions)
        answers += actions.tolist()
    return answers


def _ask_one(game: Game, agent: Agent, state: State, seed: int) -> int:
    agent.reset(game, seed)
    try:
        answer = agent.act(state.copy())
    except Resignation:
        return RESIGNS
    try:
        return checked_action(answer, len(state.legal_mask()))
    except IllegalMove:
        return NO_ACTION
