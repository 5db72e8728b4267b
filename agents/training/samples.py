"""Played games as training samples, and samples as minibatches."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...envs import Game, State
from ...envs.compiling.structs import Array
from ...envs.declared import find_hook
from ...envs.game import reward
from ..nets.net import Net
from ..search.simulator import margin_scale_of, squash
from .openings import cost_of
from .playing import PlayedGame
from .recipe import Recipe

_SHORT_HORIZON = 6.7  # moves, over which later searches fade in the short-term value
_LONG_HORIZON = 0.2  # of the number of actions


@dataclass(frozen=True)
class Minibatch:
    """What a loss is given: tensors on the net's device, for the side to move in n positions.

    `batch["values"]` is `batch.values`.

    Attributes:
        inputs: As the net takes them.
        policies: Shape (n, actions): the search's, with 0 for a move that was not on offer.
        masks: Shape (n, actions), bool: the moves on offer.
        values: Shape (n,): the value target, as `td_lambda` and `result_share` make it.
        results: Shape (n,): the game's result, which is 1, 0 or -1.
        short_values: Shape (n,): what the next few searches thought.
        leads: Shape (n,): the final margin squashed into [-1, 1], or 0 without a `margin_scale`.
        replies: Shape (n, actions): the opponent's next policy, or zeros if there was none.
        owners: Shape (n, cells): what the hook `owners` gave. Without it there are no cells.
        is_variant: Whether the board has another size than the game's own.

    Examples:
        >>> def loss(outputs, batch):
        ...     return (outputs[0] - batch.values).square().mean()
        >>> net = train(TicTacToe(), out="runs/values", rounds=2, games=8, loss=loss)
    """

    inputs: Any
    policies: Any
    masks: Any
    values: Any
    results: Any
    short_values: Any
    leads: Any
    replies: Any
    owners: Any
    is_variant: bool = False

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def converted(self, convert: Any) -> "Minibatch":
        arrays = {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        return dataclasses.replace(self, **{name: convert(one) for name, one in arrays.items()})


class Samples(NamedTuple):
    """Positions of one shape. The first axis is the position."""

    bits: Array  # (n, bytes): which numbers of the input are not 0
    levels: Array  # (n, parts): what those are, in each of the input's equal parts
    policies: Array  # (n, 2, actions): the mover's, and the opponent's next one or else zeros
    targets: Array  # (n, 4): the value, the result, the short-term value and the lead
    owners: Array  # (n, cells)

    def take(self, rows: Array) -> "Samples":
        return Samples(*(column.take(rows, axis=0) for column in self))


class Encoding:
    """How the positions of one size of game are stored for `net`, and turned."""

    def __init__(self, game: Game, net: Net, recipe: Recipe) -> None:
        state = game.new_state()
        self._view = view = net.view_of(state, game)
        self.cost, self._recipe, count = cost_of(state), recipe, None if recipe.augment else 1
        # For each symmetry, where each number, each action and each cell comes from.
        self._numbers, self._actions = view.orders[:count], view.symmetries[:count].argsort()
        self._cells = self.cost * (find_hook(state, "owners") is not None)
        self._owners = view.cells[:count, : self._cells]

    def samples(self, games: Sequence[PlayedGame]) -> Samples:
        inputs, *others = map(np.concatenate, zip(*map(self._columns, games), strict=True))
        # A plane mostly holds only 0 and one other number. If not, each number is a part.
        parts = inputs.reshape(len(inputs), len(inputs[0]), -1)
        levels = parts.max(2, initial=0) + parts.min(2, initial=0)
        if ((parts != 0) * levels[..., None] != parts).any():
            levels = inputs.reshape(len(inputs), -1)
        return Samples(np.packbits(parts.reshape(len(parts), -1) != 0, 1), levels, *others)

    def minibatch(
        self, samples: Samples, random: np.random.Generator, is_variant: bool = False
    ) -> Minibatch:
        """An equal share of them is in each symmetry."""
        (count, numbers), targets = self._numbers.shape, np.ascontiguousarray(samples.targets.T)
        inputs = np.empty((len(samples.bits), numbers), samples.levels.dtype)
        policies, owners = samples.policies.astype("f"), samples.owners.astype("f")
        for first, symmetry in enumerate(random.permutation(count)[: len(inputs)]):
            levels = samples.levels[rows := slice(first, None, count), :, None]
            flags = np.unpackbits(samples.bits[rows], 1, numbers).reshape(*levels.shape[:2], -1)
            inputs[rows] = (flags * levels).reshape(-1, numbers).take(self._numbers[symmetry], 1)
            policies[rows] = policies[rows].take(self._actions[symmetry], 2)
            owners[rows] = owners[rows].take(self._owners[symmetry], 1)
        own, replies = policies[:, 0].clip(0), policies[:, 1].clip(0)
        inputs, masks = inputs.reshape(-1, *self._view.shape), policies[:, 0] >= 0
        return Minibatch(inputs, own, masks, *targets, replies, owners, is_variant)  # type: ignore[call-arg]

    def _columns(self, played: PlayedGame) -> tuple[Array, ...]:
        state, seen, sides = played.game.new_state(), [], []
        for action, is_kept in zip(played.moves.tolist(), played.kept.tolist(), strict=True):
            sides.append(1 - 2 * state.to_play)
            if is_kept:
                seen.append(self._view.planes(state))
            state.play(action)
        assert state.outcome is not None
        side, kept, result = np.array(sides, np.int8), played.kept, reward(state.outcome, 0)
        values, fading = (side * played.values).tolist(), self._recipe.td_lambda
        if fading is None:
            fading = 1 - 1 / max(_LONG_HORIZON * self._view.actions + 1, _SHORT_HORIZON)
        value = _fading_means(values, result, fading)
        value += self._recipe.result_share * (result - value)
        short_value = _fading_means(values, result, 1 - 1 / _SHORT_HORIZON)
        lead = squash(float(state.outcome.margin or 0), margin_scale_of(state))
        targets = side * np.stack(np.broadcast_arrays(value, result, short_value, lead))

        is_answered = np.append(kept[1:] & (side[1:] != side[:-1]), False)
        replies = np.roll(played.policies, -1, 0) * is_answered[kept, None]
        return (
            np.stack(seen),
            np.stack([played.policies, replies], 1),
            targets.T[kept].astype("f"),
            np.outer(side[kept], _owners_of(state, self._cells)).astype(np.int8),
        )


def join(parts: Sequence[Samples]) -> Samples:
    most = max(one.levels.shape[1] for one in parts)
    parts = [
        one._replace(levels=one.levels.repeat(most // one.levels.shape[1], 1)) for one in parts
    ]
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _owners_of(state: State, cells: int) -> Array:
    find = find_hook(state, "owners")
    owners = np.ravel(find(state) if find and cells else ())
    if len(owners) != cells or not set(owners.tolist()) <= {1, 0, -1}:
        raise ValueError(f"the hook owners must give 1, 0 or -1 for each of the {cells} cells")
    return owners


def _fading_means(values: list[float], result: float, fading: float) -> Array:
    """TD(λ) at each move: a mean of the values from there on, and then the result."""
    means, mean = [], result
    for value in reversed(values):
        mean += (value - mean) * (1 - fading)
        means.append(mean)
    return np.array(means[::-1])
