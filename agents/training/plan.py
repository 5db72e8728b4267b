"""The settings of a training run. With the number of rounds, they fix the net."""

import shlex
from dataclasses import dataclass
from typing import Any, Self

from ...envs import Go, TicTacToe
from ...envs.checks import finite_number, one_of, whole_number
from ...envs.go.board import MAX_SIZE

_DEFAULTS: dict[str, dict[str, Any]] = {
    "tictactoe": {"blocks": 2, "channels": 24, "sims": 16, "games": 128, "warm_up": 0},
    "go": {"blocks": 6, "channels": 48, "sims": 32, "games": 256, "warm_up": 2},
}
_OTHER_SIZES_SHARE = 0.15  # of the work on the first size
_ANNEALED_SHARE = 0.05
SHAPE = ("blocks", "channels")
DEFAULT_ROUNDS = {"tictactoe": 40, "go": 100}


@dataclass(frozen=True)
class Plan:
    game: str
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

    @classmethod
    def for_game(cls, game: str, **changes: Any) -> Self:
        one_of("game", game, list(_DEFAULTS))
        changes |= {name: tuple(one) for name, one in changes.items() if isinstance(one, list)}
        return cls(game, **(_DEFAULTS[game] | changes))

    def __post_init__(self) -> None:
        one_of("game", self.game, list(_DEFAULTS))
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

    def games_on(self, size_index: int) -> float:
        """In a round. A game's cost grows with the points twice over: more moves, dearer ones."""
        others = len(self.sizes) - 1
        shares = list[float](self.shares) or [1, *[_OTHER_SIZES_SHARE / max(others, 1)] * others]
        return self.games * shares[size_index] / shares[0] * self.cheapness(size_index)

    def cheapness(self, size_index: int) -> float:
        return min((self.sizes[0] / self.sizes[size_index]) ** 4, 1.5)

    def rate_share(self, round_number: int) -> float:
        """What annealing leaves of the learning rate."""
        if not self.anneal:
            return 1.0
        first, last = self.anneal
        done = min(max((round_number - first + 1) / (last - first + 1), 0), 1)
        return 1 - done * (1 - _ANNEALED_SHARE)

    def rules(self, size_index: int = 0) -> Go | TicTacToe:
        return Go(self.sizes[size_index], self.komi) if self.game == "go" else TicTacToe()

    def command(self, rounds: int) -> str:
        """The command that makes this net."""
        flags: dict[str, Any] = {"game": self.game}
        if self.game == "go":
            flags |= {"size": " ".join(map(str, self.sizes)), "komi": self.komi}
        if self.start:
            flags["start"] = shlex.quote(self.start)
        for name, default in _DEFAULTS[self.game].items():
            if getattr(self, name) != default or (self.start and name in SHAPE):
                flags[name.replace("_", "-")] = getattr(self, name)
        for name in ("shares", "anneal"):
            if numbers := getattr(self, name):
                flags[name] = " ".join(map(str, numbers))
        if self.handicap:
            flags["handicap"] = self.handicap
        flags |= {"seed": self.seed, "rounds": rounds}
        words = (f"--{name} {value}" for name, value in flags.items())
        return f"python -m arena train value {' '.join(words)}"
