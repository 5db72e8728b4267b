"""Games to learn from: the net against itself, many in step, or `rave` against itself."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from ...envs import Go, State, TicTacToe
from ...envs.compiling.rng import next_seed
from ...envs.compiling.structs import Array
from ...envs.go import GoState
from ..go.passing import is_pass_on_offer
from ..nets.loading import open_net
from ..nets.net import Net
from ..search import rave
from ..search.simulators import new_simulator
from ..search.tree import new_tree
from .in_step import DECIDED_KEPT_PERCENT, Records, is_decided, new_records, play_in_step
from .openings import USUAL, Variety, move_limit, opening

RAVE_SIMULATIONS = 300


@dataclass(frozen=True)
class PlayedGame:
    game: Go | TicTacToe
    moves: Array  # (moves,)
    values: Array  # (moves,): the search's, for the mover; NaN for a random opening move
    kept: Array  # (moves,): whether the position before the move is to be learned from
    policies: Array  # (kept, actions)


class Stopped(Exception):
    """The run was interrupted, so this work is not wanted."""


def play_games(
    net: Net | bytes | None,
    game: Go | TicTacToe,
    simulations: int,
    seeds: Sequence[int],
    stop: Event | None = None,
    variety: Variety = USUAL,
) -> list[PlayedGame]:
    """One game for each seed. `net` may be the bytes of an ONNX file; without one, `rave` plays."""
    randoms = [np.random.default_rng(seed) for seed in seeds]
    net = open_net(net, "in training") if isinstance(net, bytes) else net
    rules, states = zip(*(opening(game, variety, net, random) for random in randoms), strict=True)
    rngs = np.array([[random.bit_generator.random_raw()] for random in randoms], np.uint64)
    records = new_records(states, move_limit(game))
    if net is None:
        steps = _play_with_rave(states, rngs, records)
    else:
        steps = play_in_step(net, states, simulations, rngs, records)
    for _ in steps:
        if stop is not None and stop.is_set():
            raise Stopped
    return [_as_played(rules[number], records, number) for number in range(len(seeds))]


def play_timed(*arguments: Any) -> tuple[list[PlayedGame], float]:
    """`play_games`, and the CPU seconds that it took, which may be on another machine."""
    started = time.thread_time()
    return play_games(*arguments), time.thread_time() - started


def _as_played(game: Go | TicTacToe, records: Records, number: int) -> PlayedGame:
    moves, values, kept, policies = (one[number, : records.lengths[number]] for one in records[1:])
    return PlayedGame(game, moves, values.astype("f2"), kept, policies[kept].astype("f2"))


def _play_with_rave(states: Sequence[State], rngs: Array, records: Records) -> Iterator[None]:
    """Far better than an untrained net, and no dearer. It yields at each move."""
    for number, (state, rng) in enumerate(zip(states, rngs, strict=True)):
        random = np.random.default_rng(next_seed(rng))
        while state.outcome is None:
            move = records.lengths[number]
            hurries = is_decided(records.values[number], move)
            simulations = RAVE_SIMULATIONS // (5 if hurries else 1)
            action, value = _ask_rave(state, simulations, rng, records.policies[number, move])
            records.moves[number, move], records.values[number, move] = action, value
            records.kept[number, move] = not hurries or random.integers(100) < DECIDED_KEPT_PERCENT
            records.lengths[number] += 1
            state.play(action)
            yield


def _ask_rave(state: State, simulations: int, rng: Array, policy: Array) -> tuple[int, float]:
    """The move and its value. `policy` gets the visits' shares, with -1 for moves not on offer."""
    assert isinstance(state, GoState)
    actions = len(policy)
    tree = new_tree((simulations + 1) * actions, actions)
    rave.simulate(tree, new_simulator(state, rng), rave.RaveSettings(0.0), False, simulations)
    children = tree.nodes[1 : 1 + tree.nodes["child_count"][0]]
    if not is_pass_on_offer(state):
        children = children[children["action"] != actions - 1]
    weights = children["visits"] + 1e-3
    policy[:] = -1
    policy[children["action"]] = weights / weights.sum()
    best = children[weights.argmax()]
    return int(best["action"]), float(best["mean"])
