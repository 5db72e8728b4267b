"""Games to learn from: the net against itself, many in step, or `rave` against itself."""

import itertools
import time
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np

from ...envs import Batch, Game, Outcome, State
from ...envs.compiling.structs import Array
from ...envs.game import play_all
from ..matches import MOST_MOVES_IN_STEP, check_length
from ..nets.loading import open_net
from ..nets.net import Net
from ..search.batch.agent import SELF_PLAY_SETTINGS
from ..search.batch.search import BatchSearch
from ..search.mcts import RaveAgent
from ..search.simulator import barred_at_root
from .curriculum import Assignment

RAVE_SIMULATIONS = 300
_CACHED_MOVES = 8  # a game's cache has room for the simulations of so many moves
_DECIDED_VALUE, _DECIDED_FOR, _DECIDED_SIMULATIONS, _DECIDED_KEPT = 0.95, 4, 4, 0.2
# After the opening, less noise in the choice keeps the result closer to the position's worth.
_LATE_TEMPERATURE, _SHORTEST_OPENING = 0.3, 8


@dataclass(frozen=True)
class PlayedGame:
    game: Game
    moves: Array  # (moves,)
    values: Array  # (moves,): the search's, for the mover; NaN for a random opening move
    kept: Array  # (moves,): whether the position before the move is to be learned from
    policies: Array  # (kept, actions), with -1 for a move that was not on offer
    outcome: Outcome | None = None  # None if it was read from a file in format 1


class Stopped(Exception):
    """The run was interrupted, so this work is not wanted."""


@dataclass
class _GameInPlay:
    game: Game
    state: State  # at the end of the opening, or later
    random: np.random.Generator
    reduces_visits: bool
    moves: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    policies: dict[int, Array] = field(default_factory=dict)  # by move, for those that are kept

    def __post_init__(self) -> None:
        self.moves += self.state.moves
        self.values += [np.nan] * len(self.moves)

    @property
    def is_decided(self) -> bool:
        """Whether the last few searches were all sure of the result."""
        sure = sum(abs(value) > _DECIDED_VALUE for value in self.values[-_DECIDED_FOR:])
        return self.reduces_visits and sure == _DECIDED_FOR

    def add(self, action: int, value: float, policy: Array) -> None:
        check_length(self.game, self.moves)
        if not self.is_decided or self.random.random() < _DECIDED_KEPT:
            self.policies[len(self.moves)] = policy
        self.moves.append(action)
        self.values.append(value)

    def finished(self) -> PlayedGame:
        kept = np.isin(np.arange(len(self.moves)), list(self.policies))
        moves, policies = np.array(self.moves, np.int32), np.array([*self.policies.values()], "f2")
        outcome = play_all(self.state, self.moves[len(self.state.moves) :]).outcome
        return PlayedGame(self.game, moves, np.array(self.values, "f2"), kept, policies, outcome)


def play_games(
    net: Net | bytes | None, assignment: Assignment, simulations: int, stop: Event | None = None
) -> list[PlayedGame]:
    """One game for each seed. `net` may be the bytes of an ONNX file; without one, `rave` plays."""
    net = net_in_training(net) if isinstance(net, bytes) else net
    records = [
        _GameInPlay(
            *assignment.opening(assignment.game, net, random), random, assignment.reduces_visits
        )
        for random in map(np.random.default_rng, assignment.seeds)
    ]
    if net is None:
        for record in records:
            _play_with_rave(record, stop)
    else:
        _play_in_step(net, records, simulations, assignment.seeds, stop)
    return [record.finished() for record in records]


def net_in_training(exported: bytes) -> Net:
    """The run has checked its game, so each round's net need not."""
    return open_net(exported, "in training").for_any_game()


def play_timed(*arguments: Any) -> tuple[list[PlayedGame], float]:
    """`play_games`, and the CPU seconds that it took, which may be on another machine."""
    started = time.thread_time()
    return play_games(*arguments), time.thread_time() - started


def check_is_wanted(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise Stopped


def _play_in_step(
    net: Net, records: list[_GameInPlay], simulations: int, seeds: list[int], stop: Event | None
) -> None:
    states = [record.state for record in records]
    batch = Batch.from_states(states, game=None if hasattr(states[0], "game") else records[0].game)
    cache = _CACHED_MOVES * simulations
    search = BatchSearch(
        batch, net, simulations, seed=seeds, threads=1, cache=cache, **SELF_PLAY_SETTINGS
    )
    opening = max(batch.masks.shape[1] / 6, _SHORTEST_OPENING)
    few, is_on = min(_DECIDED_SIMULATIONS, simulations), np.ones(len(records), np.bool_)
    for step in itertools.count():
        if not is_on.any() or (step == MOST_MOVES_IN_STEP and len(records) > 1):
            break
        check_is_wanted(stop)
        found = search.run(
            is_on * [few if record.is_decided else simulations for record in records],
            [1.0 if len(record.moves) < opening else _LATE_TEMPERATURE for record in records],
        )
        policies = np.where(found.priors > 0, found.policies, -1)
        for index in np.flatnonzero(is_on).tolist():
            action = int(found.actions[index])
            records[index].add(action, found.action_values.item(index, action), policies[index])
        batch.step(found.actions)
        is_on &= ~batch.done
    for index in np.flatnonzero(is_on).tolist():  # so only one endless game reaches the bound
        records[index].state = batch.state(index)
        _play_in_step(net, [records[index]], simulations, [seeds[index]], stop)


def _play_with_rave(record: _GameInPlay, stop: Event | None) -> None:
    """In Go it is far better than an untrained net, and no dearer."""
    state, seed = record.state, int(record.random.integers(2**63))
    agents = [RaveAgent(RAVE_SIMULATIONS // part, reuse=False, solve=False) for part in (1, 5)]
    for agent in agents:
        agent.reset(record.game, seed)
    while state.outcome is None:
        check_is_wanted(stop)
        found, is_offered = agents[record.is_decided].analyse(state), state.legal_mask()
        if (refused := barred_at_root(state)) not in (-1, found.action):
            is_offered[refused] = False
        weights = (found.policy + 1e-5) * is_offered
        record.add(found.action, found.value, np.where(is_offered, weights / weights.sum(), -1))
        state.play(found.action)
