"""OpenSpiel's games, as Python objects. OpenSpiel is imported only when one is made."""

import difflib
import functools
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from .compiling.structs import Array
from .game import IllegalMove, Mask, Outcome, StoredAsMoves, check_player, checked_action
from .hooks import hook
from .shapes import Shapes

_MEMORY_MB = 1000


@dataclass(frozen=True)
class OpenSpielGame:
    """One of OpenSpiel's games, with its actions and its observations, whose planes come first.

    Player 0 is whoever moves first, which in OpenSpiel's chess is its player 1.

    Args:
        name: As `pyspiel.load_game` takes it.

    Raises:
        ValueError: Unless it has two players who take turns, a zero sum, no chance and nothing
            hidden. The message says which of those it lacks.

    Examples:
        >>> state = OpenSpielGame("breakthrough(rows=6,columns=6)").new_state()
        >>> state.observe(0).shape, int(state.legal_mask().sum())
        ((3, 6, 6), 16)
    """

    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ValueError(f"OpenSpielGame takes a name, such as 'chess', not {self.name!r}")
        _load(self.name)

    def new_state(self) -> "OpenSpielState":
        """A [State][jigo.envs.State] that also has its `game`."""
        loaded = _load(self.name)
        return OpenSpielState(self, loaded, loaded.game.new_initial_state())

    def __str__(self) -> str:
        return f"OpenSpiel's {self.name}"


@dataclass(frozen=True)
class _Loaded:
    game: Any
    shapes: Shapes
    first: int  # OpenSpiel's number for the player who moves first
    moves_before: int  # those that a game such as `start_at` has made already


class OpenSpielState(StoredAsMoves):
    __slots__ = ("_loaded", "game", "theirs")

    def __init__(self, game: OpenSpielGame, loaded: _Loaded, theirs: Any) -> None:
        self.game, self._loaded, self.theirs = game, loaded, theirs

    @property
    def to_play(self) -> int:
        if (player := self.theirs.current_player()) < 0:  # at the end
            player = 1 - self.theirs.full_history()[-1].player
        return int(player ^ self._loaded.first)

    @property
    def moves(self) -> list[int]:
        return list(self.theirs.history()[self._loaded.moves_before :])

    @property
    def outcome(self) -> Outcome | None:
        if not self.theirs.is_terminal():
            return None
        margin = self.theirs.player_return(self._loaded.first) + 0.0
        return Outcome(None if margin == 0 else int(margin < 0), "game over", margin)

    def legal_mask(self) -> Mask:
        mask = np.zeros(self._loaded.shapes.actions, np.bool_)
        mask.put(self.theirs.legal_actions(), True)
        return mask

    def play(self, action: int) -> None:
        action = checked_action(action, self._loaded.shapes.actions)
        if action not in self.theirs.legal_actions():
            reason = "the game is over" if self.outcome else "the rules do not allow it"
            raise IllegalMove(reason, f"action {action}")
        self.theirs.apply_action(action)

    def observe(self, player: int) -> Array:
        check_player(player)
        cells = self.theirs.observation_tensor(int(player) ^ self._loaded.first)
        return np.array(cells, np.float32).reshape(self._loaded.shapes.observation)

    def copy(self) -> "OpenSpielState":
        return OpenSpielState(self.game, self._loaded, self.theirs.clone())

    @hook
    def shapes(self) -> Shapes:
        return self._loaded.shapes

    @hook
    def action_name(self, action: int) -> str:
        return str(self.theirs.action_to_string(action))

    @hook
    def play_legal(self, action: int) -> None:
        self.theirs.apply_action(action)

    @hook
    def play_out(self, rng: random.Random) -> float:
        root = _playout_bot(self.game.name, rng).mcts_search(self.theirs)
        margin: float = root.total_reward * (1 if root.player == self._loaded.first else -1)
        return (margin > 0) - (margin < 0)

    def __str__(self) -> str:
        return str(self.theirs).rstrip("\n")


def search_bot(game: Any, simulations: int, seed: int, c: float = 1.4, solve: bool = False) -> Any:
    """OpenSpiel's C++ MCTS for one of its own games, with one random playout at each leaf."""
    pyspiel = import_pyspiel()
    playouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(game, playouts, c, simulations, _MEMORY_MB, solve, seed, False)


@functools.lru_cache(256)
def _playout_bot(name: str, rng: random.Random) -> Any:
    """One for each search. OpenSpiel offers a playout only as a search of one simulation."""
    return search_bot(_load(name).game, 1, rng.getrandbits(31))


def import_pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise ValueError("it needs OpenSpiel: pip install open-spiel") from None
    return pyspiel


@functools.lru_cache(64)
def _load(name: str) -> _Loaded:
    pyspiel = import_pyspiel()
    if (short := name.partition("(")[0]) not in (known := pyspiel.registered_names()):
        close = difflib.get_close_matches(short, known) or ["one of pyspiel.registered_names()"]
        raise ValueError(f"OpenSpiel has no game {short!r}: try {' or '.join(close)}")
    try:
        game = pyspiel.load_game(name)
        if faults := _faults(game):
            raise ValueError(f"it {' and '.join(faults)}")
        start, shape = game.new_initial_state(), tuple(game.observation_tensor_shape())
        if start.is_terminal():
            raise ValueError("it is over before its first move")
    except (RuntimeError, ValueError, LookupError) as error:
        cause = " ".join(str(error).split())[:300]
        raise ValueError(f"cannot play OpenSpiel's {name}: {cause}") from None
    layout = "channels_first" if len(shape) == 3 else "flat"
    shapes = Shapes(game.num_distinct_actions(), shape, layout=layout)
    return _Loaded(game, shapes, start.current_player(), len(start.history()))


def _faults(game: Any) -> list[str]:
    kind, players = game.get_type(), game.num_players()
    facts = {
        f"has {players} player{'s' * (players != 1)}": players != 2,
        "has players who do not take turns": kind.dynamics.name != "SEQUENTIAL",
        "has chance in it": kind.chance_mode.name != "DETERMINISTIC" or game.max_chance_outcomes(),
        "has hidden information": kind.information.name == "IMPERFECT_INFORMATION",
        "is not zero-sum": kind.utility.name != "ZERO_SUM",
        "gives no observation as numbers": not kind.provides_observation_tensor,
    }
    return [fault for fault, holds in facts.items() if holds]
