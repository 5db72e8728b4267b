"""The settings of a training run. With the number of rounds, they fix the net."""

import shlex
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ...envs import Game, Go, TicTacToe
from ...envs.catalogue import OPEN_SPIEL
from ...envs.go.board import MAX_SIZE
from ...envs.layouts import LAYOUTS
from ...envs.support.checks import finite_number, one_of, whole_number
from .curriculum import Task, plain_curriculum
from .go_curriculum import go_curriculum

SHAPE = ("blocks", "channels")
_ANNEALED_SHARE = 0.05
_BY_GAME = (*SHAPE, "sims", "games", "warm_up")


class Defaults(NamedTuple):
    """What suits a kind of game. The first six are the defaults of options."""

    blocks: int
    channels: int
    sims: int
    games: int
    warm_up: int
    rounds: int
    batch: int  # positions in a step of the learner
    in_step: int  # games on a CPU, where larger batches are no faster
    random_openings: float  # the share of games
    opponents: tuple[str, ...]
    match_every: int  # rounds
    longest_match: int
    match_sims: int  # at tic-tac-toe a search would hide the net's faults


_DEFAULTS = {
    "tictactoe": Defaults(2, 24, 16, 128, 0, 40, 64, 64, 0.8, ("random", "minimax"), 2, 96, 1),
    "go": Defaults(6, 48, 32, 256, 2, 100, 256, 32, 0.3, ("level3", "rave:sims=1000"), 5, 16, 32),
}
_FOR_ANY_GAME = Defaults(
    3, 32, 12, 256, 0, 90, 128, 128, 0.9, ("random", "mcts:sims=200"), 5, 16, 32
)


@dataclass(frozen=True)
class Plan:
    game: str  # "tictactoe", "go", the spec of a user's game, or else its description
    blocks: int
    channels: int
    sims: int  # a move, in self-play
    games: int  # a round, on the first board size
    warm_up: int  # the first rounds: `rave` plays them, or else the starting net, without learning
    seed: int = 0
    sizes: tuple[int, ...] = (9,)  # the first is the main one
    komi: float = 7.5
    start: str = ""  # the net that the run began from, as it was named; the folder has a copy
    shares: tuple[int, ...] = ()  # of the work, by size; without them, the others share a little
    handicap: float = 0.0  # the share of games that begin with handicap stones
    anneal: tuple[int, ...] = ()  # the first and the last round in which the learning rate falls
    net: str = ""  # the spec of a user's net, or the name of its class
    observation: str = ""  # the layout that it takes, or else that of the game's board, if given
    keep_every: int = 5  # rounds
    learning_rate: float = 0.004
    rules_hash: str = ""  # the identity of a user's game
    observations_hash: str = ""

    @classmethod
    def for_game(cls, game: str, **changes: Any) -> Self:
        usual = _DEFAULTS.get(game, _FOR_ANY_GAME)
        defaults = {name: getattr(usual, name) for name in _BY_GAME}
        if changes.get("net"):
            defaults["warm_up"] = 0
        changes |= {name: tuple(one) for name, one in changes.items() if isinstance(one, list)}
        return cls(game, **(defaults | changes))

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.game, self.net, self.start)):
            raise ValueError("the game, the net and the start are named by text")
        if self.observation:
            one_of("observation", self.observation, LAYOUTS)
            if self.has_planes:
                raise ValueError("observation is the layout for a net of your own: give that too")
        whole_number("keep_every", self.keep_every, 1)
        finite_number("the learning rate", self.learning_rate, low=0)
        whole_number("blocks", self.blocks, 1, 64)
        whole_number("channels", self.channels, 4, 512)
        whole_number("sims", self.sims, 2, 10_000)
        whole_number("games", self.games, 2, 1_000_000)
        whole_number("the warm-up", self.warm_up, 0, None if self.game == "go" else 0)
        whole_number("the seed", self.seed, 0, 2**63 - 1)
        whole_number("the number of board sizes", len(self.sizes), 1, MAX_SIZE)
        for size in self.sizes:
            Go(size, self.komi)
        if self.shares and len(self.shares) != len(self.sizes):
            raise ValueError(f"give one share for each of the {len(self.sizes)} board sizes")
        for share in self.shares:
            whole_number("a share", share, 1, 1000)
        if finite_number("the handicap's share", self.handicap, low=0) > 1:
            raise ValueError(f"the handicap's share must be from 0 to 1, not {self.handicap!r}")
        if self.anneal:
            first, last = self.anneal
            whole_number("the last round of annealing", last, whole_number("its first", first, 1))

    @property
    def defaults(self) -> Defaults:
        return _DEFAULTS.get(self.game, _FOR_ANY_GAME)

    @property
    def has_planes(self) -> bool:
        """Whether it trains Jigo's own residual net, on the planes that the game writes for it."""
        return self.game in _DEFAULTS and not self.net

    @property
    def began_in_python(self) -> bool:
        """With a live game or net, which no command can name."""
        is_live = self.game.endswith(")") and not self.game.startswith(OPEN_SPIEL)
        return is_live or bool(self.net and ":" not in self.net)

    def built_in_game(self) -> Game | None:
        return {"go": Go(self.sizes[0], self.komi), "tictactoe": TicTacToe()}.get(self.game)

    def renamed(self, game: str | None, net: str | None) -> Self:
        """For resuming. A user's game and net are what they do, so their names may change."""
        if game and game != self.game and (self.game in _DEFAULTS or game in _DEFAULTS):
            raise other_settings("game", self.game, game)
        if net is not None and bool(net) != bool(self.net):
            raise other_settings("net", self.net, net)
        return replace(self, game=game or self.game, net=net or self.net)

    def curriculum(self, game: Game) -> list[Task]:
        if self.game == "go" and self.has_planes:  # only those show a net the komi
            return go_curriculum(self.sizes, self.shares, self.games, self.komi, self.handicap)
        return plain_curriculum(
            game, self.games, self.defaults.random_openings, self.game in _DEFAULTS
        )

    def rate_share(self, round_number: int) -> float:
        """What annealing leaves of the learning rate."""
        if not self.anneal:
            return 1.0
        first, last = self.anneal
        done = min(max((round_number - first + 1) / (last - first + 1), 0), 1)
        return 1 - done * (1 - _ANNEALED_SHARE)

    def command(self, rounds: int) -> str:
        """The command, or the call in Python, that makes this net."""
        if self.began_in_python:
            return self._call(rounds)
        flags: dict[str, Any] = {"game": shlex.quote(self.game)}
        if self.game == "go":
            flags |= {"size": " ".join(map(str, self.sizes)), "komi": self.komi}
        if self.start:
            flags["start"] = shlex.quote(self.start)
        defaults = Plan.for_game(self.game, net=self.net)
        if self.net:
            flags["net"] = shlex.quote(self.net)
        for name in (*_BY_GAME, "observation", "learning_rate"):
            if getattr(self, name) != getattr(defaults, name) or (self.start and name in SHAPE):
                flags[name.replace("_", "-")] = getattr(self, name)
        for name in ("shares", "anneal"):
            if numbers := getattr(self, name):
                flags[name] = " ".join(map(str, numbers))
        if self.handicap:
            flags["handicap"] = self.handicap
        flags |= {"seed": self.seed, "rounds": rounds}
        words = (f"--{name} {value}" for name, value in flags.items())
        return f"python -m arena train value {' '.join(words)}"

    def _call(self, rounds: int) -> str:
        defaults, names = Plan.for_game(self.game, net=self.net), {"sims": "simulations"}
        words = [str(self.built_in_game() or self.game), *[f"net={self.net}()"] * bool(self.net)]
        for name in ("observation", "games", "sims", *SHAPE, "learning_rate", "anneal"):
            if getattr(self, name) != getattr(defaults, name):
                words.append(f"{names.get(name, name)}={getattr(self, name)!r}")
        return f"train({', '.join(words)}, seed={self.seed}, rounds={rounds})"


def other_settings(name: str, stored: object, given: object) -> ValueError:
    change = f"{name} was {stored!r}, and is now {given!r}"
    return ValueError(f"cannot resume with other settings: {change}")


def describe_game(game: Game) -> dict[str, Any]:
    """The fields of a plan that name a live game."""
    if isinstance(game, Go) and game == Go(game.board_size, game.komi):
        return {"game": "go", "sizes": (game.board_size,), "komi": game.komi}
    if game == TicTacToe():
        return {"game": "tictactoe"}
    has_repr = type(game).__repr__ is not object.__repr__  # that one holds an address
    return {"game": repr(game) if has_repr else f"{type(game).__name__}()"}
