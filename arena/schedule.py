"""Who plays whom, in which seat, and with which seed."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..agents.specs import parse_spec


class Fixture(NamedTuple):
    """A game to be played. In each round a pair meets twice, once in each seating."""

    id: str
    players: tuple[str, str]  # first mover first
    round: int
    seed: int


def label_agents(specs: Sequence[str]) -> dict[str, str]:
    """The specs by label. A spec that is entered again becomes "spec#2", and so on."""
    if isinstance(specs, str) or len(specs) < 2:
        raise ValueError("a tournament needs a list of two or more agents, such as random and mcts")
    entrants: dict[str, str] = {}
    entries: Counter[str] = Counter()
    for spec in specs:
        label = parse_spec(spec).label
        entries[spec] += 1
        if entries[spec] > 1:
            label = f"{label}#{entries[spec]}"
        if label in entrants:
            raise ValueError(f"two agents are called {label!r}: tell them apart with name=...")
        entrants[label] = spec
    return entrants


def round_robin(labels: Sequence[str], games_per_pair: int, seed: int) -> Iterator[Fixture]:
    """Every pair's first game, then every pair's second: a run cut short is still balanced."""
    # Sorted, so that the order of entry does not decide who starts an odd game.
    pairs = list(itertools.combinations(sorted(labels), 2))
    for game in range(games_per_pair):
        round_number, swapped = divmod(game, 2)
        for one, other in pairs:
            players = (other, one) if swapped else (one, other)
            game_id = _digest(*players, round_number)[:8].hex()
            yield Fixture(game_id, players, round_number, derive_seed(seed, *players, round_number))


def derive_seed(*parts: int | str) -> int:
    """A stable hash of 31 bits, which every random number library accepts as a seed."""
    return int.from_bytes(_digest(*parts)[:4]) >> 1


def _digest(*parts: int | str) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
