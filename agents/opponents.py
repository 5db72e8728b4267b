"""The Gymnasium entry points. They live here because an opponent may be given as a spec."""

import random
from typing import Any, Literal

from ..envs import Game, Go, State, TicTacToe
from ..envs.adapters.one_seat import OneSeatEnv
from ..envs.adapters.vector import OneSeatVectorEnv
from ..envs.rendering.renderer import render_metadata
from .batch_opponents import BatchOpponents, as_agent, as_pool


class _Pool:
    """One agent, or several of which each game draws one."""

    def __init__(self, opponent: Any, game: Game, layout: str) -> None:
        self._given = as_pool(opponent)
        self._agents = [as_agent(one, layout) for one in self._given]
        for agent in self._agents:
            agent.reset(game, 0)  # one that cannot play this game says so now
        self._playing = self._agents[0]

    def reset(self, game: Game, seed: int) -> None:
        self._playing = random.Random(f"pool {seed}").choice(self._agents)
        self._playing.reset(game, seed)

    def act(self, state: State) -> int:
        return self._playing.act(state)

    def close(self) -> None:
        for given, agent in zip(self._given, self._agents, strict=True):
            if isinstance(given, str) and hasattr(agent, "close"):
                agent.close()  # an outside engine has a process


class AgainstAgent(OneSeatEnv):
    def __init__(
        self,
        game: Game,
        opponent: Any = "random",
        seat: int | str = "random",
        render_mode: str | None = None,
        screen_height: int | None = None,
        observation: str = "dict",
        empty_infos: bool = False,
    ) -> None:
        self._pool = _Pool(opponent, game, observation)
        super().__init__(
            game, self._pool, seat, render_mode, screen_height, observation, empty_infos
        )

    def set_opponent(self, opponent: Any) -> None:
        """It takes over at once."""
        pool = _Pool(opponent, self.game, self.layout)
        pool.reset(self.game, int(self.np_random.integers(2**31)))
        self._pool.close()
        self._opponent = self._pool = pool

    def close(self) -> None:
        super().close()
        self._pool.close()


class AgainstAgents(OneSeatVectorEnv):
    def __init__(self, game: Game, num_envs: int, opponent: Any = "random", **options: Any) -> None:
        super().__init__(game, num_envs, **options)
        self.opponents = BatchOpponents(self.games, opponent, self.layout)

    def set_opponent(self, opponent: Any) -> None:
        """It takes over at once, in the games in progress too."""
        opponents = BatchOpponents(self.games, opponent, self.layout)
        opponents.begin(self.games.everyone, self.np_random)
        self.opponents.close()
        self.opponents = opponents


def tictactoe_env(**options: Any) -> AgainstAgent:
    return AgainstAgent(TicTacToe(), **options)


def go_env(**options: Any) -> AgainstAgent:
    return AgainstAgent(**_with_go(**options))


def game_env(game: Game, **options: Any) -> AgainstAgent:
    return AgainstAgent(game, **options)


def tictactoe_vector_env(num_envs: int = 1, **options: Any) -> AgainstAgents:
    return AgainstAgents(TicTacToe(), num_envs, **options)


def go_vector_env(num_envs: int = 1, **options: Any) -> AgainstAgents:
    return AgainstAgents(num_envs=num_envs, **_with_go(**options))


def _with_go(
    board_size: int = 19,
    komi: float = 7.5,
    ko: str = "positional",
    max_moves: int | Literal["auto"] | None = "auto",
    **others: Any,
) -> dict[str, Any]:
    return {"game": Go(board_size, komi, ko, max_moves), **others}


# `gymnasium.make` looks for the render modes on the entry point, to offer "rgb_array_list".
for entry_point in (tictactoe_env, go_env, game_env):
    vars(entry_point)["metadata"] = render_metadata()
