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

    def minibatches(
        self, count: int, points: int, random: np.random.Generator, held_out: bool = False
    ) -> Iterator[Minibatch]:
        """All positions are equally likely. A batch has one board size, and about `points`."""
        by_size: dict[int, list[Samples]] = {}
        for groups in self._rounds:
            for (is_held_out, _), samples in groups.items():
                if is_held_out == held_out and len(samples.bits):
                    by_size.setdefault(samples.ownership[0].size, []).append(samples)
        pools = sorted(by_size.items())
        streams = [_draw(parts, max(round(points / area), 1), random) for area, parts in pools]
        shares = np.array([sum(part.ownership.size for part in parts) for _, parts in pools])
        for chosen in random.choice(len(pools), count, p=shares / shares.sum()) if pools else ():
            yield minibatch(next(streams[chosen]), random)

    def newest_points(self) -> int:
        """Those of all the last round's positions: what it costs to learn from them."""
        return sum(one.ownership.size for groups in self._rounds[-1:] for one in groups.values())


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
