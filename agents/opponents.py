"""The Gymnasium entry points. They live here because an opponent may be given as a spec."""

from typing import Any

from ..envs import Game
from ..envs.adapters.one_seat import OneSeatEnv
from ..envs.adapters.vector import OneSeatVectorEnv
from ..envs.catalogue import SHIPPED_GAMES
from ..envs.compiling.structs import Array
from ..envs.contract import admit
from ..envs.rendering.renderer import render_metadata
from .pools import BatchPool, Pool


class AgainstAgent(OneSeatEnv):
    """The Gymnasium environment. Make one by its id, with the game's own arguments and these.

    Args:
        game: The rules, for `jigo/Game-v0` only.
        opponent: A spec, an agent or a function of the observation. From a list of those, or a
            dictionary of their weights, each episode draws one.
        seat: 0 to move first, 1 to move second, or "random".
        render_mode: "ansi", "rgb_array" or "human".
        screen_height: In pixels.
        observation: "dict", or "flat" or "channels_first" for a float32 array alone.
        empty_infos: Whether to leave the reason and the margin out of the last info.

    Examples:
        >>> env = gymnasium.make("jigo/TicTacToe-v0", opponent={"minimax": 1, "random": 0}, seat=0)
        >>> observation, info = env.reset(seed=0)
        >>> env.current_opponent, env.action_masks().shape
        ('minimax', (9,))
    """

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
        admit(game)
        self._pool = Pool(opponent, game, observation)
        self._next_pool: Pool | None = None
        super().__init__(
            game, self._pool, seat, render_mode, screen_height, observation, empty_infos
        )

    @property
    def current_opponent(self) -> Any:
        """This episode's member of the pool, as it was given."""
        return self._pool.given[self._pool.index]

    def set_opponent(self, opponent: Any, wait: bool = False) -> None:
        """`opponent` takes over at once, or with `wait` at the next episode."""
        pool = Pool(opponent, self.game, self.layout)
        if self._next_pool is not None:
            self._next_pool.close()
        self._next_pool = pool
        if not wait:
            self._change_pools()
            pool.reset(self.game, int(self.np_random.integers(2**31)))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._change_pools()
        return super().reset(seed=seed, options=options)

    def close(self) -> None:
        super().close()
        self._change_pools()
        self._pool.close()

    def _change_pools(self) -> None:
        if self._next_pool is not None:
            self._pool.close()
            self._opponent = self._pool = self._next_pool
            self._next_pool = None


class AgainstAgents(OneSeatVectorEnv):
    """The vector environment. Make one with `gymnasium.make_vec`.

    Args:
        game: The rules, for `jigo/Game-v0` only.
        num_envs: The number of games, n. Every array has that first axis.
        opponent: As in the single environment.
        **options: The single environment's others, `autoreset_mode`, `max_episode_steps` and
            `threads`.

    Examples:
        >>> env = gymnasium.make_vec("jigo/Go-v0", 64, board_size=9, opponent=["level1", "level2"])
        >>> observations, info = env.reset(seed=0)
        >>> observations["observation"].shape, sorted(set(env.current_opponents))
        ((64, 9, 9, 17), ['level1', 'level2'])
    """

    opponents: BatchPool

    def __init__(self, game: Game, num_envs: int, opponent: Any = "random", **options: Any) -> None:
        super().__init__(game, num_envs, **options)
        self.opponents = BatchPool(self.games, opponent, self.layout)

    @property
    def current_opponents(self) -> list[Any]:
        """Each game's member of the pool, as it was given."""
        return self.opponents.given

    @property
    def opponent_indices(self) -> Array:
        """Each game's place in the pool, or -1 where it still has a member of an earlier one."""
        return self.opponents.indices

    def set_opponent(self, opponent: Any, wait: bool = False) -> None:
        """`opponent` takes over at once, or with `wait` as each game's next episode begins."""
        self.opponents.replace(opponent)
        if not wait:
            self.opponents.begin(self.games.everyone, self.np_random)


def make_env(shipped: str | None = None, **options: Any) -> AgainstAgent:
    return AgainstAgent(**_with_game(shipped, options))


def make_vector_env(num_envs: int = 1, shipped: str | None = None, **options: Any) -> AgainstAgents:
    return AgainstAgents(num_envs=num_envs, **_with_game(shipped, options))


def _with_game(shipped: str | None, options: dict[str, Any]) -> dict[str, Any]:
    if shipped is None:
        return options
    options = {**SHIPPED_GAMES[shipped].gymnasium_defaults, **options}
    game = SHIPPED_GAMES[shipped].take_game(options)
    if "game" in options:
        raise ValueError("game= is for the id jigo/Game-v0")
    return {"game": game, **options}


# `gymnasium.make` looks for the render modes on the entry point, to offer "rgb_array_list".
vars(make_env)["metadata"] = render_metadata()
