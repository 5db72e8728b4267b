"""A round-robin tournament in one call."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from ..envs import Game, Go, TicTacToe
from ..envs.checks import whole_number
from .cores import chosen_jobs
from .pool import Pool, WorkerLost
from .progress import announce_compiling, progress_bar
from .records import RunWriter, Settings, check_folder_is_free
from .results import Results
from .schedule import label_agents, round_robin

__all__ = ["run_tournament"]


def run_tournament(
    game: Game | None = None,
    agents: Sequence[str] | None = None,
    *,
    games: int = 100,
    seed: int = 0,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Results:
    """Have each pair of `agents`, given as specs, play `games` games, and save them in `out`.

    The defaults are tic-tac-toe, every built-in agent that plays the game, all cores and a new
    folder under runs/. Bad settings raise `ValueError` before the first game.
    """
    game = TicTacToe() if game is None else game
    if isinstance(game, type) or not hasattr(game, "new_state"):
        raise ValueError(f"game must be an object such as TicTacToe() or Go(9), not {game!r}")
    if agents is None:
        agents = default_agents(game)
    entrants = label_agents(agents)
    games, seed = whole_number("games", games, 1), whole_number("seed", seed, 0)
    jobs = chosen_jobs(jobs)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        check_folder_is_free(folder)

    settings = Settings(game, entrants, games, seed)
    total = games * math.comb(len(entrants), 2)
    with Pool() as pool:
        pool.start(settings, min(jobs, total), announce_compiling if progress else lambda: None)
        with RunWriter(folder, settings) as run, progress_bar("Games", total, progress) as advance:
            results = Results(settings, run.folder)
            try:
                for record in pool.play(round_robin(list(entrants), games, seed)):
                    run.append(record)
                    results.add(record)
                    advance()
            except (KeyboardInterrupt, OSError, WorkerLost) as error:
                error.add_note(f"the finished games are saved in {run.folder}")
                raise
    return results


def default_agents(game: Game) -> list[str]:
    if isinstance(game, TicTacToe):
        return ["random", "minimax", "mlp", "mcts", "mcts-value"]
    return ["random", "minimax", "mcts", *(["mcts-value"] if isinstance(game, Go) else [])]
