"""The recent samples that a round learns from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .samples import Encoding, Minibatch, Samples, join
from .self_play import PlayedGame

HELD_OUT_EVERY = 16  # whole games, since the positions of one game share a result
_GAMES_A_TASK = 128
_BATCHES_A_DRAW = 16


class Window:
    """The newest rounds. It starts small, as early games soon go stale, and grows with the run."""

    def __init__(self, layout: str | None = None) -> None:
        self._layout = layout
        self._encodings: dict[int, Encoding] = {}  # by the number of actions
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
            if played.kept.any():
                is_held_out, actions = index % HELD_OUT_EVERY == 1, played.policies.shape[1]
                groups.setdefault((is_held_out, actions), []).append(played)
                if actions not in self._encodings:
                    self._encodings[actions] = Encoding(played.game, self._layout)
        parts = {
            key: each(self._encodings[key[1]].samples, _tasks(group))
            for key, group in groups.items()
        }
        self._rounds.append({key: join(list(some)) for key, some in parts.items()})
        del self._rounds[:-rounds_kept]

    def minibatches(
        self, count: int, points: int, random: np.random.Generator, held_out: bool = False
    ) -> Iterator[Minibatch]:
        """All positions are equally likely. A batch has one size, and costs about `points`."""
        by_size: dict[int, list[Samples]] = {}
        for groups in self._rounds:
            for (is_held_out, actions), samples in groups.items():
                if is_held_out == held_out:
                    by_size.setdefault(actions, []).append(samples)
        pools = [(self._encodings[actions], by_size[actions]) for actions in sorted(by_size)]
        streams = [_draw(parts, max(round(points / one.cost), 1), random) for one, parts in pools]
        shares = np.array(
            [one.cost * sum(len(part.inputs) for part in parts) for one, parts in pools]
        )
        for chosen in random.choice(len(pools), count, p=shares / shares.sum()) if pools else ():
            yield pools[chosen][0].minibatch(next(streams[chosen]), random)

    def newest_points(self) -> int:
        """What it costs to learn from all of the last round's positions."""
        groups = self._rounds[-1] if self._rounds else {}
        return sum(self._encodings[key[1]].cost * len(one.inputs) for key, one in groups.items())


def rounds_in_window(rounds: int) -> int:
    """How many of the first `rounds` are still learned from."""
    return min(rounds, 4 + int(rounds**0.75 / 2), 60)


def _tasks(games: list[PlayedGame]) -> list[list[PlayedGame]]:
    return [games[first : first + _GAMES_A_TASK] for first in range(0, len(games), _GAMES_A_TASK)]


def _draw(parts: list[Samples], size: int, random: np.random.Generator) -> Iterator[Samples]:
    """Endless batches, drawn several at a time: joining the whole window would take seconds."""
    lengths, total = np.array([len(part.inputs) for part in parts]), _BATCHES_A_DRAW * size
    while True:
        counts = zip(parts, random.multinomial(total, lengths / lengths.sum()), strict=True)
        drawn = join([part.take(random.integers(len(part.inputs), size=n)) for part, n in counts])
        yield from map(drawn.take, random.permutation(total).reshape(-1, size))
