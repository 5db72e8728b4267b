"""Alpha-beta, to the end of the game or to a depth. The first player maximises.

The stack is arrays, so the kernel can return to Python now and then, where Ctrl-C is heard.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...envs.compiling.kernels import inlined, inlined_kernel
from ...envs.compiling.methods import game_kernel
from ...envs.compiling.structs import Array, Struct, clear, field, signed
from ...envs.hooks import NO_KEY, NO_LEGAL_MOVE, Hooks, player_to_move, result_of
from ..search.simulator import checked_count
from .table import hash_of, look_up, store

WIN = 1e12  # beyond any margin. With a depth, each ply that a win takes costs 1
PAUSED, FINISHED, TOO_DEEP = range(3)
NO_TABLE, BY_BYTES, BY_KEY = range(3)  # how a position is known
AS_LISTED, BY_LOOKING, BY_ORDER_MOVES, BY_SOLVER_MOVES = range(4)  # how moves are ordered
_HISTORY_RATE = 0.002
_LEAST_STORED = 24  # moves. A smaller search costs less to repeat than to keep in the table
KEY_WORDS = 2  # that come before the observation in an identity


class Frame(Struct):
    alpha: float = field(np.float64)
    beta: float = field(np.float64)
    best: float = field(np.float64)
    player: int = field(np.int64)
    count: int = field(np.int64)  # of the moves that are listed
    tried: int = field(np.int64)
    chosen: int = field(np.int64)  # the first of the best so far
    hashed: int = field(np.int64)  # or -1 to keep it out of the table
    work_before: int = field(np.int64)


class Progress(Struct):
    ply: int = field(np.int64)
    work: int = field(np.int64)  # moves made
    stored: int = field(np.int64)
    moves_before: int = field(np.int64)  # the root's
    depth: int = field(np.int64)  # or 0 for none
    identity: int = field(np.int64)
    order: int = field(np.int64)


class Stack(NamedTuple):
    """The first axis is the ply. An identity is a view of the position, or of the observation."""

    positions: Array
    observations: Array
    identities: Array
    frames: Array
    moves: Array
    # By action.
    mask: Array
    scores: Array
    cutoffs: Array  # for each player: the history heuristic
    history: Array
    rng: Array
    progress: Array


@game_kernel
def search(rules: Hooks, stack: Stack, tags: Array, identities: Array, pause_at: int) -> int:
    """It goes on from where it paused. The root's frame ends up with the answer."""
    positions, frames, moves, progress = (
        stack.positions,
        stack.frames,
        stack.moves,
        stack.progress[0],
    )
    while progress["work"] < pause_at:
        ply = progress["ply"]
        frame = frames[ply]
        alpha, beta = _window(frame)
        if frame["tried"] == frame["count"] or alpha >= beta:
            if ply == 0:
                return FINISHED
            value, ply, work = frame["best"], ply - 1, progress["work"] - frame["work_before"]
            if frame["hashed"] >= 0 and work >= _LEAST_STORED:
                low = signed(value) if value > frame["alpha"] else -1
                high = signed(value) if value < frame["beta"] else 1
                store(tags, identities, stack.identities[ply + 1], frame["hashed"], low, high, work)
                progress["stored"] += 1
            if alpha >= beta and progress["order"] == BY_LOOKING:
                _reward(stack.cutoffs[frame["player"]], moves[ply + 1], frame["tried"] - 1)
            progress["ply"] = ply
        elif ply + 2 >= len(positions):
            return TOO_DEEP
        else:
            rules.copy_position(positions[ply + 1], positions[ply])
            rules.play(positions[ply + 1], signed(moves[ply, frame["tried"]]), stack.history)
            frame["tried"] += 1
            progress["work"] += 1
            value = _enter(rules, stack, tags, identities, ply + 1, alpha, beta)
            if math.isnan(value):
                progress["ply"] = ply + 1
                continue
        frame = frames[ply]
        if value < frame["best"] if frame["player"] else value > frame["best"]:
            frame["best"], frame["chosen"] = value, moves[ply, frame["tried"] - 1]
    return PAUSED


@inlined
def _window(frame: Any) -> tuple[float, float]:
    if frame["player"]:
        return frame["alpha"], min(frame["beta"], frame["best"])
    return max(frame["alpha"], frame["best"]), frame["beta"]


@inlined
def _enter(
    rules: Hooks, stack: Stack, tags: Array, identities: Array, ply: int, alpha: float, beta: float
) -> float:
    """The value, or a bound outside the window. If it takes a search: NaN, and a frame for that."""
    position, frame, progress = stack.positions[ply], stack.frames[ply], stack.progress[0]
    if rules.is_over(position):
        return result_of(rules, position) * (WIN - ply if progress["depth"] else 1.0)
    if ply == progress["depth"]:
        return float(rules.estimate_margin(position))
    known = math.nan if progress["depth"] else float(rules.known_result(position))
    if not math.isnan(known):
        return known
    player, identity, hashed = player_to_move(rules, position), stack.identities[ply], -1
    if progress["identity"] == BY_KEY:
        identity[0], identity[1] = (
            rules.key(position),
            2 * (progress["moves_before"] + ply) + player,
        )
        clear(identity[KEY_WORDS:], len(identity) - KEY_WORDS)
        rules.write_observation(position, player, stack.observations[ply])
    if progress["identity"] == BY_BYTES or (
        progress["identity"] == BY_KEY and identity[0] != NO_KEY
    ):
        hashed = hash_of(identity)
        low, high = look_up(tags, identities, identity, hashed)
        if low >= beta or high <= alpha:
            return float(low if low >= beta else high)
    frame["work_before"], frame["count"] = progress["work"], _list_moves(rules, stack, ply)
    if frame["count"] == 0:
        return 2.0 * player - 1
    frame["alpha"], frame["beta"], frame["hashed"] = alpha, beta, hashed
    frame["player"], frame["tried"], frame["best"] = player, 0, math.inf if player else -math.inf
    return math.nan


@inlined
def _list_moves(rules: Hooks, stack: Stack, ply: int) -> int:
    """How many are to be tried. It is 0 where the game knows that all of them lose."""
    position, moves, mask = stack.positions[ply], stack.moves[ply], stack.mask
    order, history = stack.progress[0]["order"], stack.history
    if order == BY_ORDER_MOVES:
        clear(stack.scores, len(mask))
        count = rules.order_moves(position, moves, stack.rng, stack.scores, history, mask)
        return checked_count(moves, signed(count))
    if order == BY_SOLVER_MOVES:
        clear(stack.scores, len(mask))
        rules.solver_moves(position, stack.scores, history)
        return _list_scored(stack.scores, moves)
    clear(mask, len(mask))
    rules.write_mask(position, mask, history)
    count = _list_flagged(mask, moves)
    return count if order == AS_LISTED or count == 1 else _look_ahead(rules, stack, ply, count)


@inlined
def _look_ahead(rules: Hooks, stack: Stack, ply: int, count: int) -> int:
    """A win at once is enough. Else moves that leave few replies come first, or that did well."""
    position, child, moves = stack.positions[ply], stack.positions[ply + 1], stack.moves[ply]
    player, mask = player_to_move(rules, position), stack.mask
    stack.progress[0]["work"] += count
    for index in range(count):
        action = signed(moves[index])
        rules.copy_position(child, position)
        rules.play(child, action, stack.history)
        score = stack.cutoffs[player, action]
        if rules.is_over(child):
            if result_of(rules, child) == 1 - 2 * player:
                moves[0] = action
                return 1
        elif player_to_move(rules, child) != player:
            clear(mask, len(mask))
            rules.write_mask(child, mask, stack.history)
            score -= _count_flagged(mask)
        _insert(moves, stack.scores, index, action, score)
    return count


@inlined_kernel
def _list_flagged(mask: Array, moves: Array) -> int:
    count = 0
    for action in range(len(mask)):
        moves[count] = action
        count += mask[action]
    if count == 0:
        raise ValueError(NO_LEGAL_MOVE)
    return count


@inlined_kernel
def _list_scored(scores: Array, moves: Array) -> int:
    count = 0
    for action in range(len(scores)):
        if scores[action] > 0:
            _insert(moves, scores, count, action, scores[action])
            count += 1
    return count


@inlined_kernel
def _count_flagged(mask: Array) -> int:
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    return count


@inlined_kernel
def _insert(moves: Array, scores: Array, place: int, action: int, score: float) -> None:
    while place and scores[place - 1] < score:
        moves[place], scores[place], place = moves[place - 1], scores[place - 1], place - 1
    moves[place], scores[place] = action, score


@inlined_kernel
def _reward(cutoffs: Array, moves: Array, place: int) -> None:
    """The move at `place` was good enough, and those before it were not."""
    for index in range(place):
        cutoffs[moves[index]] -= _HISTORY_RATE * (1 + cutoffs[moves[index]])
        cutoffs[moves[place]] += _HISTORY_RATE * (1 - cutoffs[moves[place]])
