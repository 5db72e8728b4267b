"""Played games as training samples, and samples as minibatches."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...envs import Game
from ...envs.binding import symmetries_of
from ...envs.compiling.structs import Array
from ...envs.game import reward
from ..nets.views import View, built_in_view, net_kind, observation_view
from .go_curriculum import final_targets
from .self_play import PlayedGame

RESULT, LEAD, SHORT_TERM, VALUE = range(4)  # the columns of `targets`
_SHORT_HORIZON = 6.7  # moves, over which later searches fade in the short-term value
# The value's own target looks further, by a share of the actions, and keeps some of the result.
# The result alone is one noisy bit for a whole game.
_LONG_HORIZON, _RESULT_SHARE = 0.2, 0.25


class Samples(NamedTuple):
    """Positions of one shape, each for the side to move. The first axis is the position."""

    inputs: Array  # (n, cells), or (n, bytes) where they are packed as bits
    levels: Array  # (n, planes): each of Jigo's own planes holds only 0 and this number
    policies: Array  # (n, 2, actions): the mover's, and the opponent's next one or else zeros
    targets: Array  # (n, 4)
    ownership: Array  # (n, points): whose each point was in the end. Only planes have points

    def take(self, rows: Array) -> "Samples":
        return Samples(*(column.take(rows, axis=0) for column in self))


class Minibatch(NamedTuple):
    inputs: Array  # as the net takes them
    policies: Array
    targets: Array
    ownership: Array


class Encoding:
    """How one game's positions are stored and turned. Without a `layout`, as the game's planes."""

    def __init__(self, game: Game, layout: str | None) -> None:
        state = game.new_state()
        view = observation_view(state, layout) if layout else built_in_view(net_kind(state), state)
        assert view is not None
        self._view: View = view
        seen = np.asarray(state.observe(0)) if layout else view.planes(state)
        self._shape, self._is_packed = seen.shape, not layout or seen.dtype == np.bool_
        self._planes = 0 if layout else len(seen)
        self._points: int = 0 if layout else seen[0].size
        self.cost = self._points or 1  # of learning from a position, beside other sizes
        cells = np.arange(seen.size).reshape(seen.shape)
        # For each symmetry, where each action and each cell comes from.
        if layout:
            symmetries = symmetries_of(game)
            self._actions = np.argsort([range(view.actions), *(one.actions for one in symmetries)])
            turned = [cells, *(one.observation(cells) for one in symmetries)]
            self._cells = np.stack([np.ravel(one) for one in turned])
        else:
            self._actions = view.symmetries.argsort()
            by_point = cells.reshape(self._planes, -1)
            self._cells = np.stack(
                [by_point[:, one[: self._points]].ravel() for one in self._actions]
            )

    def samples(self, games: Sequence[PlayedGame]) -> Samples:
        return join([self._samples(played) for played in games if played.kept.any()])

    def minibatch(self, samples: Samples, random: np.random.Generator) -> Minibatch:
        """The samples unpacked, an equal share of them in each symmetry."""
        inputs, levels, policies, targets, ownership = samples
        if self._is_packed:
            inputs = np.unpackbits(inputs, 1, math.prod(self._shape))
        inputs, policies, ownership = inputs.copy(), policies.astype("f"), ownership.astype("f")
        count = len(self._cells)
        for first, symmetry in enumerate(random.permutation(count)):
            rows, actions = slice(first, None, count), self._actions[symmetry]
            inputs[rows] = inputs[rows].take(self._cells[symmetry], 1)
            policies[rows] = policies[rows].take(actions, 2)
            ownership[rows] = ownership[rows].take(actions[: self._points], 1)
        inputs, convert = inputs.reshape(-1, *self._shape), self._view.convert
        inputs = convert(inputs) if convert else inputs * levels[:, :, None, None]
        return Minibatch(inputs, policies, targets, ownership)

    def _samples(self, played: PlayedGame) -> Samples:
        state, seen, sides = played.game.new_state(), [], []
        for action, is_kept in zip(played.moves.tolist(), played.kept.tolist(), strict=True):
            sides.append(1 - 2 * state.to_play)
            if is_kept:
                seen.append(
                    self._view.planes(state) if self._planes else state.observe(state.to_play)
                )
            state.play(action)
        assert state.outcome is not None
        lead, owners = final_targets(state) or (0, np.zeros(self._points))
        side = np.array(sides, np.int8)
        kept, result = played.kept, reward(state.outcome, 0)
        values, actions = (side * played.values).tolist(), self._view.actions
        short_term = _fading_means(values, result, _SHORT_HORIZON)
        long_term = _fading_means(values, result, max(_LONG_HORIZON * actions + 1, _SHORT_HORIZON))
        value = long_term + _RESULT_SHARE * (result - long_term)
        targets = side * np.stack(np.broadcast_arrays(result, lead, short_term, value))

        is_answered = np.append(kept[1:] & (side[1:] != side[:-1]), False)
        replies = np.roll(played.policies, -1, 0) * is_answered[kept, None]
        inputs = np.reshape(seen, (len(seen), -1))
        by_plane = inputs[:, : self._planes * self._points].reshape(
            len(seen), self._planes, self._points
        )
        return Samples(
            np.packbits(inputs != 0, 1) if self._is_packed else inputs,
            (by_plane.max(2, initial=0) + by_plane.min(2, initial=0)).astype("f"),
            np.stack([played.policies, replies], 1),
            targets.T[kept].astype("f"),
            np.outer(side[kept], owners.ravel()[: self._points]).astype(np.int8),
        )


def join(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _fading_means(values: list[float], result: float, horizon: float) -> Array:
    """At each move: of the values from there on, which fade over `horizon`, and then the result."""
    means, mean = [], result
    for value in reversed(values):
        mean += (value - mean) / horizon
        means.append(mean)
    return np.array(means[::-1])
