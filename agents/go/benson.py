"""Benson's algorithm (1976): what stays a player's even if that player only ever passes."""

from .regions import Points, Stones

Eyes = dict[Points, set[Points]]  # by chain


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
    vital = _with_two_eyes(stones, vital, dict.fromkeys(regions, 1))
    return frozenset().union(*vital, *(eye for eyes in vital.values() for eye in eyes))


def safe_stones(stones: Stones, own: Points, eyes: list[Points], wide: list[Points]) -> Points:
    """Those of `own` that touch two true `eyes`, or one `wide` space, and are defended."""
    worth = dict.fromkeys(eyes, 1) | dict.fromkeys(wide, 2)
    beside = {chain: stones.around(chain) for chain in stones.split(own)}
    eyes_of = {chain: {eye for eye in worth if eye & around} for chain, around in beside.items()}
    return frozenset().union(*_with_two_eyes(stones, eyes_of, worth))


def _with_two_eyes(stones: Stones, eyes_of: Eyes, worth: dict[Points, int]) -> Eyes:
    """The chains whose eyes are `worth` two, where an eye beside any other chain is false."""
    while weak := [one for one, eyes in eyes_of.items() if sum(map(worth.__getitem__, eyes)) < 2]:
        lost = stones.around(point for chain in weak for point in chain)
        eyes_of = {
            chain: {eye for eye in eyes if not eye & lost}
            for chain, eyes in eyes_of.items()
            if chain not in weak
        }
    return eyes_of
