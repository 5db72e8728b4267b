"""Short matches against fixed opponents, to show whether a net in training is getting stronger."""

from threading import Event

from ...envs import Game, State
from ..matches import play_game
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
    seat = seed % 2
    for agent in (ours, theirs):
        agent.reset(game, seed)

    def act(state: State) -> int:
        check_is_wanted(stop)
        return (ours if state.to_play == seat else theirs).act(state)

    winner = play_game(game, game.new_state(), (act, act)).winner
    return 0.5 if winner is None else float(winner == seat)
