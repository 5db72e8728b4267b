"""Simulated tournaments with known ratings: how often do the intervals hold the truth?"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from jigo.arena.results.population import FALSE_ALARMS
from jigo.arena.results.results import Results
from jigo.arena.runs.records import GameRecord
from jigo.arena.runs.settings import Settings
from jigo.arena.stats.bradley_terry import Rounds, Scores
from jigo.arena.stats.elo_fit import elo_fit
from jigo.arena.stats.ratings import ELO_PER_LOGIT, Rating, rate_field

Floats = NDArray[np.float64]

KINDS = ("round robin", "many draws", "shared openings", "gauntlet", "chance repeats")
SHAPES = ((3, 200), (3, 1000), (3, 3000), (10, 600), (10, 1800), (10, 3000), (30, 600), (30, 3000))
GAMES = (20, 100, 1000)
DRAWS = 0.8  # between equal agents
SEAT_LUCK, AGENT_LUCK = 0.2, 0.3  # the shares of a game's variance that its opening decides
LINES = (0.85, 0.1, 0.05)  # the chances of the only games that can lead to one result


class Field(NamedTuple):
    """Evenly spaced agents. The weakest is the anchor, and the middle one runs a gauntlet."""

    kind: str
    agents: int
    span: int
    games: int

    @property
    def elos(self) -> Floats:
        return np.linspace(0, self.span, self.agents)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        if self.kind == "gauntlet":
            middle = self.agents // 2
            return [(middle, other) for other in range(self.agents) if other != middle]
        return list(itertools.combinations(range(self.agents), 2))


class Figures(NamedTuple):
    """In percent."""

    coverage: float  # of all the ratings but the anchor's
    top_coverage: float  # of the best agent's
    bias: float  # of the span, for the agent whose mean rating is furthest from the truth
    one_sided: float  # of the best agent's ratings, those with an open end


def play(field: Field, random: np.random.Generator) -> Floats:
    """The first-named agent's points, with shape (pairs, rounds, seats).

    A normal number decides each game. Whatever it shares with others, its mean score is Elo's.
    """
    a, b = np.transpose(field.pairs)
    rounds = field.games // 2
    luck = random.standard_normal((len(a), rounds, 2))
    if field.kind == "shared openings":  # each favours a seat, and suits some agents
        seat = random.standard_normal((rounds, 1)) * [1, -1]
        suits = random.standard_normal((field.agents, rounds, 1))
        luck *= np.sqrt(1 - SEAT_LUCK - AGENT_LUCK)
        luck += np.sqrt(SEAT_LUCK) * seat + np.sqrt(AGENT_LUCK / 2) * (suits[a] - suits[b])
    score = expit((field.elos[a] - field.elos[b]) / ELO_PER_LOGIT)[:, None, None]
    half_draws = DRAWS * np.minimum(score, 1 - score) * (field.kind == "many draws")
    return 0.5 * (luck < ndtri(score - half_draws)) + 0.5 * (luck < ndtri(score + half_draws))


def rate(field: Field, random: np.random.Generator) -> list[Rating]:
    names, points = [str(agent) for agent in range(field.agents)], play(field, random)
    if field.kind == "chance repeats":
        ratings = _count_records(field, names, points, random).ratings
    else:
        ratings = rate_field(names, names[0], *observations(field, points))
    return [ratings[name] for name in names]


def observations(field: Field, points: Floats) -> tuple[Scores, Rounds | None]:
    """Records would take hours, so the fit gets the arrays that they add up to."""
    is_paired = field.kind == "shared openings"
    seen = points.mean(2) if is_paired else points.reshape(len(points), -1)
    sizes = np.full(len(seen), float(seen.shape[1]))
    scores = Scores(*np.transpose(field.pairs), sizes, seen.mean(1), (seen**2).mean(1))
    return scores, Rounds(
        *np.indices(seen.shape).reshape(2, -1), seen.ravel()
    ) if is_paired else None


def false_alarms(field: Field, runs: int, seed: int) -> float:
    """How often the test says that Elo does not fit, in percent."""
    random = np.random.default_rng([seed, KINDS.index(field.kind), *field[1:]])
    fits = (elo_fit(observations(field, play(field, random))[0], field.agents) for _ in range(runs))
    return 100 * np.mean([fit.p_value < FALSE_ALARMS for fit in fits])


def _count_records(
    field: Field, names: list[str], points: Floats, random: np.random.Generator
) -> Results:
    settings = Settings({"name": "tictactoe"}, dict.fromkeys(names), field.games, 0)
    results, lines = Results(settings, Path()), random.choice(len(LINES), points.shape, p=LINES)
    games = itertools.product(settings.pairs, range(field.games // 2), (0, 1))
    for (pair, round_, seat), won, line in zip(games, points.flat, lines.flat, strict=True):
        players, winner = pair[::-1] if seat else pair, seat if won else 1 - seat
        results.add(GameRecord("", players, round_, 0, [int(line), winner], winner, "", None))
    return results


def measure(field: Field, runs: int, seed: int) -> Figures:
    random = np.random.default_rng([seed, KINDS.index(field.kind), *field[1:]])
    elos, lows, highs = np.array([rate(field, random)[1:] for _ in range(runs)]).transpose(2, 0, 1)
    truth = field.elos[1:]
    covered = (lows <= truth) & (truth <= highs)
    errors = np.ma.masked_invalid(elos - truth).mean(0).filled(np.nan)  # open ones are infinite
    bias = errors[np.abs(errors).argmax()] / field.span
    one_sided = np.isinf(highs - lows)[:, -1].mean()
    return Figures(*100 * np.array([covered.mean(), covered[:, -1].mean(), bias, one_sided]))


def fields(kinds: list[str]) -> Iterator[Field]:
    for kind, (agents, span), games in itertools.product(kinds, SHAPES, GAMES):
        if kind != "chance repeats" or agents**2 * games <= 12_000:  # each record costs time
            yield Field(kind, agents, span, games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="for each field")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--fit", action="store_true", help="count false alarms that Elo misfits")
    options = parser.parse_args()
    if options.fit:
        print("| Kind | Agents | Span | Games | False alarms, % |\n" + "|---" * 5 + "|")
        for field in fields(KINDS[:3]):
            alarms = false_alarms(field, options.runs, options.seed)
            print(f"| {' | '.join(map(str, field))} | {alarms:.1f} |", flush=True)
        return
    print("| Kind | Agents | Span | Games | Covered, % | The best covered, % | Bias, % | Open, % |")
    print("|---" * 8 + "|")
    for field in fields(options.kinds):
        figures = (f"{one:.1f}" for one in measure(field, options.runs, options.seed))
        print("| " + " | ".join([*map(str, field), *figures]) + " |", flush=True)


if __name__ == "__main__":
    main()
