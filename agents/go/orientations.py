"""One stand-in for a board in all 16 ways of turning it and swapping its colours.

What is judged on the stand-in cannot depend on how the board lay.
"""

import numpy as np

from ...envs.compiling.structs import Array
from .regions import Points, Stones


def turns_of_board(size: int) -> list[Array]:
    """For each of the eight symmetries, the point that each point comes from."""
    points = np.arange(size * size).reshape(size, size)
    return [np.rot90(grid, turns) for grid in (points, points.T) for turns in range(4)]


class StandIn:
    def __init__(self, stones: Stones) -> None:
        board = stones.to_array().ravel()
        ways = [(order, sign) for order in turns_of_board(stones.size) for sign in (1, -1)]
        least = min((sign * board[order] for order, sign in ways), key=np.ndarray.tobytes)
        self.stones = Stones.from_array(least)
        # A symmetrical board becomes its stand-in in several ways, which must all agree.
        self._ways = [
            (one.ravel(), sign) for one, sign in ways if (sign * board[one] == least).all()
        ]

    def original_points(self, points: Points) -> Points:
        return frozenset.intersection(
            *(frozenset(order[list(points)].tolist()) for order, _ in self._ways)
        )

    def original_owners(self, owners: Array) -> Array:
        each = [sign * owners[order.argsort()] for order, sign in self._ways]
        return np.mean(each, 0)  # type: ignore[no-any-return]
