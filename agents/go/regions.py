"""Chains, regions and area, as sets of actions. Plain Python, for work done once in a game."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = frozenset[int]

_SMALLEST_OPEN_TERRITORY = 4


class Stones(NamedTuple):
    """A board without its history. A colour is 1 for Black, -1 for White and 0 for empty."""

    size: int
    black: Points
    white: Points

    @classmethod
    def from_array(cls, board: NDArray[np.int8]) -> "Stones":
        black, white = (frozenset(np.flatnonzero(board == sign).tolist()) for sign in (1, -1))
        return cls(len(board), black, white)

    def to_array(self) -> NDArray[np.int8]:
        board = np.zeros((self.size, self.size), np.int8)
        board.flat[list(self.black)], board.flat[list(self.white)] = 1, -1
        return board

    def of(self, colour: int) -> Points:
        if colour:
            return self.black if colour > 0 else self.white
        return frozenset(range(self.size**2)) - self.black - self.white

    def adding(self, points: Iterable[int], colour: int) -> "Stones":
        stones = self.of(colour).union(points)
        return self._replace(black=stones) if colour > 0 else self._replace(white=stones)

    def without(self, points: Points) -> "Stones":
        return Stones(self.size, self.black - points, self.white - points)

    def around(self, points: Iterable[int]) -> Points:
        """Every neighbour of one of the points, which may itself be among them."""
        table = _neighbours(self.size)
        return frozenset(neighbour for point in points for neighbour in table[point])

    def flood(self, start: int, within: Points) -> Points:
        table, found, queue = _neighbours(self.size), {start}, [start]
        for point in queue:
            for neighbour in table[point]:
                if neighbour in within and neighbour not in found:
                    found.add(neighbour)
                    queue.append(neighbour)
        return frozenset(found)

    def split(self, points: Points) -> list[Points]:
        """The connected parts of `points`, in the order of their first points."""
        parts: list[Points] = []
        seen: set[int] = set()
        for point in sorted(points):
            if point not in seen:
                parts.append(self.flood(point, points))
                seen |= parts[-1]
        return parts

    def chains(self, colour: int) -> list[Points]:
        return self.split(self.of(colour))

    def liberties(self, stone: int) -> Points:
        chain = self.flood(stone, self.black if stone in self.black else self.white)
        return self.around(chain) - self.black - self.white

    def sole_neighbour(self, region: Points) -> int:
        """The only colour that `region` touches, or 0."""
        border = self.around(region)
        return bool(border & self.black) - bool(border & self.white)


def enclosed_area(stones: Stones) -> Stones:
    """Each side's stones, and the empty regions that touch no others."""
    area = stones
    for region in stones.chains(0):
        if owner := stones.sole_neighbour(region):
            area = area.adding(region, owner)
    return area


def intended_area(stones: Stones) -> Stones:
    """`enclosed_area`, and also territory whose border has a narrow gap. The gap stays neutral."""
    area = enclosed_area(stones)
    neutral = area.of(0)
    by_black, by_white = (stones.around(stones.of(colour)) & neutral for colour in (1, -1))
    front = by_black & (by_white | stones.around(by_white)) | by_white & stones.around(by_black)
    for region in stones.split(neutral - front):
        gap = stones.around(region) & front
        is_roomy = len(region) >= max(_SMALLEST_OPEN_TERRITORY, 2 * len(gap))
        if is_roomy and (owner := stones.sole_neighbour(region)):
            area = area.adding(region, owner)
    return area


@functools.cache
def _neighbours(size: int) -> list[tuple[int, ...]]:
    return [
        tuple(
            (row + down) * size + column + right
            for down, right in ((-1, 0), (0, -1), (0, 1), (1, 0))
            if 0 <= row + down < size and 0 <= column + right < size
        )
        for row in range(size)
        for column in range(size)
    ]
