"""The recent samples that a round learns from."""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...envs import Game
from ..nets.net import Net
from .playing import PlayedGame
from .recipe import Recipe
from .samples import Encoding, Minibatch, Samples, join
from .workers import Workers

_HELD_OUT_EVERY = 16  # whole games, since the positions of one game share a result
_GAMES_A_PART = 256
_BATCHES_A_DRAW = 16
_LEAST_COST = 0.25  # of the main size's. A far smaller board would get a few huge batches
_SHORTEST_WINDOW, _LONGEST_WINDOW = 4, 60

_Size = tuple[int, ...]  # the actions, and the shape of an observation


@dataclass
class _Part:
    """Its samples are waited for when they are first drawn from, with the next games in play."""

    is_held_out: bool
    size: _Size
    positions: int
    coming: Iterator[Samples]

    @functools.cached_property
    def samples(self) -> Samples:
        (samples,) = self.coming
        return samples


class ReplayBuffer:
    """The positions of the last rounds. One game in sixteen is held out.

    Args:
        game: The run's.
        net: One that reads the game as the net in training does.
        recipe: Its fields from `td_lambda` to `batch_size` count.
        workers: Those of a `TrainingRun`, which then turn the games into samples.

    Attributes:
        rounds: How many have been added.

    Examples:
        >>> game, net, recipe = TicTacToe(), load_net("tictactoe"), Recipe(games=8, batch_size=4)
        >>> buffer = ReplayBuffer(game, net, recipe)
        >>> buffer.add(self_play(game, net, recipe))
        >>> next(buffer.batches()).policies.shape
        (4, 9)
    """

    def __init__(
        self, game: Game, net: Net, recipe: Recipe, workers: Workers | None = None
    ) -> None:
        self._workers = workers or Workers()
        self.rounds, self._net, self._recipe = 0, net, recipe
        self._main = _size_of(game)
        self._encodings = {self._main: Encoding(game, net, recipe)}
        self._window: list[list[_Part]] = []

    def add(self, games: Iterable[PlayedGame]) -> None:
        """Take in a round of `games`, and forget any round that has left the window."""
        groups: dict[tuple[bool, _Size], list[PlayedGame]] = {}
        for index, played in enumerate(games):
            if played.kept.any():
                if (size := _size_of(played.game)) not in self._encodings:
                    self._encodings[size] = Encoding(played.game, self._net, self._recipe)
                groups.setdefault((index % _HELD_OUT_EVERY == 1, size), []).append(played)
        parts = []  # the held-out ones first, as they are needed first
        for (is_held_out, size), alike in sorted(groups.items(), key=lambda one: not one[0][0]):
            for first in range(0, len(alike), _GAMES_A_PART):
                some = alike[first:][:_GAMES_A_PART]
                task = functools.partial(self._encodings[size].samples, some)
                coming = self._workers.start([task], may_leave=True)
                count = sum(len(played.policies) for played in some)
                parts.append(_Part(is_held_out, size, count, coming))
        self._window.append(parts)
        self.rounds += 1
        del self._window[: -self.window_after(self.rounds)]

    def batches(self, seed: Any = 0, uses: float | None = None) -> Iterator[Minibatch]:
        """A round's steps, as arrays drawn under `seed`. `uses` stands in for the recipe's."""
        newest = self._window[-1] if self._window else []
        cost = sum(self._cost(part.size) * part.positions for part in newest)
        uses = self._recipe.uses if uses is None else uses
        return self._batches(math.ceil(uses * cost / self._recipe.batch_size), False, seed)

    def held_out(self, count: int, seed: Any = 0) -> Iterator[Minibatch]:
        """`count` batches, drawn under `seed` from games that are never learned from."""
        return self._batches(count, True, seed)

    def window_after(self, rounds: int) -> int:
        """It starts small, as early games soon go stale, and grows with the run."""
        growing = min(_SHORTEST_WINDOW + int(rounds**0.75 / 2), _LONGEST_WINDOW)
        return min(rounds, self._recipe.window or growing)

    def _cost(self, size: _Size) -> float:
        """Of a position, where one of the main size costs 1."""
        return max(self._encodings[size].cost / self._encodings[self._main].cost, _LEAST_COST)

    def _batches(self, count: int, held_out: bool, seed: Any) -> Iterator[Minibatch]:
        """All positions are equally likely. A batch has one size, and all cost about the same."""
        random, pools = np.random.default_rng(seed), dict[_Size, list[Samples]]()
        for part in (one for parts in self._window for one in parts):
            if part.is_held_out == held_out:
                pools.setdefault(part.size, []).append(part.samples)
        sizes = sorted(pools)
        streams = [self._draw(size, pools[size], random) for size in sizes]
        costs = np.array([self._cost(one) * sum(len(p.bits) for p in pools[one]) for one in sizes])
        for chosen in random.choice(len(sizes), count, p=costs / costs.sum()) if sizes else ():
            yield next(streams[chosen])

    def _draw(
        self, size: _Size, parts: list[Samples], random: np.random.Generator
    ) -> Iterator[Minibatch]:
        """Endless batches, drawn several at a time: joining the whole window would take seconds."""
        encoding, lengths = self._encodings[size], np.array([len(part.bits) for part in parts])
        total = _BATCHES_A_DRAW * max(round(self._recipe.batch_size / self._cost(size)), 1)
        while True:
            counts = zip(parts, random.multinomial(total, lengths / lengths.sum()), strict=True)
            drawn = join([part.take(random.integers(len(part.bits), size=n)) for part, n in counts])
            for rows in random.permutation(total).reshape(_BATCHES_A_DRAW, -1):
                yield encoding.minibatch(drawn.take(rows), random, size != self._main)


def _size_of(game: Game) -> _Size:
    state = game.new_state()
    return len(state.legal_mask()), *np.shape(state.observe(0))
