"""An environment's opponents: a pool, from which each episode draws one."""

import random
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..envs import Game, State
from ..envs.compiling.structs import Array
from ..envs.game_arrays import GameArrays
from ..envs.support.checks import finite_number
from .batch_player import BatchPlayer, as_agent, close_if_made_here


def members_of(opponent: Any) -> tuple[list[Any], Array | None]:
    """From one opponent, a list, or a dictionary of weights: the members and any chances."""
    members = list(opponent) if isinstance(opponent, list | tuple | Mapping) else [opponent]
    if not members:
        raise ValueError("a pool needs at least one opponent")
    if not isinstance(opponent, Mapping):
        return members, None
    weights = np.array([finite_number("a weight", one, low=0) for one in opponent.values()])
    if not 0 < weights.sum() < np.inf:
        raise ValueError("a pool's weights must not all be 0")
    return members, weights / weights.sum()


class Pool:
    """For a single environment. `index` is that of the member in play."""

    def __init__(self, opponent: Any, game: Game, layout: str) -> None:
        self.given, self._chances = members_of(opponent)
        self._agents, self.index = [as_agent(one, layout) for one in self.given], 0
        for agent in self._agents:
            agent.reset(game, 0)  # one that cannot play this game says so now

    def reset(self, game: Game, seed: int) -> None:
        draw, places = random.Random(f"pool {seed}"), range(len(self.given))
        weights = [] if self._chances is None else list(self._chances)
        self.index = draw.choices(places, weights)[0] if weights else draw.choice(places)
        self._agents[self.index].reset(game, seed)

    def act(self, state: State) -> int:
        return self._agents[self.index].act(state)

    def close(self) -> None:
        for given, agent in zip(self.given, self._agents, strict=True):
            close_if_made_here(given, agent)


class BatchPool:
    """For a vector environment. A member of an earlier pool stays until its games have ended."""

    def __init__(self, games: GameArrays, opponent: Any, layout: str) -> None:
        self._games, self._layout = games, layout
        self._players: list[BatchPlayer] = []  # the present pool's come last
        self._drawn = np.zeros(games.count, np.int64)
        self.replace(opponent)

    @property
    def given(self) -> list[Any]:
        return [self._players[drawn].given for drawn in self._drawn.tolist()]

    @property
    def indices(self) -> Array:
        """In the present pool, or -1."""
        return np.maximum(self._drawn - self._first, -1)

    def replace(self, opponent: Any) -> None:
        members, chances = members_of(opponent)
        players = [BatchPlayer(self._games, one, as_agent(one, self._layout)) for one in members]
        self._first, self._chances = len(self._players), chances
        self._players += players

    def begin(self, chosen: Array, random: np.random.Generator) -> None:
        if len(self._players) > 1:
            places = np.arange(self._first, len(self._players))
            self._drawn[chosen] = random.choice(places, int(chosen.sum()), p=self._chances)
            self._dismiss_the_idle()
        for player, own in self._shares(chosen):
            player.begin(own, random)

    def choose(self, chosen: Array, rng: Array, actions: Array) -> bool:
        for player, own in self._shares(chosen):
            player.choose(own, rng, actions)
        return all(player.compiled for player in self._players)

    def close(self) -> None:
        for player in self._players:
            close_if_made_here(player.given, player.agent)

    def _dismiss_the_idle(self) -> None:
        for place in reversed(range(self._first)):
            if place not in self._drawn:
                player = self._players.pop(place)
                close_if_made_here(player.given, player.agent)
                self._drawn -= self._drawn > place
                self._first -= 1

    def _shares(self, chosen: Array) -> Iterator[tuple[BatchPlayer, Array]]:
        for place, player in enumerate(self._players):
            yield player, chosen if len(self._players) == 1 else chosen & (self._drawn == place)
