"""A tournament in one call."""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agents.processes.cores import chosen_jobs
from ..agents.specs import basic_specs
from ..envs import Game
from ..envs.support.checks import whole_number
from .playing.running import Interrupted, RunRequest, play_run
from .results.results import Results, count_results
from .runs.folder import RunFolder, check_folder_is_free
from .runs.games import DEFAULT_GAME, as_game, built_in_game, describe_game
from .runs.openings import choose_openings
from .runs.resuming import check_paths_mean_the_same, extended, stored_settings
from .runs.settings import Settings, label_agents
from .stats.sprt import Sprt

__all__ = ["Interrupted", "read_results", "run_tournament"]

DEFAULT_GAMES = 100
DEFAULT_SPRT_GAMES = 10_000


def run_tournament(
    game: Game | str | None = None,
    agents: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    games: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    gauntlet: bool | None = None,
    openings: Any = None,
    opening_moves: int | None = None,
    sprt: Sequence[float] | None = None,
    anchor: str | None = None,
    move_timeout: float | None = None,
    memory: int | None = None,
    resume: str | os.PathLike[str] | None = None,
    ray: str | None = None,
) -> Results:
    """Have each pair of agents play, in other processes, and save every game.

    Args:
        game: A game, or its name as `--game` takes it. By default, tic-tac-toe.
        agents: A list, or a dictionary by name, of specs, objects with `act` and functions of the
            observation. By default, the basic ones.
        games: For each pair (100).
        seed: Fixes the games (0).
        jobs: Referees, each a process. By default, one for each core.
        out: The run's folder. By default, a new one in runs/.
        progress: Whether to show a bar on stderr.
        gauntlet: Whether to play only the first agent's pairs.
        openings: A number of random moves, a file, or a list of move lists.
        opening_moves: How many moves to take from each opening of a file.
        sprt: (elo0, elo1) or (elo0, elo1, alpha, beta), to stop at a verdict.
        anchor: The agent whose rating is 0. By default, the first.
        move_timeout: In seconds. A slower move loses the game.
        memory: In MB, for each agent.
        resume: A run's folder to go on with.
        ray: A Ray cluster's address, or "local".

    Raises:
        ValueError: For a bad setting, before the first game.
        Interrupted: On Ctrl-C.

    Examples:
        >>> results = run_tournament(TicTacToe(), ["random", "minimax"], games=20, progress=False)
        >>> results.standings[0].name, results.standings[0].losses
        ('minimax', 0)
    """
    stored, directory, folder = None, Path.cwd(), None
    if resume is not None:
        if out is not None:
            raise ValueError("a resumed run stays in its folder, so it takes no out")
        folder = Path(resume).expanduser()
        stored, directory = stored_settings(RunFolder(folder))
    elif out is not None:
        check_folder_is_free(folder := Path(out).expanduser())

    check_paths_mean_the_same([game], directory)
    with contextlib.chdir(directory):
        game, description = _chosen_game(game, stored)
    entrants = label_agents(agents if agents is not None else [] if stored else basic_specs(game))
    check_paths_mean_the_same(entrants.values(), directory)
    if sprt is not None and not (isinstance(sprt, Sequence) and len(sprt) in (2, 4)):
        raise ValueError("sprt is (elo0, elo1), or (elo0, elo1, alpha, beta)")
    if opening_moves is not None and not isinstance(openings, Iterable | os.PathLike):
        raise ValueError("--opening-moves cuts the openings in a file short: add --openings FILE")
    fields = {
        "game": description,
        "agents": {name: one if isinstance(one, str) else None for name, one in entrants.items()},
        "games_per_pair": None if games is None else whole_number("games", games, 1),
        "seed": None if seed is None else whole_number("seed", seed, 0),
        "gauntlet": gauntlet,
        "openings": None if openings is None else choose_openings(game, openings, opening_moves),
        "sprt": None if sprt is None else Sprt(*sprt),
        "move_timeout": move_timeout,
        "memory": memory,
        "anchor": anchor,
    }
    asked: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    if stored is None:
        settings = Settings(**{"games_per_pair": _default_games(asked), "seed": 0, **asked})
    else:
        settings = extended(stored, asked)
    settings = settings.with_full_specs()
    entrants = {name: settings.spec_of(name) or entrants.get(name) for name in settings.agents}
    if missing := [name for name, entrant in entrants.items() if entrant is None]:
        raise ValueError(f"{missing[0]!r} is a live object: give it to run_tournament again")
    request = RunRequest(settings, stored, game, entrants, folder, directory)
    jobs = None if ray is not None and jobs is None else chosen_jobs(jobs)
    return play_run(request, jobs, ray, progress)


def read_results(folder: str | os.PathLike[str], anchor: str | None = None) -> Results:
    """The results in a run's `folder`, finished or not, with the ratings from `anchor`.

    Raises:
        ValueError: If the folder holds no run, or its records are damaged.

    Examples:
        >>> _ = run_tournament(agents=["random", "mlp"], games=4, out="first", progress=False)
        >>> read_results("first", anchor="mlp").ratings["mlp"].elo
        0.0
    """
    run = RunFolder(Path(folder).expanduser())
    settings = run.read_settings()
    return count_results(run, replace(settings, anchor=anchor or settings.anchor))


def _chosen_game(game: Game | str | None, stored: Settings | None) -> tuple[Game, dict[str, Any]]:
    if game is None and stored is not None:
        game = stored.game["name"] if stored.game.get("is_spec") else built_in_game(stored.game)
        if game is None:
            raise ValueError(
                f"{stored.game['name']} is a live object: give it to run_tournament again"
            )
    chosen = as_game(DEFAULT_GAME if game is None else game)
    return chosen, describe_game(chosen, game if isinstance(game, str) else None)


def _default_games(asked: dict[str, Any]) -> int:
    if "sprt" in asked:
        return DEFAULT_SPRT_GAMES
    return 2 * len(asked["openings"]) if isinstance(asked.get("openings"), list) else DEFAULT_GAMES
