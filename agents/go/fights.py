"""The small regions between safe stones, where an exact search overrules the estimate."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...envs.compiling.structs import Array
from .benson import safe_stones
from .capture_search import CAPTURED, MOST_NODES, SURE_EYES, SURVIVES, UNKNOWN, Fight, fight_out
from .regions import Points, Stones

_OWNED = 0.5  # as an owner: the point is that side's in three playouts of four
_STATES_A_CHAIN, _STATES_A_BOARD = 60_000, 150_000
_MOST_INNER_POINTS = 16
_MOST_STRAYS = 3  # in a dead chain that does not spoil an eye


def searched_dead(stones: Stones, owners: Array, dead: Points) -> Points:
    """`dead`, less the chains that cannot be captured, and with those that cannot be saved.

    That must hold whoever moves first. If it does not, only the players know what they agreed.
    """
    walls, left = _walls(stones, owners, dead), _STATES_A_BOARD
    for region in sorted(_regions(stones, walls), key=len):
        if len((graph := _Graph(stones, walls, region)).nodes) <= MOST_NODES:
            dead, left = _settle(stones, graph, dead, left)
    return dead


def _settle(stones: Stones, graph: "_Graph", dead: Points, left: int) -> tuple[Points, int]:
    """The dead stones after one region's searches, and the states that are `left` then."""
    too_hard, killed = set[tuple[int, bool]](), set[int]()
    for colour, chain in sorted(graph.chains, key=lambda one: (not one[1] & dead, -len(one[1]))):
        is_dead, rivals = chain <= dead, graph.region & stones.of(-colour) - dead
        # Playouts find other kills, but they never give up stones to make a killing shape.
        looks_like_seki = stones.liberties(min(chain)) & stones.around(rivals)
        if (is_dead or looks_like_seki or colour in killed) and (colour, is_dead) not in too_hard:
            answer, states = graph.attack(chain, -colour, is_dead, min(left, _STATES_A_CHAIN))
            left = max(left - states, 0)
            if answer == UNKNOWN:
                too_hard.add((colour, is_dead))
            elif answer == SURVIVES and is_dead:
                dead -= chain
            elif answer == CAPTURED and not is_dead:
                dead, killed = dead | chain, killed | {colour}
    return dead, left


def _walls(stones: Stones, owners: Array, dead: Points) -> Stones:
    """Each side's chains whose life rests on no capture, and its wide spaces, as if filled."""
    walls, wide = Stones(stones.size, frozenset(), frozenset()), {}
    for colour in (1, -1):
        own, empty = stones.of(colour), stones.of(0)
        strays = (one for one in stones.split(dead - own) if len(one) <= _MOST_STRAYS)
        owned = frozenset(np.flatnonzero(colour * owners > _OWNED).tolist())
        spaces = stones.split(owned & empty.union(*strays))
        wide[colour] = [space for space in spaces if len(space & empty) >= SURE_EYES]
        eyes = [one for one in spaces if stones.around(one) <= one | own - dead]
        walls = walls.adding(safe_stones(stones, own - dead, eyes, wide[colour]), colour)
    contested = stones.around(stones.black - walls.black | stones.white - walls.white)
    for colour, spaces in wide.items():
        walls = walls.adding(frozenset().union(*spaces) - dead - contested, colour)
    return walls


def _regions(stones: Stones, walls: Stones) -> Iterator[Points]:
    """Those with stones in them, less the points along a wall that touch nothing in doubt."""
    between = walls.of(0)
    inner = between - stones.around(walls.black | walls.white)
    weak = between - stones.of(0)
    for region in stones.split(between & (weak | inner | stones.around(weak | inner))):
        if (
            region & stones.black
            and region & stones.white
            and len(region & inner - weak) <= _MOST_INNER_POINTS
        ):
            yield region


class _Graph:
    """A region as the search takes it. A long chain is one node."""

    def __init__(self, stones: Stones, walls: Stones, region: Points) -> None:
        self.region, self._stones, self._empty = region, stones, region & stones.of(0)
        self._by_wall = {one: stones.around(walls.of(one)) & region for one in (1, -1)}
        self.chains = [(c, one) for c in (1, -1) for one in stones.split(region & stones.of(c))]
        long = [chain for _, chain in self.chains if len(chain) >= SURE_EYES]
        self._outer = {chain: self._outer_liberties(chain, -c) for c, chain in self.chains}
        outer = frozenset().union(*self._outer.values())

        def urgency(point: int) -> tuple[bool, int, int]:
            """A vital point has the most room around it."""
            return point not in outer, -len(stones.around([point]) & self._empty - outer), point

        points = sorted(region.difference(*long), key=urgency)
        self.nodes = [*(frozenset([point]) for point in points), *long]
        self._bit = {point: 1 << at for at, node in enumerate(self.nodes) for point in node}

    def attack(
        self, chain: Points, colour: int, is_first: bool, most_states: int
    ) -> tuple[int, int]:
        """What comes of it when `colour` attacks, and how many states it took to tell."""
        sides, bits, stones = (colour, -colour), self._bits, self._stones
        after, barred = np.zeros(len(self.nodes), np.int64), {1: 0, -1: 0}
        for owner, one in self.chains:
            barred[owner] |= bits(self._outer[one])
            for point in self._outer[one]:
                earlier = bits(self._outer[one]) & self._bit[point] - 1
                after[self._bit[point].bit_length() - 1] = earlier
        moves = (1 << len(self.nodes)) - 1 | 1 << MOST_NODES
        fight = Fight(
            np.array([bits(stones.around(node) - node) for node in self.nodes]),
            np.array([len(node) for node in self.nodes]),
            after,
            np.array([bits(self._by_wall[side]) for side in sides]),
            np.array([moves & ~barred[side] for side in sides]),
        )
        own, other = (bits(stones.of(side)) for side in sides)
        return fight_out(fight, (own, other, 0, 1 - is_first), self._bit[min(chain)], most_states)

    def _outer_liberties(self, chain: Points, enemy: int) -> Points:
        """Those that can only be filled from the enemy's wall, in an order that does not matter."""
        along = self._empty & self._by_wall[enemy] - self._by_wall[-enemy]
        others = self._empty.union(*(one for _, one in self.chains)) - along - chain
        return self._stones.around(chain) & along - self._stones.around(others)

    def _bits(self, points: Iterable[int]) -> int:
        return sum({self._bit.get(point, 0) for point in points})
