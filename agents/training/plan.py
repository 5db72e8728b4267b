"""The settings of a training run, which its `training.json` holds."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from ...envs import Game, OpenSpielGame
from ...envs.catalogue import OPEN_SPIEL, shipped_name, spec_of
from ...envs.layouts import LAYOUTS
from ...envs.support.checks import finite_number, one_of, true_or_false, whole_number
from ..nets.views import PLANES
from .recipe import NET_FIELDS, Recipe


@dataclass(frozen=True)
class Stage:
    """The method from one round on. A user's loss and optimiser are known only by name."""

    recipe: Recipe
    loss: str = ""
    optimizer: str = ""
    from_round: int = 1

    def __post_init__(self) -> None:
        whole_number("from_round", self.from_round, 1)


@dataclass(frozen=True)
class Plan:
    game: str  # its spec, or the description of a live one
    stages: tuple[Stage, ...]
    rounds: int | None = None  # the run ends at whichever of these two it reaches first
    minutes: float | None = None
    seed: int = 0
    net: str = ""  # the spec of a user's net, or the name of its class
    observation: str = ""  # the layout that it takes, or else that of the game's board, if given
    start: str = ""  # the net that the run began from, as it was named; the folder has a copy
    keep_every: int = 5  # rounds
    rules_hash: str = ""
    observations_hash: str = ""
    has_old_net: bool = False  # from format 3 or earlier: `BoardNet`, or an MLP without ramps

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.game, self.net, self.start)):
            raise ValueError("the game, the net and the start are named by text")
        if self.observation:
            one_of("observation", self.observation, (*LAYOUTS, PLANES))
        if self.rounds is not None or self.minutes is None:
            vars(self)["rounds"] = whole_number("rounds", self.rounds, 1)
        if self.minutes is not None:
            vars(self)["minutes"] = finite_number("minutes", self.minutes, low=0.001)
        vars(self)["keep_every"] = whole_number("keep_every", self.keep_every, 1)
        vars(self)["seed"] = whole_number("the seed", self.seed, 0, 2**63 - 1)
        true_or_false("has_old_net", self.has_old_net)

    @property
    def recipe(self) -> Recipe:
        return self.stages[-1].recipe

    @property
    def began_in_python(self) -> bool:
        """With a live game or net, which no command can name."""
        return is_live(self.game) or is_live_net(self.net)

    def going_on(self, earlier: tuple[Stage, ...], stage: Stage) -> Self:
        """`stage` replaces any `earlier` one in which no round was finished."""
        kept = tuple(one for one in earlier if one.from_round < stage.from_round)
        is_same = kept and replace(stage, from_round=kept[-1].from_round) == kept[-1]
        return replace(self, stages=kept if is_same else (*kept, stage))

    def progress(self, rounds: int, minutes: float) -> float:
        """The share of the run that is over after so long."""
        by_minutes = minutes / self.minutes if self.minutes else 0
        return min(max(rounds / self.rounds if self.rounds else 0, by_minutes), 1)

    def rate_share(self, number: int, minutes: float) -> float:
        """What annealing leaves of the learning rate in a round that will end after `minutes`."""
        recipe, done = self.recipe, 0.0
        if recipe.anneal:
            done = _passed(number, recipe.anneal[0] - 1, recipe.anneal[1])
        elif recipe.anneal_share:
            level = 1 - recipe.anneal_share
            if self.rounds and self.rounds > recipe.anneal_after:
                done = _passed(number, max(level * self.rounds, recipe.anneal_after), self.rounds)
            if self.minutes:
                done = max(done, _passed(minutes, level * self.minutes, self.minutes))
        return 1 - done * (1 - recipe.final_rate)

    def command(self, suggested: Recipe) -> str:
        """The command, or the call in Python, that began this run."""
        first = self.stages[0]
        options: dict[str, Any] = {"start": self.start, "observation": self.observation}
        options = {name: one for name, one in options.items() if one}
        options |= self._changes(suggested, first.recipe) | {"seed": self.seed}
        options |= {name: one for name in ("rounds", "minutes") if (one := getattr(self, name))}
        if self.began_in_python or first.loss or first.optimizer:
            game = self.game if is_live(self.game) else repr(self.game)
            net = f"{self.net}()" if is_live_net(self.net) else repr(self.net)
            words = [game, *[f"net={net}"] * bool(self.net), *_own_parts(first)]
            return f"train({', '.join([*words, *(f'{k}={v!r}' for k, v in options.items())])})"
        named = {"game": self.game} | ({"net": self.net} if self.net else {})
        return shlex.join(["python", "-m", "arena", "train", "value", *_flags(named | options)])

    def later_changes(self) -> list[str]:
        return [
            f"from round {stage.from_round}: "
            + shlex.join([*_flags(self._changes(before.recipe, stage.recipe)), *_own_parts(stage)])
            for before, stage in zip(self.stages, self.stages[1:], strict=False)
        ]

    def _changes(self, before: Recipe, after: Recipe) -> dict[str, Any]:
        unused = NET_FIELDS if self.net else ()
        return {name: one for name, one in after.changes_from(before).items() if name not in unused}


def name_of(game: Game) -> str:
    """A spec where there is one."""
    if shipped_name(game):
        return spec_of(game)
    if type(game) is OpenSpielGame:
        return OPEN_SPIEL + game.name
    has_repr = type(game).__repr__ is not object.__repr__  # that one holds an address
    name = repr(game) if has_repr else type(game).__name__
    return name if is_live(name) else f"{name}()"


def is_live(game: str) -> bool:
    return game.endswith(")") and not game.startswith(OPEN_SPIEL)


def is_live_net(net: str) -> bool:
    return bool(net) and ":" not in net


def other_settings(name: str, stored: object, given: object) -> ValueError:
    change = f"{name} was {stored!r}, and is now {given!r}"
    return ValueError(f"cannot resume with other settings: {change}")


def _passed(now: float, first: float, last: float) -> float:
    return min(max((now - first) / (last - first), 0), 1)


def _own_parts(stage: Stage) -> list[str]:
    parts = {"loss": stage.loss, "optimizer": stage.optimizer}
    return [f"{name}={one}" for name, one in parts.items() if one]


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        yield f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        if not isinstance(value, bool):
            for one in value if isinstance(value, tuple) else [value]:
                word = "none" if one is None else str(one)
                yield json.dumps(one) if isinstance(one, dict) else word
