"""The Gymnasium entry points. They live here because an opponent may be given as a spec."""

from typing import Any, Literal

from ..envs import Game, Go, TicTacToe
from ..envs.one_seat import OneSeatEnv
from ..envs.rendering.renderer import render_metadata
from .agent import Agent
from .specs import make_agent
from .user_agents import adopt


def tictactoe_env(
    opponent: Any = "random",
    seat: int | str = "random",
    render_mode: str | None = None,
    screen_height: int | None = None,
) -> OneSeatEnv:
    return OneSeatEnv(
        TicTacToe(),
        _as_agent(opponent),
        seat,
        render_mode,
        screen_height,
        isinstance(opponent, str),
    )


def go_env(
    board_size: int = 19,
    komi: float = 7.5,
    ko: str = "positional",
    max_moves: int | Literal["auto"] | None = "auto",
    opponent: Any = "random",
    seat: int | str = "random",
    render_mode: str | None = None,
    screen_height: int | None = None,
) -> OneSeatEnv:
    game = Go(board_size, komi, ko, max_moves)
    return OneSeatEnv(
        game, _as_agent(opponent), seat, render_mode, screen_height, isinstance(opponent, str)
    )


def game_env(
    game: Game, opponent: Any = "random", seat: int | str = "random", render_mode: str | None = None
) -> OneSeatEnv:
    return OneSeatEnv(game, _as_agent(opponent), seat, render_mode, None, isinstance(opponent, str))


# `gymnasium.make` looks for the render modes on the entry point, to offer "rgb_array_list".
for entry_point in (tictactoe_env, go_env, game_env):
    vars(entry_point)["metadata"] = render_metadata()


def _as_agent(opponent: Any) -> Agent:
    return make_agent(opponent) if isinstance(opponent, str) else adopt(opponent)
