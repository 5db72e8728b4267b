"""Which agents the play page offers for each game."""

from ....agents import make_agent
from ....agents.basic.levels import LEVELS
from ....agents.go.life import compile_judgement
from ....envs import Game, Go, TicTacToe
from ...playing.players import reset_or_refuse

_GAMES: dict[str, Game] = {"tictactoe": TicTacToe(), **{f"go{n}": Go(n) for n in (9, 13, 19)}}
_SEARCHES = ["mcts", "rave", "mcts-value"]


def build_menus(named: dict[str, str]) -> dict[str, list[str]]:
    """Every agent tries every game, which also compiles it before a person has to wait for it."""
    built_in = {"tictactoe": ["random", "minimax", "mlp", *_SEARCHES]}
    menus = {name: built_in.get(name, ["random", *LEVELS, *_SEARCHES]) for name in _GAMES}
    agents = {label: make_agent(spec) for label, spec in named.items()}  # to refuse one early
    for name in ("tictactoe", "go9"):
        for spec in menus[name]:
            make_agent(spec).reset(_GAMES[name], 0)
    compile_judgement()
    for label, spec in named.items():
        agent, refusals = agents[label], []
        for name, game in _GAMES.items():
            try:
                reset_or_refuse(agent, spec, game, 0)
                menus[name] = [label, *(other for other in menus[name] if other != label)]
            except ValueError as error:
                refusals.append(error)
        if len(refusals) == len(_GAMES):
            raise refusals[1]
    return menus
