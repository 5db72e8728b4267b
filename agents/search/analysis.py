"""What a search may spend, and what it found."""

from dataclasses import dataclass

import numpy as np

from ...envs.checks import finite_number, whole_number
from .tree import MAX_SIMULATIONS, ROOT, Tree

TOP_MOVES = 3


@dataclass(frozen=True)
class Budget:
    """A search stops at the first limit it meets. At least one must be given."""

    simulations: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.simulations is None and self.seconds is None:
            raise ValueError("a budget needs simulations, seconds or both")
        if self.simulations is not None:
            whole_number("simulations", self.simulations, 0, MAX_SIMULATIONS)
        if self.seconds is not None:
            finite_number("seconds", self.seconds, low=0)


@dataclass(frozen=True)
class TopMove:
    action: int
    visits: int
    win_rate: float  # for the side to move, a draw counting as half
    line: tuple[int, ...]  # the most visited moves from here, starting with `action`


@dataclass(frozen=True)
class Analysis:
    action: int
    value: float  # of `action`, in [-1, 1], for the side to move
    simulations: int
    top_moves: tuple[TopMove, ...]


def ranked_children(tree: Tree, parent: int) -> list[int]:
    """The tried children: most visited first, then by value, then in the order of trying."""
    first = int(tree.nodes["first_child"][parent])
    children = tree.nodes[first : first + tree.nodes["tried_count"][parent]]
    ranked: list[int] = (first + np.lexsort((-children["total"], -children["visits"]))).tolist()
    return ranked


def summarise(tree: Tree) -> Analysis:
    """For a tree that has had at least one simulation."""
    top_moves = tuple(_top_move(tree, node) for node in ranked_children(tree, ROOT)[:TOP_MOVES])
    best = top_moves[0]
    return Analysis(best.action, 2 * best.win_rate - 1, int(tree.nodes["visits"][ROOT]), top_moves)


def _top_move(tree: Tree, node: int) -> TopMove:
    line = [node]
    while children := ranked_children(tree, line[-1]):
        line.append(children[0])
    actions = tuple(tree.nodes["action"][line].tolist())
    visits, total = int(tree.nodes["visits"][node]), float(tree.nodes["total"][node])
    return TopMove(actions[0], visits, (total / visits + 1) / 2, actions)
