"""`evaluate`: one match, in the calling process."""

import contextlib
import itertools
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ...agents import Agent, BatchedPolicy
from ...agents.agent import batched_form
from ...agents.batch_player import BatchPlayer, as_agent, close_if_made_here
from ...agents.matches import Ending, on_copies, play_game, play_in_step
from ...agents.outside.user_agents import FunctionAgent
from ...envs import Game, State
from ...envs.game import replay
from ...envs.game_arrays import GameArrays
from ...envs.support.checks import whole_number
from ..playing.players import reset_or_refuse
from ..playing.seeding import borrowed_generators
from ..results.pair_counts import PairCounts
from ..results.tallies import Pair
from ..runs.games import as_game
from ..runs.openings import choose_openings, opening_for
from ..runs.records import GameRecord
from ..runs.schedule import Fixture, derive_seed
from ..runs.settings import Settings, label_agents

_GAMES_KEPT = 10
_MOST_IN_STEP = 4096
_MOST_WITH_COPIES = 50  # where each game needs an agent of its own, which may hold a tree


def evaluate(
    game: Game | str,
    agent: Any,
    opponent: Any = "random",
    games: int = 400,
    openings: Any = 2,
    seed: int = 0,
) -> Pair:
    """Play one match in the calling process, and count it from the agent's side.

    An illegal move loses the game, with a warning, and an agent's exception is raised. Nothing is
    written, and the global random generators are left as they were.

    Args:
        game: A game, or its name as `--game` takes it.
        agent: A spec, an object with `act`, a function of the observation or a `BatchedPolicy`.
        opponent: The same.
        games: How many. Each opening is played from both seats.
        openings: A number of random moves, a file, or a list of move lists.
        seed: Fixes the games.

    Raises:
        ValueError: If an agent cannot play the game, or `games` is odd and there are openings.

    Examples:
        >>> pair = evaluate(Go(9), "level2", "random", games=400, openings=2, seed=0)
        >>> pair.games, pair.score_interval[0] > 90
        (400, True)
    """
    with Match(as_game(game), agent, opponent, openings, seed) as match:
        pair = match.play(games)
    warn_of_illegal_moves([match])
    return pair


class Match(contextlib.ExitStack[None]):
    """Two agents, made once, whose further games add to the same count. Leaving it closes them."""

    def __init__(
        self, game: Game, agent: Any, opponent: Any, openings: Any, seed: int, name: str = ""
    ) -> None:
        super().__init__()
        self._game, self._given = game, (agent, opponent)
        self._seed, self._played = whole_number("seed", seed, 0), 0
        self._openings = choose_openings(game, openings) if openings else None
        self._names = list(label_agents(self._given))
        if name:  # the opponent then keeps its spec, even if the agent is that very one
            self._names = [f"{name}#2" if name == opponent else name, opponent]
        settings = Settings({}, dict.fromkeys(self._names), 2, seed, openings=self._openings)
        self.counts, self._agents = PairCounts(settings), list[Agent]()
        self.first_games: list[GameRecord] = []
        self.illegal_moves = Counter[str]()  # by the agent that made them
        with contextlib.ExitStack() as stack, borrowed_generators(derive_seed(seed, "building")):
            for name, given in zip(self._names, self._given, strict=True):
                self._agents.append(as_agent(given))
                stack.callback(close_if_made_here, given, self._agents[-1])
                reset_or_refuse(self._agents[-1], name, game, 0)
            self.push(stack.pop_all())

    def play(self, games: int) -> Pair:
        """That many more. Returns the count of all so far."""
        if whole_number("games", games, 1) % 2 and self._openings:
            raise ValueError("games must be even, as each opening is played from both seats")
        in_step, stop = self._games_in_step(), self._played + games
        play = self._play_in_step if in_step > 1 else self._play_one_by_one
        size = in_step if in_step > 1 else games
        with borrowed_generators(derive_seed(self._seed, "playing", self._played)):
            for first in range(self._played, stop, size):
                numbers = range(first, min(first + size, stop))
                for number, ending in zip(numbers, play(numbers), strict=True):
                    self._count(number, ending)
        self._played = stop
        return self.counts.pair(0)

    def _games_in_step(self) -> int:
        """1 unless some agent gains by it."""
        games = GameArrays([self._game], 1, 1)
        kinds = BatchedPolicy, FunctionAgent
        if all(isinstance(one, kinds) or batched_form(one, games) for one in self._agents):
            return _MOST_IN_STEP
        has_policy = any(isinstance(one, BatchedPolicy) for one in self._agents)
        return _MOST_WITH_COPIES if has_policy else 1

    def _starts(self, numbers: range) -> Iterator[State]:
        for round_, pair in itertools.groupby(numbers, lambda number: number // 2):
            moves = self._openings and opening_for(self._game, self._openings, self._seed, round_)
            start = replay(self._game, moves or ())
            yield from (start.copy() for _ in pair)

    def _play_one_by_one(self, numbers: range) -> Iterator[Ending]:
        for number, state in zip(numbers, self._starts(numbers), strict=True):
            seated = self._agents[:: -1 if number % 2 else 1]
            for seat, agent in enumerate(seated):
                agent.reset(self._game, derive_seed(self._seed, number, seat))
            yield play_game(self._game, state, [*map(on_copies, seated)])

    def _play_in_step(self, numbers: range) -> Iterator[Ending]:
        games = GameArrays([self._game], len(numbers), 1, list(self._starts(numbers)))
        sides = zip(self._given, self._agents, strict=True)
        players = [BatchPlayer(games, *side, keeps_trees=True) for side in sides]
        seed = derive_seed(self._seed, numbers[0])
        return play_in_step(games, players, np.array(numbers) % 2, seed)

    def _count(self, number: int, ending: Ending) -> None:
        first, second = self._names[:: -1 if number % 2 else 1]
        record = GameRecord.of(Fixture("", (first, second), number // 2, 0), ending)
        self.counts.add(record)
        self.first_games += [record] * (number < _GAMES_KEPT)
        if ending.fault:
            self.illegal_moves[first if ending.winner else second] += 1


def warn_of_illegal_moves(matches: Collection[Match]) -> None:
    """Or a policy that forgets its mask would only look weak."""
    games = sum(match.counts.pair(0).games for match in matches)
    for name, count in sum((match.illegal_moves for match in matches), Counter()).items():
        losses = f"{name!r} lost {count:,} of {games:,} games by an illegal move"
        warnings.warn(f"{losses}. Is the mask forgotten?", stacklevel=3)
