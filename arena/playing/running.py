"""Playing a run's missing games, and saving each as it ends."""

import contextlib
import functools
import json
import shlex
import signal
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...agents.matches import EndlessGame
from ...agents.processes.cores import chosen_jobs
from ...agents.users.sending import packed
from ...envs import Game
from ...envs.support.files import holding
from ..console.progress import announce_compiling, progress_bar
from ..results.results import Results, count_results
from ..runs.folder import RunFolder, check_folder_is_free, new_run_folder
from ..runs.games import is_users_game
from ..runs.records import GameRecord
from ..runs.schedule import Fixture, fixtures
from ..runs.settings import Settings
from .bundle import Bundle
from .cluster import remote_referees
from .containment.player import Limits
from .placing import names_torch, warn_if_uncontained
from .pool import AnyReferee, play_all
from .referee import Played, Tournament
from .referee_process import RefereeProcess
from .unchanged import agent_hashes, change_of_game, with_later_reads, with_unchanged_agents


@dataclass(frozen=True)
class RunRequest:
    settings: Settings
    stored: Settings | None  # if the run is being resumed
    game: Game
    entrants: dict[str, Any]  # specs and live objects
    folder: Path | None
    directory: Path  # where the agents' paths start from


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `results` holds the games that had ended.

    Examples:
        >>> try:
        ...     results = run_tournament(agents=["random", "mlp"], games=4, progress=False)
        ... except Interrupted as interruption:
        ...     results = interruption.results
    """

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


def play_run(request: RunRequest, jobs: int | None, ray: str | None, progress: bool) -> Results:
    """`jobs` is None for as many as the cluster has cores."""
    with contextlib.ExitStack() as stack:
        if request.stored is not None and request.folder is not None:
            stack.enter_context(holding(request.folder))
            run = RunFolder(request.folder)
            _check_can_resume(run, request.stored, request)
        tournament, local = _tournament(request, chosen_jobs(jobs)), list[RefereeProcess]()
        stack.push(functools.partial(_end_referees, local))
        count = 1 if ray is not None else min(jobs or 1, request.settings.total_games)
        local.extend(RefereeProcess(tournament, request.directory) for _ in range(count))
        # The first goes alone, so that the others find the kernels compiled.
        announce = functools.cache(announce_compiling) if progress else lambda: None
        sources = local[0].prepare(announce)
        hashes = {
            label: agent_hashes(entrant, sources.hashes[label])
            for label, entrant in request.entrants.items()
        }
        settings = replace(request.settings, hashes=hashes)
        if request.stored is not None:
            settings = with_unchanged_agents(
                run, request.stored, settings, request.directory, local[0]
            )
        for preparing in [referee.submit([]) for referee in local[1:]]:
            preparing.result()
        referees: Sequence[AnyReferee] = local
        if ray is not None:
            _end_referees(local, None)
            files = [name for some in settings.hashes.values() for name in some]
            bundle = Bundle.of([*files, *sources.game_files], request.directory)
            referees = stack.enter_context(remote_referees(ray, jobs, tournament, bundle))
        if request.stored is None:
            run = RunFolder(stack.enter_context(_new_folder(request.folder)))
        return _play_missing(run, settings, request.directory, referees, progress)


def _check_can_resume(run: RunFolder, stored: Settings, request: RunRequest) -> None:
    if run.read_settings() != stored:
        raise ValueError(f"another process has just changed {run.path}")
    found = request.settings.game
    if is_users_game(found) and (cause := change_of_game(run, stored, found, request.game)):
        raise ValueError(f"cannot resume: the game's rules have changed: {cause}")


def _play_missing(
    run: RunFolder, settings: Settings, directory: Path, referees: Sequence[AnyReferee], shown: bool
) -> Results:
    finished, written = set[str](), set[str]()
    results = count_results(run, settings, finished)
    run.write_settings(settings, directory)

    def missing() -> Iterator[Fixture]:
        scheduled = fixtures(settings.pairs, settings.games_per_pair, settings.seed)
        return (fixture for fixture in scheduled if fixture.id not in finished)

    batches = play_all(referees, missing())
    batches = _one_by_one(batches, missing()) if settings.sprt else batches
    with (
        _saying_how_to_resume(results, settings),
        progress_bar("Games", settings.total_games, shown) as advance,
        run.games.appending() as save_games,
        run.times.appending() as save_times,
    ):
        advance(len(finished))
        while results.verdict is None and (played := next(batches, None)):
            with _uninterrupted():
                hashes = with_later_reads(settings.hashes, played.hashes, written)
                if hashes != settings.hashes:
                    run.write_settings(settings := replace(settings, hashes=hashes), directory)
                save_games("".join(record.to_line() for record in played.records))
                for record in played.records:
                    results.add(record)
                if played.times:
                    save_times(json.dumps(played.times) + "\n")
                    results.add_times(played.times)
            advance(len(played.records))
    return results


@contextlib.contextmanager
def _saying_how_to_resume(results: Results, settings: Settings) -> Iterator[None]:
    saved = f"the finished games are saved in {results.folder}"
    try:
        yield
    except EndlessGame as error:  # it would only come again
        error.add_note(saved)
        raise
    except (KeyboardInterrupt, OSError, RuntimeError) as error:
        stopped = Interrupted(results) if isinstance(error, KeyboardInterrupt) else error
        how = f"python -m arena run --resume {shlex.quote(str(results.folder))}"
        if None in settings.agents.values() or settings.game.get("is_spec") is False:
            how = f"the same call with resume={str(results.folder)!r} and no out"
        stopped.add_note(f"{saved}; to go on: {how}")
        raise stopped from None


def _one_by_one(batches: Iterator[Played], schedule: Iterator[Fixture]) -> Iterator[Played]:
    """In the order of the schedule, so that a test stops at the same game on any machine."""
    early: dict[str, GameRecord] = {}
    for fixture in schedule:
        while fixture.id not in early:
            played = next(batches)
            early |= {record.id: record for record in played.records}
            yield played._replace(records=[])
        yield Played([early.pop(fixture.id)], {}, {})


def _tournament(request: RunRequest, jobs: int) -> Tournament:
    settings = request.settings
    entrants = {
        name: entrant if isinstance(entrant, str) else packed(entrant, f"agent {name!r}")
        for name, entrant in request.entrants.items()
    }
    limits = Limits.chosen(settings.move_timeout, settings.memory, jobs)
    if not limits.is_memory_chosen and any(map(names_torch, entrants.values())):
        limits = replace(limits, shares_torch=True)
    warn_if_uncontained(entrants.values(), limits)
    described = settings.game
    game = described["name"] if described.get("is_spec") else packed(request.game, "the game")
    return Tournament(settings, game, entrants, limits)


def _end_referees(referees: list[RefereeProcess], error_type: type | None, *_: Any) -> None:
    for referee in referees:
        referee.dismiss()
    while referees:
        referees.pop().end(gently=error_type is None)


@contextlib.contextmanager
def _new_folder(out: Path | None) -> Iterator[Path]:
    with contextlib.ExitStack() as stack:
        try:
            folder = out or new_run_folder()
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(holding(folder))
        except OSError as error:
            raise ValueError(f"cannot start a run ({error}): name a new, writable folder") from None
        check_folder_is_free(folder)  # another run may have taken it since it was checked
        yield folder


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back, so that the standings count exactly the games that were saved."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    heard: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if heard:
        raise KeyboardInterrupt
