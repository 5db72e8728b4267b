"""An agent's rating on a scale, from games against the rungs near it."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.batch_player import as_agent, close_if_made_here
from ...envs import Game
from ...envs.support.checks import whole_number
from ..playing.seeding import borrowed_generators
from ..results.frames import as_frame
from ..results.tables import elo_text
from ..results.tallies import Pair
from ..runs.schedule import derive_seed
from ..runs.settings import label_agents
from ..stats.bradley_terry import Scores
from ..stats.intervals import Z
from ..stats.ratings import ELO_PER_LOGIT, Rating, as_reported, expected_score, rate_field
from .match import Match, warn_of_illegal_moves
from .scale import Scale

FEWEST_GAMES = 20
_PROBE_GAMES, _PROBE_STEP = 4, 300  # games and Elo, in the climb up the scale
_STAGES, _NEAREST = 4, 3
_FIXED = 1e7  # games between rungs, which hold them where the scale has them


@dataclass(frozen=True)
class ScaleRating:
    """An agent's place on a scale, in Elo.

    Attributes:
        name: The agent's.
        scale: The scale's name.
        elo: The estimate. It is infinite where an end of the interval is.
        low: The lower end of the 95% interval, or minus infinity if no game bounds it.
        high: The upper end, or infinity.
        scale_error: The 95% error of the rungs that it met, which the interval includes. Agents
            near each other share it, so it does not blur the difference between them.
        pairs: Its results against each of those rungs.

    Examples:
        >>> rating = rate(TicTacToe(), "minimax:epsilon=0.4", games=100)
        >>> rating.games, rating.bounded
        (100, 'both')
    """

    name: str
    scale: str
    elo: float
    low: float
    high: float
    scale_error: float
    pairs: tuple[Pair, ...]

    @property
    def games(self) -> int:
        return sum(pair.games for pair in self.pairs)

    @property
    def bounded(self) -> str:
        return Rating(self.elo, self.low, self.high).bounded

    def row(self) -> dict[str, Any]:
        names = "name", "scale", "elo", "low", "high", "bounded", "scale_error", "games"
        return {name: getattr(self, name) for name in names} | {"forfeits": self._forfeits}

    def to_pandas(self) -> Any:
        """A `DataFrame` of one row."""
        return as_frame([self.row()])

    @property
    def text(self) -> str:
        fields = {"elo": self.elo, "elo_interval": [self.low, self.high]}
        return elo_text(fields | {"name": self.name, "elo_bounded": self.bounded}, "")

    def __repr__(self) -> str:
        forfeits = f", {self._forfeits:,} of them forfeited" if self._forfeits else ""
        return f"{self.name}: {self.text} on {self.scale}, from {self.games:,} games{forfeits}"

    @property
    def _forfeits(self) -> int:
        return sum(pair.forfeits for pair in self.pairs)


def rate_agent(game: Game, agent: Any, scale: Scale, games: int, seed: int) -> ScaleRating:
    games = whole_number("games", games, FEWEST_GAMES)
    if games % 2:
        raise ValueError("games must be even, as every rung is met from both seats")
    specs, elos = list(scale.rungs), np.array(list(scale.rungs.values()))
    (name,), matches = label_agents([agent]), dict[int, Match]()
    with contextlib.ExitStack() as stack:
        with borrowed_generators(derive_seed(whole_number("seed", seed, 0), "building")):
            player = as_agent(agent)
        stack.callback(close_if_made_here, agent, player)

        def play(rung: int, count: int) -> Pair:
            if rung not in matches:
                sides, own_seed = (player, specs[rung]), derive_seed(seed, rung)
                match = Match(game, *sides, scale.openings, own_seed, name)
                matches[rung] = stack.enter_context(match)
            return matches[rung].play(count)

        # From the bottom up, as the weaker rungs are also the cheaper.
        rung, left = 0, games - _PROBE_GAMES
        while play(rung, _PROBE_GAMES).score > 50 and rung < len(specs) - 1 and left > games // 2:
            higher = int(elos.searchsorted(elos[rung] + _PROBE_STEP))
            rung = min(max(higher, rung + 1), len(specs) - 1)
            left -= _PROBE_GAMES
        for stage in range(_STAGES, 0, -1):
            nearest = abs(elos - _fit(scale, matches).elo).argsort(kind="stable")[:_NEAREST]
            rounds = left // 2 // stage
            for place, rung in enumerate(nearest.tolist()):
                if share := len(range(place, rounds, len(nearest))):
                    play(rung, 2 * share)
            left -= 2 * rounds
    warn_of_illegal_moves(matches.values())
    return rating_from(name, scale, matches)


def rating_from(name: str, scale: Scale, matches: dict[int, Match]) -> ScaleRating:
    """`matches` are by the rung's place."""
    elo, low, high = _fit(scale, matches)
    pairs = {rung: matches[rung].counts.pair(0) for rung in sorted(matches)}
    # An error in a rung moves the rating by that rung's share of the information.
    shares = np.zeros(len(scale.rungs))
    for rung, pair in pairs.items():
        expected = expected_score(elo - scale.rungs[pair.b])
        shares[rung] = pair.games * max(expected * (1 - expected), 1e-12)
    error = Z * math.sqrt(max(float(shares @ scale.covariance @ shares), 0)) / shares.sum()
    ends = elo - math.hypot(elo - low, error), elo + math.hypot(high - elo, error)
    rating = as_reported(Rating(elo, *ends))
    return ScaleRating(name, scale.name, *rating, float(error), tuple(pairs.values()))


def _fit(scale: Scale, matches: dict[int, Match]) -> Rating:
    """The tournament's own fit, for a field in which only the agent is free to move."""
    from scipy.special import expit

    met = sorted(matches)
    elos = np.array(list(scale.rungs.values()))[met]
    means, chain = expit(-np.diff(elos) / ELO_PER_LOGIT), np.arange(len(met))
    rows = [(chain[:-1], chain[1:], _FIXED / (4 * means * (1 - means)), means, means**2)]
    for place, rung in enumerate(met):
        rows.append(([len(met)], [place], *matches[rung].counts.observations()[0][2:]))  # type: ignore[arg-type]
    scores = Scores(*(np.concatenate(column) for column in zip(*rows, strict=True)))
    names = [*map(str, met), "agent"]
    return Rating(*(float(elos[0] + end) for end in rate_field(names, names[0], scores)["agent"]))
