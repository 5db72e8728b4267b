"""Which stones are dead: playouts and the net vote, and then what can be proved overrules them."""

from typing import NamedTuple

from ...envs.compiling.structs import Array
from ..nets.net import Net
from .benson import pass_alive_area
from .fights import searched_dead
from .orientations import StandIn
from .ownership import owners_by_net, owners_by_playouts
from .regions import Points, Stones, enclosed_area

_PLAYOUTS, _PASSIVE_PLAYOUTS = 1000, 200
_NET_SHARE = 0.15
_SURVIVES = 0.5  # an owner: the chain is still there in three playouts of four


class Verdict(NamedTuple):
    dead: Points
    owners: Array  # (points,), from 1 for surely Black's to -1 for surely White's


def find_dead(stones: Stones, net: Net) -> Verdict:
    stand_in = StandIn(stones)
    dead, owners = _judge(stand_in.stones, net)
    return Verdict(stand_in.original_points(dead), stand_in.original_owners(owners))


def _judge(stones: Stones, net: Net) -> Verdict:
    played = owners_by_playouts(stones, _PLAYOUTS)
    # The net reads best in a close game, since only there does every stone matter to it.
    guessed = owners_by_net(stones, round(played.sum()), net)
    owners = (1 - _NET_SHARE) * played + _NET_SHARE * guessed
    _spare_seki(stones, owners)
    for colour in (1, -1):
        owners[list(pass_alive_area(stones, colour))] = colour
    dead = _held_less_than(0, stones, owners)
    dead = searched_dead(stones, owners, dead)
    # Stones are not dead if taking them off would leave their points to their own side.
    area = enclosed_area(stones.without(dead))
    return Verdict(dead - (area.black & stones.black) - (area.white & stones.white), owners)


def _spare_seki(stones: Stones, owners: Array) -> None:
    """A playout never waits, so it often ruins a seki. Those stones live if they are left alone."""
    if condemned := _held_less_than(0, stones, owners):
        waited = owners_by_playouts(stones, _PASSIVE_PLAYOUTS, passive=condemned)
        spared = condemned - _held_less_than(_SURVIVES, stones, waited)
        points = list(spared | stones.around(spared) & stones.of(0))
        owners[points] = waited[points]


def _held_less_than(limit: float, stones: Stones, owners: Array) -> Points:
    """The stones of the chains whose mean owner, from their own side's view, is below `limit`."""
    return frozenset(
        stone
        for colour in (1, -1)
        for chain in stones.chains(colour)
        if colour * owners[list(chain)].mean() < limit
        for stone in chain
    )
