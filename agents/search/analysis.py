"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...envs.compiling.kernels import kernel
from ...envs.compiling.structs import Array, signed
from .tree import LOSS, MAX_DEPTH, ROOT, UNPROVEN, WIN, Tree, children_of, find_child, root_children


@dataclass(frozen=True)
class TopMove:
    """One of the moves that a search tried.

    Attributes:
        action: The move.
        visits: The simulations that began with it.
        win_rate: From 0 to 1, for the side to move. A draw counts as half.
        line: The best moves from here, starting with `action`.
        proven: Whether `win_rate` is exact.
        prior: The net's probability for it, or else an equal share.

    Examples:
        >>> best = make_agent("mcts").analyse(TicTacToe().new_state()).top_moves[0]
        >>> best.line[0] == best.action
        True
    """

    action: int
    visits: int
    win_rate: float
    line: tuple[int, ...]
    proven: bool = False
    prior: float = 0.0


@dataclass(frozen=True)
class Analysis:
    """What a search found. Values lie in [-1, 1], and are for the side to move.

    Attributes:
        action: A proven win, or else the most visited move that is not a proven loss.
            `mcts-value` goes by a lower confidence bound instead of the visits.
        value: That move's.
        simulations: Those of this call.
        top_moves: The best that were tried, `action` first.
        root_value: The mean over all the simulations.
        priors: Shape (actions,), float32: the net's policy, or else equal shares.
        policy: Shape (actions,), float32: each move's share of the visits.

    Examples:
        >>> analysis = make_agent("mcts").analyse(TicTacToe().new_state())
        >>> analysis.policy.shape, int(analysis.policy.argmax()) == analysis.action
        ((9,), True)
    """

    action: int
    value: float
    simulations: int
    top_moves: tuple[TopMove, ...]
    root_value: float = 0.0
    # These are not fields, so that `dataclasses.asdict` gives what JSON can hold.
    priors = policy = np.zeros(0, np.float32)


def tried_moves(trees: Sequence[Tree]) -> list[TopMove]:
    """The tried moves of one or more searches of a position, best first, with no lines yet.

    Proven wins lead and proven losses trail. Otherwise visits decide, then the value, and then the
    order of trying.
    """
    moves: dict[int, TopMove] = {}
    for tree in trees:
        block = root_children(tree)
        columns = (block[name].tolist() for name in ("action", "visits", "mean", "proof"))
        for action, visits, mean, proof in zip(*columns, strict=True):
            if visits:
                move = TopMove(action, visits, (mean + 1) / 2, (action,), proof != UNPROVEN)
                moves[action] = _pool(moves[action], move) if action in moves else move

    def merit(move: TopMove) -> tuple[float, int, float]:
        return move.win_rate if move.proven else 0.5, move.visits, move.win_rate

    return sorted(moves.values(), key=merit, reverse=True)


def best_line(trees: Sequence[Tree], action: int) -> tuple[int, ...]:
    """`action`, followed as far as the tree that knows it best goes."""
    known = [(tree, node) for tree in trees if (node := find_child(tree, ROOT, action)) >= 0]
    if not known:
        return (action,)
    if len(known) > 1:
        known = [max(known, key=lambda entry: int(entry[0].nodes["visits"][entry[1]]))]
    line = np.empty(MAX_DEPTH, np.int32)
    return tuple(line[: _write_line(*known[0], line)].tolist())


def summary(
    trees: Sequence[Tree], ranking: list[TopMove], simulations: int, top: int, priors: Array
) -> Analysis:
    """A proof ends a search before the visits gather, so a proven choice has the whole policy."""
    best, policy = ranking[0], np.zeros(len(priors), np.float32)
    value = root_value = 2 * best.win_rate - 1
    if not best.proven and (visits := sum(move.visits for move in ranking)):
        for move in ranking:
            policy[move.action] = move.visits / visits
        root_value = 2 * sum(move.visits * move.win_rate for move in ranking) / visits - 1
    else:
        policy[best.action] = 1
    top_moves = tuple(
        replace(move, line=best_line(trees, move.action), prior=priors.item(move.action))
        for move in ranking[:top]
    )
    found = Analysis(best.action, value, simulations, top_moves, root_value)
    vars(found).update(priors=priors, policy=policy)
    return found


def _pool(one: TopMove, other: TopMove) -> TopMove:
    visits = one.visits + other.visits
    if one.proven or other.proven:
        return replace(one if one.proven else other, visits=visits)
    wins = one.visits * one.win_rate + other.visits * other.win_rate
    return replace(one, visits=visits, win_rate=wins / visits)


@kernel
def _write_line(tree: Tree, node: int, line: Array) -> int:
    length = 0
    while node >= 0 and length < len(line):
        line[length] = tree.nodes[node].action
        length += 1
        parent, node, best = tree.nodes[node], -1, (-2, 0, 0.0)
        for index in children_of(parent):
            child = tree.nodes[index]
            merit = (child.proof == WIN) - (child.proof == LOSS), signed(child.visits), child.mean
            if child.visits > 0 and merit > best:
                node, best = signed(index), merit
    return length
