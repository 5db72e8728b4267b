"""Where handicap stones go."""

import itertools

from .state import GoState, Move, Setup, steps_of


def fixed_handicap(size: int, count: int) -> list[int] | None:
    """The points of GTP's fixed placement, or None where it has none."""
    most = 0 if size < 7 else 4 if size == 7 or size % 2 == 0 else 9
    if not 2 <= count <= most:
        return None
    near = 3 if size >= 13 else 2
    far, middle = size - 1 - near, size // 2
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    has_centre = count > 4 and count % 2
    places = (corners + sides)[: count - has_centre] + [(middle, middle)] * has_centre
    return [row * size + column for row, column in places]


def free_handicap(size: int, count: int) -> list[int]:
    """The fixed points as far as they go, and then each time the point with the most room."""
    fixed = (fixed_handicap(size, stones) for stones in range(min(count, 9), 1, -1))
    points = next(filter(None, fixed), [])

    def room(point: int) -> tuple[int, int]:
        row, column = divmod(point, size)
        edge = min(row, column, size - 1 - row, size - 1 - column)
        gaps = [(row - other // size) ** 2 + (column - other % size) ** 2 for other in points]
        return min([(edge + 1) ** 2 * 2, *gaps]), edge

    while len(points) < count:
        points.append(max(range(size * size), key=room))
    return points


def handicap_of(state: GoState) -> int:
    """Black's stones before White's first turn, whether set up or played. One is no handicap."""
    size, steps, black = state.game.board_size, steps_of(state), set[int]()
    for step in itertools.takewhile(lambda step: isinstance(step, Setup), steps):
        assert isinstance(step, Setup)
        if step.white:
            return 0  # a problem, or a game taken up in the middle
        black = black - set(step.empty) | set(step.black)
    if len(black) < 2:
        moves = [step for step in steps if isinstance(step, Move)]
        first = list(itertools.takewhile(lambda move: move.player == 0, moves))
        black |= {move.action for move in first} - {size**2}
        if _is_diagram(black, moves[len(first) :], size):
            return 0
    return len(black) if len(black) > 1 else 0


def _is_diagram(first: set[int], later: list[Move], size: int) -> bool:
    """GTP enters a position as moves. Then the first stones touch, and no turns are taken later."""
    touch = any(at + size in first or (at % size and at - 1 in first) for at in first)
    pairs = itertools.pairwise(later)
    return touch and any(one.player == then.player and one.action < size**2 for one, then in pairs)
