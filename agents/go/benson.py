"""Benson's algorithm (1976): what stays a player's even if that player only ever passes."""

from .regions import Points, Stones


def pass_alive_area(stones: Stones, colour: int) -> Points:
    """The chains that cannot be captured, and their eyes, where no enemy stone can live."""
    empty = stones.of(0)
    chains = stones.chains(colour)
    regions = stones.split(empty | stones.of(-colour))
    # A region is vital to a chain if each of its empty points is a liberty of that chain.
    vital = {}
    for chain in chains:
        around = stones.around(chain)
        vital[chain] = {part for part in regions if part & around and part & empty <= around}
    while weak := [chain for chain, eyes in vital.items() if len(eyes) < 2]:
        lost = stones.around(point for chain in weak for point in chain)
        vital = {
            chain: {eye for eye in eyes if not eye & lost}
            for chain, eyes in vital.items()
            if chain not in weak
        }
    return frozenset().union(*vital, *(eye for eyes in vital.values() for eye in eyes))
