"""The recent samples that a round learns from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .samples import Minibatch, Samples, join, minibatch, samples_of
from .self_play import PlayedGame

HELD_OUT_EVERY = 16  # whole games, since the positions of one game share a result
_GAMES_A_TASK = 128
_BATCHES_A_DRAW = 16


class Window:
    """The newest rounds. It starts small, as early games soon go stale, and grows with the run."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._rounds: list[dict[tuple[bool, int], Samples]] = []  # by held out, and actions

    def add(
        self,
        games: Sequence[PlayedGame],
        rounds_kept: int,
        each: Callable[..., Iterable[Any]] = map,
    ) -> None:
        """`each` may be the `map` of a pool of threads."""
        groups: dict[tuple[bool, int], list[PlayedGame]] = {}
        for index, played in enumerate(games):
            is_held_out = index % HELD_OUT_EVERY == 1
            groups.setdefault((is_held_out, played.policies.shape[1]), []).append(played)
        parts = {
            key: each(lambda some: samples_of(some, self._kind), _tasks(group))
            for key, group in groups.items()
        }
        self._rounds.append({key: join(list(some)) for key, some in parts.items()})
        del self._rounds[:-rounds_kept]

    def newest(self, size: int, random: np.random.Generator) -> Minibatch | None:
        """From the last round, on its commonest board size."""
        groups = list(self._rounds[-1].values()) if self._rounds else []
        pool = max(groups, key=lambda samples: len(samples.bits), default=None)
        if pool is None or not len(pool.bits):
            return None
        return minibatch(pool.take(random.integers(len(pool.bits), size=size)), random)

    def minibatches(
        self, count: int, size: int, random: np.random.Generator, held_out: bool = False
    ) -> Iterator[Minibatch]:
        """Each of one board size, and all positions equally likely."""
        by_size: dict[int, list[Samples]] = {}
        for groups in self._rounds:
            for (is_held_out, actions), samples in groups.items():
                if is_held_out == held_out and len(samples.bits):
                    by_size.setdefault(actions, []).append(samples)
        pools = [parts for _, parts in sorted(by_size.items())]
        streams = [_draw(parts, size, random) for parts in pools]
        shares = np.array([sum(len(part.bits) for part in parts) for parts in pools])
        for chosen in random.choice(len(pools), count, p=shares / shares.sum()) if pools else ():
            yield minibatch(next(streams[chosen]), random)


def rounds_in_window(rounds: int) -> int:
    """How many of the first `rounds` are still learned from."""
    return min(rounds, 4 + int(rounds**0.75 / 2), 60)


def _tasks(games: list[PlayedGame]) -> list[list[PlayedGame]]:
    return [games[first : first + _GAMES_A_TASK] for first in range(0, len(games), _GAMES_A_TASK)]


def _draw(parts: list[Samples], size: int, random: np.random.Generator) -> Iterator[Samples]:
    """Endless batches, drawn several at a time: joining the whole window would take seconds."""
    lengths, total = np.array([len(part.bits) for part in parts]), _BATCHES_A_DRAW * size
    while True:
        counts = zip(parts, random.multinomial(total, lengths / lengths.sum()), strict=True)
        drawn = join([part.take(random.integers(len(part.bits), size=n)) for part, n in counts])
        yield from map(drawn.take, random.permutation(total).reshape(-1, size))
