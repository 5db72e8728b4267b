"""An agent's rating on a scale, from games against the rungs near it."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.batch_player import as_agent, close_if_made_here
from ...envs import Game
from ...envs.support.checks import whole_number
from ..playing.players import reset_or_refuse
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
from .uct_scale import UctScale

FEWEST_GAMES = 20
_PROBE_GAMES, _PROBE_STEP = 4, 300  # games and Elo, in the climb up the scale
_STAGES, _NEAREST = 4, 3
_REACH = 150  # Elo past the end of a scale, beyond which a rating is marked in any case
_LEAST_EVIDENCE = 2  # as much as eight even results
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
        rung_error: How far those rungs disagree about it, beyond chance. The interval includes it.
        beyond_scale: Whether it lies above every rung, or below, so that the number is a guess.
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
    rung_error: float
    beyond_scale: bool
    pairs: tuple[Pair, ...]

    @property
    def games(self) -> int:
        return sum(pair.games for pair in self.pairs)

    @property
    def bounded(self) -> str:
        return Rating(self.elo, self.low, self.high).bounded

    def row(self) -> dict[str, Any]:
        names = "name", "scale", "elo", "low", "high", "bounded", "scale_error", "games"
        row = {name: getattr(self, name) for name in names} | {"forfeits": self._forfeits}
        return row | {"rung_error": self.rung_error, "beyond_scale": self.beyond_scale}

    def to_pandas(self) -> Any:
        """A `DataFrame` of one row."""
        return as_frame([self.row()])

    @property
    def text(self) -> str:
        fields = {"elo": self.elo, "elo_interval": [self.low, self.high]}
        text = elo_text(fields | {"name": self.name, "elo_bounded": self.bounded}, "")
        return text + " (beyond the scale)" * self.beyond_scale

    def __repr__(self) -> str:
        forfeits = f", {self._forfeits:,} of them forfeited" if self._forfeits else ""
        return f"{self.name}: {self.text} on {self.scale}, from {self.games:,} games{forfeits}"

    @property
    def _forfeits(self) -> int:
        return sum(pair.forfeits for pair in self.pairs)


def rate_agent(
    game: Game, agent: Any, source: Scale | UctScale, games: int, seed: int
) -> ScaleRating:
    games = whole_number("games", games, FEWEST_GAMES)
    if games % 2:
        raise ValueError("games must be even, as every rung is met from both seats")
    (name,), matches = label_agents([agent]), dict[str, Match]()
    with contextlib.ExitStack() as stack:
        with borrowed_generators(derive_seed(whole_number("seed", seed, 0), "building")):
            player = as_agent(agent)
            reset_or_refuse(player, name, game, 0)  # before any rung is built
        stack.callback(close_if_made_here, agent, player)
        scale = source.reaching(0)

        def play(rung: str, count: int) -> Pair:
            if rung not in matches:
                own_seed = derive_seed(seed, list(scale.rungs).index(rung))
                match = Match(game, player, rung, scale.openings, own_seed, name)
                matches[rung] = stack.enter_context(match)
            return matches[rung].play(count)

        # From the bottom up, as the weaker rungs are also the cheaper.
        rung, left = next(iter(scale.rungs)), games - _PROBE_GAMES
        while play(rung, _PROBE_GAMES).score > 50 and left > games // 2:
            scale = source.reaching(scale.rungs[rung] + 1, len(scale.rungs))
            if rung == (top := list(scale.rungs)[-1]):
                break
            wanted, left = scale.rungs[rung] + _PROBE_STEP, left - _PROBE_GAMES
            rung = next((one for one, elo in scale.rungs.items() if elo >= wanted), top)
        for stage in range(_STAGES, 0, -1):
            guess = _fit(scale, matches).elo
            scale = source.reaching(guess, len(scale.rungs))
            nearest = sorted(scale.rungs, key=lambda one: abs(scale.rungs[one] - guess))[:_NEAREST]
            rounds = left // 2 // stage
            for place, rung in enumerate(nearest):
                if share := len(range(place, rounds, len(nearest))):
                    play(rung, 2 * share)
            left -= 2 * rounds
    warn_of_illegal_moves(matches.values())
    return rating_from(name, scale, matches)


def rating_from(name: str, scale: Scale, matches: dict[str, Match]) -> ScaleRating:
    """`matches` are by the rung's spec."""
    elo, low, high = _fit(scale, matches)
    pairs = {rung: matches[rung].counts.pair(0) for rung in scale.rungs if rung in matches}
    # An error in a rung moves the rating by that rung's share of the information.
    shares, elos = np.zeros(len(scale.rungs)), list(scale.rungs.values())
    for place, rung in enumerate(scale.rungs):
        expected = expected_score(elo - elos[place])
        shares[place] = rung in pairs and pairs[rung].games * max(expected * (1 - expected), 1e-12)
    error = Z * math.sqrt(max(float(shares @ scale.covariance @ shares), 0)) / shares.sum()
    disagreement = Z * _spread_among_rungs(elo, scale, matches)
    below, above = (math.hypot(end - elo, error, disagreement) for end in (low, high))
    rating = as_reported(Rating(elo, elo - below, elo + above))
    is_beyond = max(low, elo - _REACH) > max(elos) or min(high, elo + _REACH) < min(elos)
    errors = float(error), disagreement
    return ScaleRating(name, scale.name, *rating, *errors, is_beyond, tuple(pairs.values()))


def _spread_among_rungs(elo: float, scale: Scale, matches: dict[str, Match]) -> float:
    """Of the ratings that each rung alone would give, beyond chance (DerSimonian and Laird)."""
    rows = [
        (expected_score(elo - scale.rungs[rung]), *np.ravel(match.counts.observations()[0][2:]))
        for rung, match in matches.items()
    ]
    # One upset against a far rung would say that rung is off by thousands.
    telling = [row for row in rows if row[1] * row[0] * (1 - row[0]) >= _LEAST_EVIDENCE]
    if len(telling) < 2:
        return 0.0
    expected, sizes, means, squares = np.transpose(telling)
    found, most = (sizes @ (one - means**2) + 1 for one in (squares, means))  # draws vary less
    variances = expected * (1 - expected)
    weights, logits = sizes * variances * most / found, (means - expected) / variances
    excess = weights @ (logits - np.average(logits, weights=weights)) ** 2 - (len(telling) - 1)
    evidence = weights.sum() - weights @ weights / weights.sum()
    return ELO_PER_LOGIT * math.sqrt(max(excess, 0) / evidence)


def _fit(scale: Scale, matches: dict[str, Match]) -> Rating:
    """The tournament's own fit, for a field in which only the agent is free to move."""
    from scipy.special import expit

    met = [rung for rung in scale.rungs if rung in matches]
    elos = np.array([scale.rungs[rung] for rung in met])
    means, chain = expit(-np.diff(elos) / ELO_PER_LOGIT), np.arange(len(met))
    rows = [(chain[:-1], chain[1:], _FIXED / (4 * means * (1 - means)), means, means**2)]
    for place, rung in enumerate(met):
        rows.append(([len(met)], [place], *matches[rung].counts.observations()[0][2:]))  # type: ignore[arg-type]
    scores = Scores(*(np.concatenate(column) for column in zip(*rows, strict=True)))
    names = [*map(str, chain), "agent"]
    return Rating(*(float(elos[0] + end) for end in rate_field(names, names[0], scores)["agent"]))
