"""Who plays whom, in which seat, and with which seed."""

import functools
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Fixture(NamedTuple):
    """A game to be played. In each round a pair meets twice, once in each seating."""

    id: str
    players: tuple[str, str]  # first mover first
    round: int
    seed: int


def fixtures(pairs: Iterable[tuple[str, str]], games_per_pair: int, seed: int) -> Iterator[Fixture]:
    """Every pair's first game, then every pair's second: a run cut short is still balanced."""
    # Sorted, so that the order of entry does not decide who starts an odd game.
    ordered = sorted(map(sorted, pairs))
    for game in range(games_per_pair):
        round_number, swapped = divmod(game, 2)
        for one, other in ordered:
            players = (other, one) if swapped else (one, other)
            game_id = _digest(*players, round_number)[:8].hex()
            yield Fixture(game_id, players, round_number, derive_seed(seed, *players, round_number))


def derive_seed(*parts: int | str) -> int:
    """A stable hash of 31 bits, which every random number library accepts as a seed."""
    return int.from_bytes(_digest(*parts)[:4]) >> 1


def _digest(*parts: int | str) -> bytes:
    """Of the parts as a JSON list, written out here because quick games would wait for `dumps`."""
    words = [str(part) if type(part) is int else _as_json(part) for part in parts]
    return hashlib.sha256(f"[{', '.join(words)}]".encode()).digest()


_as_json = functools.lru_cache(4096, typed=True)(json.dumps)
