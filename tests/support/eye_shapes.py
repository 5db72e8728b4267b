"""White groups with one large eye, which Black has filled but for two points."""

import numpy as np

from jigo.envs import Go

SIZE = 13
SIDES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
AROUND = [*SIDES, (1, 1), (1, -1), (-1, 1), (-1, -1)]


def beside(points, steps=SIDES):
    return {
        (row + down, column + right) for row, column in points for down, right in steps
    } - points


def is_killing_shape(points):
    """The proverbs' list: one point touches all the others, or all but one that makes a square."""
    for point in points:
        others = points - beside({point}) - {point}
        if not others or (len(others) == 1 and len(beside(others) & points) == 2):
            return True
    return False


def random_shape(rng, place="centre"):
    """The position, the white stones, the black ones inside, and whether Black can kill."""
    corner = {"centre": (5, 6), "side": (0, 6), "corner": (0, 0)}[place]
    rows = range(2, 9) if place == "centre" else range(7)
    columns = range(8) if place == "corner" else range(2, 11)
    room = {(row, column) for row in rows for column in columns}
    inside = {corner}
    for _ in range(rng.randint(1, 5)):
        inside.add(rng.choice(sorted(beside(inside) & room)))
    shared = set(rng.sample(sorted(beside(inside) & room), 2))
    board = {(row, column) for row in range(SIZE - 2) for column in range(SIZE)}
    white = beside(inside | shared, AROUND) & board
    chain = {max(white)}
    while more := beside(chain) & white:
        chain |= more
    if chain != white or not all(beside({point}) & white for point in shared):
        return random_shape(rng, place)
    # With liberties outside White could capture, which helps only if the shape then lives.
    count = rng.randint(0, 3) * is_killing_shape(inside)
    outside = set(rng.sample(sorted(beside(white) & board - inside - shared), count))
    black = board - white - shared - outside
    white, inside, black = (sorted(SIZE * r + c for r, c in one) for one in (white, inside, black))
    state = Go(SIZE).new_state()
    try:
        state.set_up(black, white)
    except ValueError:
        return random_shape(rng, place)
    stones = {divmod(at, SIZE) for at in inside}
    return state, white, inside, any(is_killing_shape(stones | {point}) for point in shared)


def turned(state, turns, flips, sign):
    """The position, and for each of its points the one in `state` that it stands for."""
    order = np.rot90(np.arange(state.board.size).reshape(state.board.shape), turns)
    order = (order.T if flips else order).ravel()
    board, twin = sign * state.board.ravel()[order], state.game.new_state()
    twin.set_up(np.flatnonzero(board > 0), np.flatnonzero(board < 0))
    return twin, order
