"""The game that `train` made a net for. On another, the net would play badly and say nothing."""

import contextlib
import pickle
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...envs import Game, Go, State
from ...envs.declared import find_hook
from ...envs.game import replay
from ...envs.hooks import MAX_MOVES
from ...envs.identity import Identity, identify
from ...envs.state import follows_its_rules
from .probing import random_move
from .views import PLANES

HASHES = ("rules_hash", "observations_hash")  # an `Identity`, as a label and a plan store it
_ANYWAY = "give any_game=true to its agent, or any_game=True to load_net"


class TrainedGame:
    """It passes any game if the origin has no hashes, as that of a user's own net has none."""

    def __init__(self, name: str, origin: dict[str, Any]) -> None:
        self._name, self._origin = name, origin
        self._passed: dict[object, Game] = {}  # hashing a game takes too long to repeat

    def check(self, state: State, game: Game | None = None) -> None:
        """`game` is for a state that does not name its own."""
        if HASHES[0] not in self._origin:
            return
        game = rules_of(state, game)
        game = self._game_behind(state) if game is None else game
        if (key := _key_of(game)) in self._passed:
            return
        stored = Identity(*(self._origin.get(name, "") for name in HASHES))
        sees_planes = self._origin.get("observation") == PLANES
        found = identify(game, sees_planes and bool(find_hook(state, "write_planes")))
        is_variant = list(found) in self._origin.get("variants", ())
        if not is_variant and (part := changed_part(stored, found)):
            cause = f"{self._name} was trained for {self._origin.get('game')}"
            raise ValueError(f"{cause}, and this game has other {part}: to play it, {_ANYWAY}")
        self._passed[key] = game

    def _game_behind(self, state: State) -> Game:
        for game in self._candidates(state):
            with contextlib.suppress(Exception):  # it may be any other game
                if _leads_to(game, state):
                    return game
        cause = f"cannot tell if this position is of {self._origin.get('game')}"
        advice = f"give the state its game as an attribute. Or {_ANYWAY}"
        raise ValueError(f"{cause}, which {self._name} was trained for: {advice}")

    def _candidates(self, state: State) -> Iterator[Game]:
        yield from (one for one in getattr(state, "__dict__", {}).values() if _is_game(one))
        yield from list(self._passed.values())
        if not len(state.moves):
            yield _From(state.copy())
        with contextlib.suppress(Exception):  # most classes of state need arguments
            yield _From(type(state)())

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainedGame, (self._name, self._origin)


@dataclass(frozen=True)
class _From:
    """The game that begins with this state."""

    start: State

    def new_state(self) -> State:
        return self.start.copy()


def rules_of(state: State, game: Game | None) -> Game | None:
    """The game that a net knows a state by: the one that it names, or else `game`."""
    named: Any = getattr(state, "game", None)
    if follows_its_rules(state) or (_is_game(named) and type(named.new_state()) is type(state)):
        # A move limit only stops games that drag on, and GTP and reviews play without one.
        return Go(named.board_size, named.komi, named.ko) if type(named) is Go else named
    return game


def changed_part(stored: Identity, found: Identity) -> str | None:
    if stored.rules != found.rules:
        return "rules"
    return None if stored.observations == found.observations else "observations"


def _key_of(game: Any) -> object:
    """Its class and its options, as each state may hold a copy of it, and an option may be set."""
    kind: Any = type(game)
    options = kind.__getstate__(game), tuple(game) if isinstance(game, tuple) else ()
    try:
        return kind, pickle.dumps(options)
    except Exception:  # such as a lambda among them
        return kind, repr(options), id(game) * isinstance(game, _From)


def _is_game(thing: object) -> bool:
    return hasattr(thing, "new_state")


def _leads_to(game: Game, state: State) -> bool:
    """Whether the state's moves give the same position there, and a random game goes on alike."""
    ours, theirs, draws = state.copy(), replay(game, state.moves), random.Random(0)
    for _ in range(MAX_MOVES):
        if type(ours) is not type(theirs) or _facts(ours) != _facts(theirs):
            return False
        if ours.outcome is not None:
            break
        ours.play(action := random_move(ours, draws))
        theirs.play(action)
    return True


def _facts(state: State) -> list[object]:
    arrays = state.legal_mask(), state.observe(state.to_play)
    return [state.to_play, state.outcome, *(np.asarray(one).tobytes() for one in arrays)]
