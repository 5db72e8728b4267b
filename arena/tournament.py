"""A round-robin tournament in one call."""

import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..agents.specs import BUILT_IN
from ..envs import Game, TicTacToe
from ..envs.checks import whole_number
from .pool import Pool, WorkerLost
from .progress import progress_bar
from .records import RunWriter, Settings, check_folder_is_free
from .results import Results
from .schedule import label_agents, round_robin

__all__ = ["run_tournament"]

MAX_JOBS = 1024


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
        agents = [name for name in BUILT_IN if name != "mlp" or isinstance(game, TicTacToe)]
    entrants = label_agents(agents)
    games, seed = whole_number("games", games, 1), whole_number("seed", seed, 0)
    jobs = _usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        check_folder_is_free(folder)

    settings = Settings(game, entrants, games, seed)
    total = games * math.comb(len(entrants), 2)
    with Pool() as pool:
        pool.start(settings, min(jobs, total), _announce_compiling if progress else lambda: None)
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


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _announce_compiling() -> None:
    print("Compiling the game and the search; later runs reuse this.", file=sys.stderr, flush=True)
