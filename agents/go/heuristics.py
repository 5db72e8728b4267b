"""Levels 1 to 3: each scores the legal points without searching, and plays the best."""

import numpy as np

from ...envs.compiling.kernels import inlined, kernel
from ...envs.compiling.rng import chance, random_below
from ...envs.compiling.structs import Array, copy_struct, unsigned
from ...envs.go import turns
from ...envs.go.board import (
    EDGE,
    EMPTY,
    Goban,
    diagonals,
    in_atari,
    neighbours,
    opposite,
    place_stone,
    point_at,
)
from ...envs.go.knowledge.passing import wins_by_passing
from ...envs.go.knowledge.priors import guess_worth, line_of
from ...envs.go.knowledge.tactics import (
    count_liberties,
    is_own_eye,
    is_self_atari,
    is_sensible,
    stones_in_atari,
)

LEVEL_1_SEES_CAPTURES = 40  # percent of its moves
_NEVER = -np.inf

# Level 3's weights, in points of area.
_OWN_STONE_BY_LIBERTIES = (0.0, -1.0, 0.7, 0.95, 1.0)  # the opponent moves next
_ENEMY_STONE_BY_LIBERTIES = (0.0, 0.4, 0.8, 0.95, 1.0)
_EYE = 0.5
_SHAPE = 5.0
_NOISE = 0.5


@kernel
def choose_action(positions: Array, history: Array, boards: Array, rng: Array, level: int) -> int:
    """`boards` is working space: one `Goban`."""
    position = positions[0]
    board, colour = position.board, position.to_play
    best, best_score = unsigned(turns.PASS), _NEVER
    sees_captures = level > 1 or chance(rng, LEVEL_1_SEES_CAPTURES)
    for slot in range(0 if wins_by_passing(position) else board.empty_count):
        point = unsigned(board.empties[slot])
        is_legal = turns.judge(position, history, point) == turns.LEGAL
        if not is_legal or is_own_eye(board, point, colour):
            continue
        score = random_below(rng, 2**20) / 2**20
        if level == 3:
            score = _NOISE * score + _score_by_trying(position, point, boards[0])
        elif sees_captures:
            score += 2 * stones_in_atari(board, point, opposite(colour))
        if level == 2:
            is_rash = is_self_atari(board, point, colour)
            score += -1 if is_rash else 2 * stones_in_atari(board, point, colour)
            score -= 0.5 * (line_of(point, board.size) == 0)
        if score > best_score:
            best, best_score = point, score
    return turns.action_of(best, board.size)


@kernel
def choose_actions(
    positions: Array,
    histories: Array,
    chosen: Array,
    boards: Array,
    rng: Array,
    level: int,
    actions: Array,
) -> None:
    for index in range(len(positions)):
        if chosen[index]:
            actions[index] = choose_action(positions[index:], histories[index], boards, rng, level)


@inlined
def _score_by_trying(position: turns.Position, point: int, trial: Goban) -> float:
    board, colour = position.board, position.to_play
    if not is_sensible(board, point, colour):
        return _NEVER
    shape = _SHAPE * guess_worth(position, point, trial)
    copy_struct(trial, board)
    place_stone(trial, point, colour)
    return shape + _estimate_lead(trial, colour)


@inlined
def _estimate_lead(board: Goban, colour: int) -> float:
    """Stones count by how well they breathe, and empty points by whose stones are near."""
    lead = 0.0
    for row in range(board.size):
        for column in range(board.size):
            point = point_at(row, column)
            if board.colour[point] == EMPTY:
                eye = is_own_eye(board, point, colour) - is_own_eye(board, point, opposite(colour))
                lead += _influence(board, point, colour) + _EYE * eye
            elif board.colour[point] == colour:
                lead += _OWN_STONE_BY_LIBERTIES[count_liberties(board, point, 4)[0]]
            else:
                lead -= _ENEMY_STONE_BY_LIBERTIES[count_liberties(board, point, 4)[0]]
    return lead


@inlined
def _influence(board: Goban, point: int, colour: int) -> float:
    pull = 0.0
    for neighbour in neighbours(point):
        pull += 0.7 * _allegiance(board, neighbour, colour)
        if board.colour[neighbour] == EMPTY:
            pull += 0.35 * _allegiance(board, unsigned(2 * neighbour - point), colour)
    for diagonal in diagonals(point):
        pull += 0.45 * _allegiance(board, diagonal, colour)
    return min(max(pull, -1.0), 1.0)


@inlined
def _allegiance(board: Goban, point: int, colour: int) -> int:
    if board.colour[point] in (EMPTY, EDGE) or in_atari(board, point):
        return 0
    return 1 if board.colour[point] == colour else -1
