"""Which games a round plays, and how each begins."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.declared import find_hook, passes_of, shapes_of
from ...envs.game import legal_actions, replay
from ..nets.net import Net
from .recipe import Recipe

_OPENING_SHARE, _LONGEST_OPENING, _TRIAL_GAMES = 0.8, 64, 8
_VARIANTS_SHARE = 0.15  # of the work on the game itself


def with_options(game: Any, options: Mapping[str, Any]) -> Game:
    try:
        return dataclasses.replace(game, **options) if options else game  # type: ignore[no-any-return]
    except TypeError as error:
        raise ValueError(f"cannot make {game} with the options {options}: {error}") from None


def changed_options(game: Any, other: Any) -> dict[str, Any]:
    """Those for which `with_options(game, ...)` gives `other`."""
    if other is game or other == game:
        return {}
    before, after = game.__getstate__(), other.__getstate__()
    return {name: value for name, value in after.items() if value != before[name]}


def cost_of(state: State) -> int:
    """That of judging one position, beside other sizes of the game."""
    shapes = shapes_of(state)
    return math.prod(shapes.sides if shapes else ())


def mix_of_games(game: Game, recipe: Recipe) -> list[tuple[Game, float, int]]:
    """The game and each variant, with its games in a round and how many are played in step.

    A game's cost grows with the cells twice over: more moves, and dearer ones.
    """
    games = [game, *(with_options(game, options) for options in recipe.variants)]
    others = len(recipe.variants)
    work = list[float](recipe.shares) or [1, *[_VARIANTS_SHARE / max(others, 1)] * others]
    costs = [cost_of(one.new_state()) ** 2 for one in games]
    ratios = [min(costs[0] / cost, 1.5) for cost in costs]
    return [
        (one, recipe.games * share / work[0] * ratio, math.ceil(recipe.in_step * ratio))
        for one, share, ratio in zip(games, work, ratios, strict=True)
    ]


def longest_opening(game: Game, recipe: Recipe) -> int:
    """Short games from all over give more independent results than long ones from the start."""
    if recipe.opening_moves is not None:
        return recipe.opening_moves
    random, tries = np.random.default_rng(0), round(_LONGEST_OPENING / _OPENING_SHARE)
    lengths = [len(random_moves(game, tries, random).moves) for _ in range(_TRIAL_GAMES)]
    return max(round(_OPENING_SHARE * sum(lengths) / _TRIAL_GAMES), 1)


def random_moves(game: Game, tries: int, random: np.random.Generator) -> State:
    """A try that would end the game is left out. A pass is tried only if it is forced."""
    passes = passes_of(state := game.new_state())
    for _move in range(tries):
        legal, after = legal_actions(state), state.copy()
        choices = [action for action in legal if action not in passes] or legal
        after.play(choices[int(random.random() * len(choices))])
        state = state if after.outcome else after
    return state


def opening_hook(game: Game, net: Net | None) -> Any:
    """It may change what only the game's own planes show, so a net must not be blind to those."""
    state = game.new_state()
    is_blind = net and find_hook(state, "write_planes") and not net.view_of(state).has_own_planes
    return None if is_blind else find_hook(state, "opening")


def as_the_game_opens(
    hook: Any, game: Game, state: State, net: Net | None, handicap: float, random: Any
) -> tuple[Game, State]:
    offered, taken = {"value": net and net.value, "handicap": handicap}, inspect.signature(hook)
    wanted = {name: one for name, one in offered.items() if name in taken.parameters}
    answer = hook(game, list(state.moves), random, **wanted)
    if not (isinstance(answer, tuple) and len(answer) == 2 and type(answer[0]) is type(game)):
        raise ValueError(f"the hook opening must return a game and its moves, not {answer!r}")
    return answer[0], replay(*answer)
