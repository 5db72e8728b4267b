"""Many games of self-play, compiled, so that every call to the net serves a batch of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.rng import chance, new_rng
from ...envs.compiling.structs import Array, Struct, field
from ...envs.go import GoState
from ..nets.net import Net
from ..search import gumbel, puct
from ..search.cache import Cache, new_cache
from ..search.many_games import ManyGames, advance, many_games, simulator_of
from ..search.tree import Node, Tree, new_tree

LARGEST_BATCH = 1024
_CACHED_MOVES = 8  # a game's cache has room for the simulations of so many moves
# Once a game of Go is decided, it is finished cheaply, and few of its positions are kept.
DECIDED_KEPT_PERCENT = 20
_DECIDED_VALUE, _DECIDED_FOR, _DECIDED_SIMULATIONS = 0.95, 4, 4
_LATE_DARING = 0.3  # after the opening, less noise keeps the result closer to the position's worth


class Records(NamedTuple):
    """The columns of `PlayedGame`, by game and then by move."""

    lengths: Array
    moves: Array
    values: Array
    kept: Array
    policies: Array


class _Progress(Struct):
    halving: gumbel.Halving = field(gumbel.Halving.dtype)
    is_searching: bool = field(np.bool_)
    is_over: bool = field(np.bool_)
    first_leaf: int = field(np.int64)
    waiting: int = field(np.int64)  # leaves


class _Searches(NamedTuple):
    progress: Array  # (games,) of _Progress
    nodes: Array  # (games, capacity)
    used: Array  # (games, 1)
    caches: Cache  # a first axis for the games, so that none depends on those in step with it
    spare: Tree  # lends its working space
    turn: Array  # (1,): the game that is served next
    simulations: int
    hurries: bool  # whether decided games are finished cheaply


def new_records(states: Sequence[State], most_moves: int) -> Records:
    """Each game's moves so far count as a random opening."""
    shape, actions = (len(states), most_moves), len(states[0].legal_mask())
    moves = np.zeros(shape, np.int16)
    for row, state in zip(moves, states, strict=True):
        row[: len(state.moves)] = state.moves
    lengths = np.array([len(state.moves) for state in states])
    values, kept = np.full(shape, np.nan, np.float32), np.zeros(shape, np.bool_)
    return Records(lengths, moves, values, kept, np.empty((*shape, actions), np.float32))


def play_in_step(
    net: Net, states: Sequence[State], simulations: int, rngs: Array, records: Records
) -> Iterator[None]:
    """Finish the games into `records`. It yields at each call to the net, so it can be dropped."""
    view, count = net.view_of(states[0]), len(states)
    games = many_games(states, records.moves.shape[1], rngs)
    capacity = gumbel.nodes_needed(max(simulations, _DECIDED_SIMULATIONS), view.actions)
    slots = _CACHED_MOVES * simulations
    cache = new_cache(count * slots, view.actions)
    searches = _Searches(
        _Progress.zeros(count),
        np.empty((count, capacity), Node.dtype),
        np.ones((count, 1), np.int64),
        Cache(cache.keys.reshape(count, -1), cache.answers.reshape(count, slots, -1)),
        new_tree(1, view.actions),
        np.zeros(1, np.int64),
        simulations,
        isinstance(states[0], GoState),
    )
    leaves = view.leaves(min(count * gumbel.MOST_CANDIDATES, LARGEST_BATCH), new_rng(0), cache)
    while waiting := _gather(games, searches, records, leaves):
        _absorb(games, searches, leaves, *net.judge(view, leaves.planes[:waiting]))
        yield


@inlined
def is_decided(values: Array, move: int) -> bool:
    """Whether the searches just before `move` were all sure of the result."""
    sure = 0
    for earlier in range(max(move - _DECIDED_FOR, 0), move):
        sure += abs(values[earlier]) > _DECIDED_VALUE
    return sure == _DECIDED_FOR


@kernel
def _gather(games: ManyGames, searches: _Searches, records: Records, leaves: puct.Leaves) -> int:
    """Serve the games in turn until the batch is full. Returns its size: 0 when all are over."""
    waiting, count = 0, len(searches.progress)
    for _ in range(count):
        if waiting + gumbel.MOST_CANDIDATES > len(leaves.planes):
            break
        number = searches.turn[0]
        searches.turn[0] = (number + 1) % count
        progress, tree = searches.progress[number], _tree_of(searches, number)
        own = _leaves_from(leaves, waiting, games, searches, number)
        while not progress.is_over and progress.waiting == 0:
            if not progress.is_searching:
                _begin_move(searches, records, number, own.rng)
            sweep = gumbel.plan_sweep(tree, progress.halving, own.rng, own.openings)
            if sweep > 0:
                simulator = simulator_of(games, number)
                started = puct.start_simulations(tree, simulator, own, gumbel.SETTINGS, sweep)
                progress.first_leaf, progress.waiting = waiting, started[0]
            else:
                _make_move(games, searches, records, number)
        waiting += progress.waiting
    return waiting


@kernel
def _absorb(
    games: ManyGames,
    searches: _Searches,
    leaves: puct.Leaves,
    values: Array,
    leads: Array,
    logits: Array,
) -> None:
    for number in range(len(searches.progress)):
        progress = searches.progress[number]
        if progress.waiting:
            rows = slice(progress.first_leaf, progress.first_leaf + progress.waiting)
            own = _leaves_from(leaves, progress.first_leaf, games, searches, number)
            tree = _tree_of(searches, number)
            puct.absorb(tree, own, values[rows], leads[rows], logits[rows], 0.0)
            progress.waiting = 0


@inlined
def _begin_move(searches: _Searches, records: Records, number: int, rng: Array) -> None:
    move, progress = records.lengths[number], searches.progress[number]
    hurries = searches.hurries and is_decided(records.values[number], move)
    records.kept[number, move] = not hurries or chance(rng, DECIDED_KEPT_PERCENT)
    simulations = _DECIDED_SIMULATIONS if hurries else searches.simulations
    daring = 1.0 if move < records.policies.shape[2] / 6 else _LATE_DARING
    gumbel.begin(_tree_of(searches, number), progress.halving, simulations, daring)
    progress.is_searching = True


@inlined
def _make_move(games: ManyGames, searches: _Searches, records: Records, number: int) -> None:
    move, progress = records.lengths[number], searches.progress[number]
    policy = records.policies[number, move]
    chosen = gumbel.conclude(_tree_of(searches, number), progress.halving, policy)
    records.moves[number, move], records.values[number, move] = chosen.action, chosen.mean
    records.lengths[number] += 1
    progress.is_searching, progress.is_over = False, advance(games, number, chosen.action)


@inlined
def _tree_of(searches: _Searches, number: int) -> Tree:
    _, _, path, moves, by_action = searches.spare
    return Tree(searches.nodes[number], searches.used[number], path, moves, by_action)


@inlined
def _leaves_from(
    leaves: puct.Leaves, first: int, games: ManyGames, searches: _Searches, number: int
) -> puct.Leaves:
    return puct.Leaves(
        leaves.planes[first:],
        leaves.paths[first:],
        leaves.details[first:],
        leaves.playouts[first:],
        leaves.openings[first:],
        leaves.symmetries,
        games.rngs[number],
        Cache(searches.caches.keys[number], searches.caches.answers[number]),
    )
