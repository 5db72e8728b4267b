"""Short matches against fixed opponents, to show whether a net in training is getting stronger."""

import functools
import math
import statistics
from collections.abc import Callable

from ...envs import Game, State
from ..matches import play_game
from ..nets.net import Net
from ..search.net_search import NetAgent
from ..specs import make_agent
from .recipe import Recipe
from .workers import Workers, check_is_wanted

_MATCH_SHARE = 0.75  # of a round's games


def start_matches(
    game: Game,
    net: Net,
    opponents: dict[str, str | Net],
    recipe: Recipe,
    number: int,
    workers: Workers,
) -> Callable[[], dict[str, float]]:
    """Those of round `number`. Gives a function that waits for their columns of the log."""
    length = 2 * math.ceil(min(recipe.games * _MATCH_SHARE, recipe.match_games) / 2)
    play = functools.partial(sparring_points, net, recipe.match_simulations, game)
    seeds = range(number * length, (number + 1) * length)
    matches = {
        name: workers.start([functools.partial(play, opponent, seed) for seed in seeds])
        for name, opponent in opponents.items()
    }

    def wait() -> dict[str, float]:
        scores = {f"score v {name}": statistics.fmean(points) for name, points in matches.items()}
        return scores | {f"games v {name}": length for name in matches}

    return wait


def sparring_points(
    net: Net, simulations: int, game: Game, opponent: str | Net, seed: int
) -> float:
    """The net's points from one game."""
    ours = NetAgent(simulations, net=net)
    theirs = (
        make_agent(opponent) if isinstance(opponent, str) else NetAgent(simulations, net=opponent)
    )
    seat = seed % 2
    for agent in (ours, theirs):
        agent.reset(game, seed)

    def act(state: State) -> int:
        check_is_wanted()
        return (ours if state.to_play == seat else theirs).act(state)

    winner = play_game(game, game.new_state(), (act, act)).winner
    return 0.5 if winner is None else float(winner == seat)
