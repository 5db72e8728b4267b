"""Every number of the training method."""

import dataclasses
import difflib
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...envs import Game
from ...envs.declared import find_hook
from ...envs.support.checks import finite_number, one_of, true_or_false, whole_number
from ..search.batch.search import METHODS

NET_FIELDS = ("blocks", "channels", "embedding")  # a user's net has no use for these

_Check = Callable[[str, Any], Any]


def _field(default: Any, check: _Check, kind: type, is_list: bool = False) -> Any:
    """The command line reads a flag's words as `kind`."""
    metadata = {"check": check, "kind": kind, "is_list": is_list}
    return dataclasses.field(default=default, metadata=metadata)


def _count(default: int | None, low: int, high: int | None = None) -> Any:
    return _field(default, functools.partial(whole_number, low=low, high=high), int)


def _number(default: float | None, low: float = 0, high: float | None = None) -> Any:
    return _field(default, functools.partial(finite_number, low=low, high=high), float)


def _share(default: float | None) -> Any:
    return _number(default, 0, 1)


def _switch(default: bool) -> Any:
    return _field(default, true_or_false, bool)


def _choice(*choices: str) -> Any:
    def check(name: str, value: Any) -> Any:
        one_of(name, value, choices)
        return value

    return _field(choices[0], check, str)


def _list(default: tuple[Any, ...], kind: type) -> Any:
    def check(name: str, items: Any) -> tuple[Any, ...]:
        if isinstance(items, str) or not isinstance(items, Sequence):
            raise ValueError(f"{name} must be a list, not {items!r}")
        if kind is int:
            return tuple(whole_number(f"each of {name}", item, 1) for item in items)
        try:
            if all(isinstance(item, kind) for item in items):
                return tuple(json.loads(json.dumps(list(items), allow_nan=False)))
        except (TypeError, ValueError):
            pass
        raise ValueError(f"each of {name} must be a {kind.__name__} that JSON holds, not {items!r}")

    return _field(default, check, kind, is_list=True)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How `train` learns. Each field is also a keyword of `train`, and a flag of its command.

    Attributes:
        blocks: The depth of the net that the trainer makes.
        channels: Its width.
        embedding: Whether it learns a bias for each cell, which ties it to one size of board.
        games: The games of self-play in a round.
        in_step: How many of them one thread plays at once. A GPU takes four times as many.
        method: The search: "gumbel" or "puct".
        simulations: For each move.
        considered: For "gumbel": the most root moves that are tried.
        value_scale: For "gumbel": how far the values move the policy, the paper's c_scale.
        c: For "puct": the weight of exploration.
        dirichlet_alpha: For "puct": the concentration of the root's noise.
        noise_share: For "puct": the noise's share of the root's priors.
        heuristics: Whether the search uses the game's known results, barred move and margin.
        temperature_moves: The first moves, which are chosen at a temperature of 1. None is a
            sixth of the number of actions, and at least 8.
        late_temperature: That of the later moves.
        random_openings: The share of games that begin with random moves.
        opening_moves: The most such moves. None is four fifths of a drawn-out random game, and
            at most 64.
        handicap: The share of games that the game's hook `opening` is to give a handicap.
        variants: Other options of the game, each a dictionary, under which it is also played.
        shares: Of the work, for the game and then each variant. Without them, the variants
            together get 15% as much as the game.
        kept_share: The chance that a position is learned from if the search only confirmed the
            net's policy.
        surprise_weight: What each nat of divergence between the two adds to that chance.
        decided_value: A game counts as decided while four searches in a row are surer than this.
        decided_simulations: For a move in a decided game.
        decided_share: The share of those moves that are learned from.
        warm_up: The first rounds are played by `rave`, or by the start without any learning.
        td_lambda: How slowly later searches' values fade in the value target. 1 makes it the
            game's result. None lets them fade over a fifth of the number of actions, and at
            least 6.7 moves.
        result_share: The share of that target which is the result in any case.
        window: How many of the last rounds are learned from. None is 4 + r**0.75 / 2 after r
            rounds, and at most 60.
        uses: How often each kept position is learned from, on average.
        augment: Whether positions are turned by the game's symmetries.
        batch_size: The positions in a step. A variant with a larger board has fewer.
        value_loss: "cross-entropy" or "squared". A net of your own always gets the second.
        value_weight: That of the value's loss, where the policy's is 1.
        extra_weight: That of all the further targets of Jigo's residual net.
        optimizer: "muon" for the convolutions of Jigo's net and AdamW for all else, "adamw",
            or "sgd" with a momentum of 0.9.
        learning_rate: At its highest. None is 0.016 where Muon has any part, 0.004 for AdamW
            alone, and 0.02 for SGD.
        weight_decay: Of the convolutions under Muon, and of all under SGD. AdamW has a tenth.
        max_gradient: A longer gradient is cut down to this norm. 0 leaves it alone.
        ramp_steps: The first steps, over which the rate rises from nothing.
        half_rate_steps: The rate falls with the root of the steps, and is halved after so many.
            0 keeps it level.
        anneal_share: The last part of a run, over which the rate falls in a straight line.
        anneal_after: A run of so many rounds, or fewer, is a trial and does not anneal.
        anneal: The first and last round of annealing, in place of those two.
        final_rate: The share of the rate that annealing leaves.
        average_steps: The net that plays is a running mean of the weights over a twentieth of
            the steps so far, and at most so many.
        default_rounds: The length of a run that is given neither rounds nor minutes.
        opponents: Specs of the agents against which the log measures the net.
        match_every: The rounds from one such match to the next.
        match_games: The games in a match, and at most three quarters of a round's.
        match_simulations: The net's, for a move in a match.

    Raises:
        ValueError: For a value out of its range.

    Examples:
        >>> Recipe(method="puct", window=10).window
        10
    """

    blocks: int = _count(3, 1, 64)
    channels: int = _count(32, 4, 512)
    embedding: bool = _switch(True)

    games: int = _count(256, 2, 1_000_000)
    in_step: int = _count(128, 1)
    method: str = _choice(*METHODS)
    simulations: int = _count(24, 2, 10_000)
    considered: int = _count(16, 1)
    value_scale: float = _number(0.2)
    c: float = _number(1.25)
    dirichlet_alpha: float = _number(0.3, 0.001)
    noise_share: float = _share(0.25)
    heuristics: bool = _switch(True)
    temperature_moves: int | None = _count(None, 0)
    late_temperature: float = _number(0.3)
    random_openings: float = _share(0.9)
    opening_moves: int | None = _count(None, 1, 10_000)
    handicap: float = _share(0.0)
    variants: Sequence[Mapping[str, Any]] = _list((), dict)
    shares: Sequence[int] = _list((), int)
    kept_share: float = _share(0.3)
    surprise_weight: float = _number(2.0)
    decided_value: float = _share(1.0)
    decided_simulations: int = _count(4, 2, 10_000)
    decided_share: float = _share(0.2)
    warm_up: int = _count(0, 0)

    td_lambda: float | None = _share(None)
    result_share: float = _share(0.25)
    window: int | None = _count(None, 1)
    uses: float = _number(2.5, 0.01, 1000)
    augment: bool = _switch(True)
    batch_size: int = _count(128, 2, 2**20)

    value_loss: str = _choice("cross-entropy", "squared")
    value_weight: float = _number(1.5)
    extra_weight: float = _number(1.0)
    optimizer: str = _choice("muon", "adamw", "sgd")
    learning_rate: float | None = _number(None)
    weight_decay: float = _number(0.12)
    max_gradient: float = _number(3.0)
    ramp_steps: int = _count(30, 0)
    half_rate_steps: int = _count(6000, 0)
    anneal_share: float = _share(0.5)
    anneal_after: int = _count(20, 0)
    anneal: Sequence[int] = _list((), int)
    final_rate: float = _share(0.05)
    average_steps: int = _count(500, 1)

    default_rounds: int = _count(200, 1)
    opponents: Sequence[str] = _list(("random", "mcts:sims=200"), str)
    match_every: int = _count(10, 1)
    match_games: int = _count(16, 2)
    match_simulations: int = _count(32, 1, 10_000)

    def __post_init__(self) -> None:
        for one in dataclasses.fields(self):
            if (value := getattr(self, one.name)) is not None or one.default is not None:
                vars(self)[one.name] = one.metadata["check"](one.name, value)
        if self.shares and len(self.shares) != (count := 1 + len(self.variants)):
            raise ValueError(f"give one share for each of the {count} sizes or variants")
        if self.anneal and (len(self.anneal) != 2 or self.anneal[0] > self.anneal[1]):
            wanted = "the first and then the last round of annealing"
            raise ValueError(f"anneal is {wanted}, not {self.anneal}")

    @classmethod
    def for_game(cls, game: Game, **changes: Any) -> Self:
        """The defaults, with what `game` suggests in its hook `recipe`, and then the `changes`."""
        suggest = find_hook(game.new_state(), "recipe")
        if not isinstance(suggested := suggest() if suggest else {}, Mapping):
            raise ValueError(f"the hook recipe must return a dictionary, not {suggested!r}")
        return cls().replace(**{**suggested, **changes})

    @classmethod
    def alphazero(cls, **changes: Any) -> Self:
        """The algorithm of Silver et al. (2018), on a laptop's net, batch and number of games."""
        published = cls(
            embedding=False,
            method="puct",
            simulations=800,
            heuristics=False,
            temperature_moves=30,
            late_temperature=0.0,
            random_openings=0.0,
            kept_share=1.0,
            td_lambda=1.0,
            window=20,
            augment=False,
            value_loss="squared",
            value_weight=1.0,
            extra_weight=0.0,
            optimizer="sgd",
            weight_decay=2e-4,  # the gradient of the paper's penalty
            max_gradient=0.0,
            ramp_steps=0,
            half_rate_steps=0,
            average_steps=1,
        )
        return published.replace(**changes)

    def replace(self, **changes: Any) -> Self:
        """A copy with those `changes`."""
        for name in changes.keys() - vars(self).keys():
            guesses = difflib.get_close_matches(name, vars(self), 1)
            raise ValueError(
                f"a recipe has no {name!r}" + "".join(f": did you mean {one}?" for one in guesses)
            )
        return dataclasses.replace(self, **changes)

    def changes_from(self, other: Self) -> dict[str, Any]:
        return {name: one for name, one in vars(self).items() if one != getattr(other, name)}

    def __hash__(self) -> int:
        return hash(json.dumps(vars(self), sort_keys=True))
