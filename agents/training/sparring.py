"""Short matches against fixed opponents, to show whether a net in training is getting stronger."""

from threading import Event

from ...envs import Game
from ...envs.game import reward
from ..nets.net import Net
from ..search.net_search import NetAgent
from ..specs import make_agent
from .self_play import check_is_wanted


def sparring_points(
    net: Net, simulations: int, game: Game, opponent: str | Net, seed: int, stop: Event
) -> float:
    """The net's points from one game."""
    ours = NetAgent(simulations, net=net)
    theirs = (
        make_agent(opponent) if isinstance(opponent, str) else NetAgent(simulations, net=opponent)
    )
    seat, state = seed % 2, game.new_state()
    for agent in (ours, theirs):
        agent.reset(game, seed)
    while state.outcome is None:
        check_is_wanted(stop)
        state.play((ours if state.to_play == seat else theirs).act(state))
    return (1 + reward(state.outcome, seat)) / 2
