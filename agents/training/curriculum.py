"""Which games a round plays, and how each begins."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...envs import Game, State
from ...envs.declared import passes_of
from ...envs.game import legal_actions
from ..nets.net import Net

# From the rules, the net that will play, if any, and a generator: one game's rules and its state.
Opening = Callable[[Game, Net | None, np.random.Generator], tuple[Game, State]]

_LONGEST_OPENING, _TRIAL_GAMES = 16, 16


def random_opening(
    game: Game, _: Net | None, random: np.random.Generator, share: float = 0.3, longest: int = 4
) -> tuple[Game, State]:
    """Positions that self-play would never reach still come up against other players."""
    passes = passes_of(state := game.new_state())
    for _move in range(random.integers(1, longest + 1) if random.random() < share else 0):
        if choices := [action for action in legal_actions(state) if action not in passes]:
            after = state.copy()
            after.play(choices[random.integers(len(choices))])
            state = state if after.outcome else after
    return game, state


class Assignment(NamedTuple):
    """Games that are played in step."""

    game: Game
    seeds: list[int]
    opening: Opening = random_opening
    reduces_visits: bool = False  # whether decided games are finished cheaply


class Task(NamedTuple):
    """One kind of game in a run. Its assignment has no seeds."""

    assignment: Assignment
    games: float  # in a round
    relative_batch: float = 1.0  # how many are played in step, beside the main kind's


def plain_curriculum(game: Game, games: int, random_share: float, is_known: bool) -> list[Task]:
    """Self-play soon narrows to a few lines, so an unknown game's openings reach its middle."""
    longest = 4 if is_known else min(max(_random_length(game) // 2, 1), _LONGEST_OPENING)
    opening = functools.partial(random_opening, share=random_share, longest=longest)
    return [Task(Assignment(game, [], opening), games)]


def _random_length(game: Game) -> int:
    """The mean over a few random games, each cut off once it is long enough not to matter."""
    random, moves = np.random.default_rng(0), 0
    for _game in range(_TRIAL_GAMES):
        state = game.new_state()
        for _move in range(4 * _LONGEST_OPENING):
            if state.outcome is None:
                state.play(int(random.choice(legal_actions(state))))
                moves += 1
    return moves // _TRIAL_GAMES


def assignments(
    curriculum: list[Task], number: int, most_in_step: int, random: np.random.Generator
) -> Iterator[Assignment]:
    """Those of round `number`. The main kind comes last, as its games are usually the shortest."""
    for assignment, games, relative_batch in reversed(curriculum):
        count = math.ceil(games * number) - math.ceil(games * (number - 1))
        seeds, in_step = (
            random.integers(2**63, size=count),
            math.ceil(most_in_step * relative_batch),
        )
        for first in range(0, count, in_step):
            yield assignment._replace(seeds=seeds[first : first + in_step].tolist())
