"""Games to learn from: the net against itself, many in step, or `rave` against itself."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...envs import Batch, Game, Outcome, State
from ...envs.compiling.structs import Array
from ...envs.game import play_all
from ..matches import MOST_MOVES_IN_STEP, check_length, play_game
from ..nets.net import Net
from ..search.batch.search import BatchSearch
from ..search.mcts import RaveAgent
from ..search.simulator import barred_at_root
from .openings import as_the_game_opens, longest_opening, mix_of_games, opening_hook, random_moves
from .recipe import Recipe
from .workers import Workers, check_is_wanted

_RAVE_SIMULATIONS = 300, 60  # the second for a decided game
_CACHED_MOVES = 8  # a game's cache has room for the simulations of so many moves
_DECIDED_FOR = 4  # moves
_FEWEST_WARM_MOVES = 8
_IN_STEP_ON_A_GPU = 4  # times as many
_SEARCH_FIELDS = [
    "method",
    "heuristics",
    "considered",
    "value_scale",
    "c",
    "dirichlet_alpha",
    "noise_share",
]


@dataclass(frozen=True)
class PlayedGame:
    """A game of self-play.

    Attributes:
        game: Its rules, which may be a variant's.
        moves: Shape (moves,).
        values: Shape (moves,): the search's, for the mover, or NaN for a move of the opening.
        kept: Shape (moves,): whether the position before the move is to be learned from.
        policies: Shape (kept, actions): the search's, with -1 for a move that was not on offer.
        outcome: How it ended.

    Examples:
        >>> played = next(self_play(TicTacToe(), load_net("tictactoe"), Recipe(games=2)))
        >>> len(played.policies) == int(played.kept.sum())
        True
    """

    game: Game
    moves: Array
    values: Array
    kept: Array
    policies: Array
    outcome: Outcome | None = None  # None if it was read from a file in format 1


def self_play(
    game: Game, net: Net | None, recipe: Recipe, seed: Any = 0, workers: Workers | None = None
) -> Iterator[PlayedGame]:
    """A round of games. With a run's `workers` they begin at once, and else when they are read.

    Args:
        game: Any game.
        net: From `load_net`. With None, `rave` plays.
        recipe: Its fields from `games` to `decided_share` count.
        seed: Whatever NumPy's `default_rng` takes.
        workers: Those of a `TrainingRun`.

    Examples:
        >>> len(list(self_play(TicTacToe(), load_net("tictactoe"), Recipe(games=8))))
        8
    """
    random, tasks, hook = np.random.default_rng(seed), [], opening_hook(game, net)
    recipe = recipe.replace(opening_moves=longest_opening(game, recipe))
    # The game itself comes last, as its games are usually the shortest.
    for rules, count, in_step in reversed(mix_of_games(game, recipe)):
        seeds = random.integers(2**63, size=int(count + random.random())).tolist()
        in_step *= _IN_STEP_ON_A_GPU if net and net.is_on_an_accelerator else 1
        tasks += [
            functools.partial(play_games, rules, net, recipe, seeds[first:][:in_step], hook)
            for first in range(0, len(seeds), in_step)
        ]
    return itertools.chain.from_iterable((workers or Workers()).start(tasks, may_leave=True))


def play_games(
    game: Game, net: Net | None, recipe: Recipe, seeds: list[int], hook: Any = None
) -> list[PlayedGame]:
    """One for each seed, on which alone it depends. `hook` is the game's `opening`."""
    records, longest = [], longest_opening(game, recipe)
    for random in map(np.random.default_rng, seeds):
        tries = int(random.integers(1, longest + 1)) * (random.random() < recipe.random_openings)
        start = game, random_moves(game, tries, random)
        start = as_the_game_opens(hook, *start, net, recipe.handicap, random) if hook else start
        records.append(_GameInPlay(*start, random, recipe))
    if net is None:
        for record in records:
            _play_with_rave(record)
    else:
        _play_in_step(net, records, recipe, seeds)
    return [record.finished() for record in records]


@dataclass
class _GameInPlay:
    game: Game
    state: State  # at the end of the opening, or later
    random: np.random.Generator
    recipe: Recipe
    moves: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    policies: dict[int, Array] = field(default_factory=dict)  # by move, for those that are kept
    sure_for: int = 0  # the last searches that were sure of the result

    def __post_init__(self) -> None:
        self.moves += self.state.moves
        self.values += [np.nan] * len(self.moves)

    @property
    def is_decided(self) -> bool:
        return self.sure_for >= _DECIDED_FOR

    def add(self, action: int, value: float, policy: Array, chance: float = 1) -> None:
        """`chance` is that of learning from the position, unless the game is decided."""
        if self.random.random() < (self.recipe.decided_share if self.is_decided else chance):
            self.policies[len(self.moves)] = policy
        self.sure_for = (self.sure_for + 1) * (min(abs(value), 1) > self.recipe.decided_value)
        self.moves.append(action)
        self.values.append(value)

    def finished(self) -> PlayedGame:
        kept = np.zeros(len(self.moves), np.bool_)
        kept[list(self.policies)] = True
        moves, policies = np.array(self.moves, np.int32), np.array([*self.policies.values()], "f2")
        outcome = play_all(self.state, self.moves[len(self.state.moves) :]).outcome
        return PlayedGame(self.game, moves, np.array(self.values, "f2"), kept, policies, outcome)


def _play_in_step(net: Net, records: list[_GameInPlay], recipe: Recipe, seeds: list[int]) -> None:
    states, simulations = [record.state for record in records], recipe.simulations
    batch = Batch.from_states(states, game=None if hasattr(states[0], "game") else records[0].game)
    settings = {name: getattr(recipe, name) for name in _SEARCH_FIELDS}
    # Rescaled values would make much of the noise in a decided game.
    settings |= {"rescale": False, "cache": _CACHED_MOVES * simulations}
    search = BatchSearch(batch, net, simulations, seed=seeds, threads=1, **settings)
    warm = recipe.temperature_moves
    warm = max(-(-batch.masks.shape[1] // 6), _FEWEST_WARM_MOVES) if warm is None else warm
    few, is_on = min(recipe.decided_simulations, simulations), np.ones(len(records), np.bool_)
    for step in itertools.count():
        if not is_on.any() or (step == MOST_MOVES_IN_STEP and len(records) > 1):
            break
        check_is_wanted()
        found = search.run(
            is_on * [few if record.is_decided else simulations for record in records],
            [1.0 if len(record.moves) < warm else recipe.late_temperature for record in records],
        )
        gains = np.log((found.policies + 1e-6) / (found.priors + 1e-6))
        surprises = (found.policies * gains).sum(1)
        chances = (recipe.kept_share + recipe.surprise_weight * surprises.clip(0)).tolist()
        policies = np.where(found.priors > 0, found.policies, -1)
        for index in np.flatnonzero(is_on).tolist():
            record, action = records[index], found.actions.item(index)
            check_length(record.game, record.moves)
            record.add(
                action, found.action_values.item(index, action), policies[index], chances[index]
            )
        batch.step(found.actions)
        is_on &= ~batch.done
    for index in np.flatnonzero(is_on).tolist():  # so only one endless game reaches the bound
        records[index].state = batch.state(index)
        _play_in_step(net, [records[index]], recipe, [seeds[index]])


def _play_with_rave(record: _GameInPlay) -> None:
    """Where a game has good playouts, it is far better than an untrained net, and no dearer."""
    agents = [RaveAgent(one, reuse=False, solve=False) for one in _RAVE_SIMULATIONS]
    for agent in agents:
        agent.reset(record.game, int(record.random.integers(2**63)))

    def act(state: State) -> int:
        check_is_wanted()
        found, is_offered = agents[record.is_decided].analyse(state), state.legal_mask()
        if (refused := barred_at_root(state)) not in (-1, found.action):
            is_offered[refused] = False
        weights = (found.policy + 1e-5) * is_offered
        record.add(found.action, found.value, np.where(is_offered, weights / weights.sum(), -1))
        return found.action

    play_game(record.game, record.state, (act, act))
