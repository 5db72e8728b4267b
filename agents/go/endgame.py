"""Ending a game with a person, who expects dead stones to come off without being captured."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...envs.go import GoState
from ...envs.go.rule_sets import CHINESE, RuleSet
from ..nets.loading import load_net
from .dead_stones import find_dead
from .life import judge_life, stones_of
from .ownership import owners_by_playouts
from .regions import Stones, enclosed_area
from .review import without_pass

_SECURE = 0.4  # the least expected ownership of a point that needs no further move
_GLANCE_PLAYOUTS = 40
_MOST_IN_DOUBT = 0.15  # of the points. Neutral ones, and a seki, are in doubt at the end too
_CLEANUP_TRIALS = 8  # each takes a judgement


def should_pass(state: GoState, rules: RuleSet = CHINESE, *, net: Any = "go") -> bool:
    """Whether the game is settled for the side to move, once the dead stones are taken off.

    It is if no point is in doubt and no neutral point can be taken. In answer to a pass, it is
    enough that those points cannot change the winner.
    """
    stones = stones_of(state)
    if _share_in_doubt(stones) > 1 / 3:
        return False  # this spares most moves of a game the full judgement
    dead, owners = find_dead(stones, load_net(net, "auto"))
    living, points = stones.without(dead), stones.size**2
    # One colour alone, as after handicap stones, surrounds every point and has secured none.
    is_early = len(stones.black | stones.white) + len(state.moves) < points / 2
    if is_early and not (living.black and living.white):
        return False
    area = enclosed_area(living)
    signs = area.to_array().ravel()
    doubtful = np.count_nonzero((signs != 0) & (owners * signs < _SECURE))
    neutral, colour = area.of(0), 1 - 2 * state.to_play
    if state.moves[-1:] == [points]:
        life = judge_life(state, dead, rules=rules._replace(all_alive=False))
        if abs(life.score) > 2 * doubtful + len(neutral) + abs(life.area.sum() - signs.sum()):
            return True
    legal = state.legal_mask()
    return not doubtful and not any(
        legal[point] and len(living.adding([point], colour).liberties(point)) > 1
        for point in neutral
    )


def view_against_a_person(state: GoState, rules: RuleSet) -> GoState:
    """For an agent's move in a game that is not settled, where a pass is no reason to stop."""
    return without_pass(rules.for_search(state))


def is_unfinished(state: GoState) -> bool:
    """Whether too much is open for a count, as in a record that leaves out the later moves."""
    return _share_in_doubt(stones_of(state)) > _MOST_IN_DOUBT


def _share_in_doubt(stones: Stones) -> float:
    return float(np.mean(abs(owners_by_playouts(stones, _GLANCE_PLAYOUTS)) < _SECURE))


def cleanup_move(state: GoState, preferred: Sequence[int] = (), *, net: Any = "go") -> int:
    """A move towards capturing the opponent's dead stones that loses nothing, or else the pass.

    Among such moves, those in `preferred` come first, in its order.
    """
    stones, colour = stones_of(state), 1 - 2 * state.to_play
    life = judge_life(state, net=net)
    victims = stones.of(-colour).intersection(life.dead)
    liberties = stones.around(victims) & stones.of(0)
    # A liberty may be out of reach until a chain beside the dead stones has been connected.
    besiegers = stones.around(victims | liberties) & stones.of(colour)
    approaches = frozenset().union(*map(stones.liberties, besiegers))
    ranks, legal = {action: rank for rank, action in enumerate(preferred)}, state.legal_mask()

    def after(point: int) -> GoState:
        trial = state.copy()
        trial.play(point)
        return trial

    def urgency(point: int) -> tuple[bool, bool, int, int]:
        is_sacrifice = len(Stones.from_array(after(point).board).liberties(point)) == 1
        return point not in liberties, is_sacrifice, ranks.get(point, len(ranks)), point

    candidates = sorted((point for point in liberties | approaches if legal[point]), key=urgency)
    for point in candidates[:_CLEANUP_TRIALS]:
        if colour * (judge_life(after(point), net=net).area.sum() - life.area.sum()) >= 0:
            return point
    return stones.size**2
