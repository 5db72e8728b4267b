"""Played games as training samples, and the window of recent ones that a round learns from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...envs.game import reward
from ...envs.go import GoState
from ...envs.go.game import territory
from ...envs.structs import Array
from ...envs.symmetry import SYMMETRIES, action_maps, turn
from ..nets.views import built_in_view
from ..search.simulators import squash_lead
from .self_play import PlayedGame

HELD_OUT_EVERY = 16  # whole games, since the positions of one game share a result
_FORESIGHT = 0.85  # how slowly later searches fade in the short-term value


class Samples(NamedTuple):
    """Positions of one board size, each for the side to move. The first axis is the position."""

    bits: Array  # the planes, packed: each holds only 0 and one other number
    levels: Array  # (n, planes): that number
    policies: Array  # (n, actions)
    targets: Array  # (n, 3): the result, the squashed lead and the short-term value
    owners: Array  # (n, size, size): whose each point was in the end


class Minibatch(NamedTuple):
    planes: Array
    policies: Array
    targets: Array
    owners: Array


def samples_of(played: PlayedGame, kind: str) -> Samples:
    state = played.game.new_state()
    view = built_in_view(kind, state)
    assert view is not None
    kept, positions = np.flatnonzero(played.kept), []
    for action, is_kept in zip(played.moves.tolist(), played.kept.tolist(), strict=True):
        if is_kept:
            positions.append(view.planes(state))
        state.play(action)
    assert state.outcome is not None
    planes = np.reshape(positions, (len(kept), view.shape[0], view.shape[1] ** 2))
    result, size = reward(state.outcome, 0), view.shape[-1]
    lead, owners = 0.0, np.zeros((size, size), np.int8)
    if isinstance(state, GoState):
        lead, owners = squash_lead(state.score(), size), territory(state)

    sides = 1 - 2 * (np.arange(len(played.moves)) % 2)
    short_term, running = np.empty(len(sides)), result
    for move, value in reversed(list(enumerate((sides * played.values).tolist()))):
        short_term[move] = running = _FORESIGHT * running + (1 - _FORESIGHT) * value
    targets = np.stack(np.broadcast_arrays(result, lead, short_term), 1) * sides[:, None]
    return Samples(
        np.packbits(planes != 0, axis=2),
        (planes.max(axis=2, initial=0) + planes.min(axis=2, initial=0)).astype(np.float32),
        played.policies,
        targets[kept].astype(np.float32),
        (owners * sides[kept, None, None]).astype(np.int8),
    )


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def minibatch(samples: Samples, rows: Array, random: np.random.Generator) -> Minibatch:
    """The chosen rows unpacked, an eighth of them in each symmetry."""
    size, actions = samples.owners.shape[-1], samples.policies.shape[1]
    flags = np.unpackbits(samples.bits[rows], axis=2, count=size * size)
    planes = (flags * samples.levels[rows, :, None]).reshape(len(rows), -1, size, size)
    policies, owners = samples.policies[rows].astype("f"), samples.owners[rows].astype("f")
    for start, symmetry in enumerate(random.permutation(SYMMETRIES).tolist()):
        part = slice(start, None, SYMMETRIES)
        planes[part] = turn(planes[part], symmetry, (2, 3)).copy()
        owners[part] = turn(owners[part], symmetry, (1, 2)).copy()
        policies[part, action_maps(size, actions)[symmetry]] = policies[part].copy()
    return Minibatch(planes, policies, samples.targets[rows], owners)


class Window:
    """The newest rounds. It starts small, as early games soon go stale, and grows with the run."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._rounds: list[dict[tuple[bool, int], Samples]] = []  # by held out, and size

    def add(self, games: Sequence[PlayedGame], rounds_kept: int) -> None:
        groups: dict[tuple[bool, int], list[Samples]] = {}
        for index, played in enumerate(games):
            samples = samples_of(played, self._kind)
            is_held_out = index % HELD_OUT_EVERY == 1
            groups.setdefault((is_held_out, samples.owners.shape[-1]), []).append(samples)
        self._rounds.append({key: join(parts) for key, parts in groups.items()})
        del self._rounds[:-rounds_kept]

    def newest(self, size: int, random: np.random.Generator) -> Minibatch | None:
        """From the last round, on its commonest board size."""
        groups = list(self._rounds[-1].values()) if self._rounds else []
        pool = max(groups, key=lambda samples: len(samples.bits), default=None)
        if pool is None or not len(pool.bits):
            return None
        return minibatch(pool, random.integers(len(pool.bits), size=size), random)

    def minibatches(
        self, count: int, size: int, random: np.random.Generator, held_out: bool = False
    ) -> Iterator[Minibatch]:
        """Each of one board size, and all positions equally likely."""
        by_size: dict[int, list[Samples]] = {}
        for groups in self._rounds:
            for (is_held_out, board_size), samples in groups.items():
                if is_held_out == held_out and len(samples.bits):
                    by_size.setdefault(board_size, []).append(samples)
        pools = [join(parts) for _, parts in sorted(by_size.items())]
        shares = np.array([len(pool.bits) for pool in pools])
        for _ in range(count if pools else 0):
            pool = pools[random.choice(len(pools), p=shares / shares.sum())]
            yield minibatch(pool, random.integers(len(pool.bits), size=size), random)


def rounds_in_window(rounds: int) -> int:
    """How many of the first `rounds` are still learned from."""
    return min(rounds, 4 + rounds // 3, 60)
