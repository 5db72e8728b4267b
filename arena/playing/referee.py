"""Playing games between agents, and deciding who forfeits."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...agents.processes.children import has_posix
from ...agents.specs import parse_spec, runs_outside_code
from ...agents.users.reads import News, Reads
from ...envs import Game, IllegalMove, Resignation, State
from ...envs.adapters.episode import ILLEGAL_MOVE
from ...envs.game import RESIGNATION, replay
from ..runs.fingerprints import Found, hash_files, hash_news
from ..runs.games import Description, has_identity
from ..runs.openings import opening_for
from ..runs.records import Forfeit, GameRecord, Times
from ..runs.schedule import Fixture, derive_seed
from .building import Packed, build_agent, build_game, named_files
from .containment.player import ContainedPlayer, Limits
from .players import Fault, LocalPlayer, Player, check_has_a_move
from .retracing import first_departure
from .seeding import seed_generators

_INSTANT = ("random", "mlp", "level1", "level2", "level3")  # no timeout could catch these


@dataclass(frozen=True)
class Job:
    """What a worker needs to play any of a run's games."""

    game: Packed
    description: Description
    entrants: dict[str, Packed]
    seed: int
    openings: int | list[list[int]] | None
    limits: Limits


class Referee:
    """Builds the run's agents and has each try the game. A `ValueError` refuses one."""

    def __init__(self, job: Job, on_compile: Callable[[], None]) -> None:
        self._job = job
        with Reads() as self.game_reads:
            self._game = build_game(job.game)
            if not has_identity(self._game, job.description):
                cause = "its files have been edited since it was imported, or it has been altered"
                raise ValueError(f"in a new process the game plays otherwise: {cause}")
        self._players: dict[str, Player] = {}
        self.hashes: dict[str, Found] = {}  # of the files that the agents were built from
        self._untold: dict[str, Found] = {}
        self._times = {label: [0, 0.0] for label in job.entrants}
        try:
            for label, entrant in job.entrants.items():
                self._enter(label, entrant, on_compile)
        except BaseException:
            self.close()
            raise

    def play(self, fixture: Fixture) -> GameRecord:
        job, clock = self._job, time.perf_counter
        opening = job.openings and opening_for(self._game, job.openings, job.seed, fixture.round)
        state = replay(self._game, opening or ())
        players = [self._players[label] for label in fixture.players]
        times = [self._times[label] for label in fixture.players]
        try:
            for seat, player in enumerate(players):
                player.reset(derive_seed(fixture.seed, seat))
            while (outcome := state.outcome) is None:
                seat, started = state.to_play, clock()
                action = players[seat].act(state)
                times[seat][0] += 1
                times[seat][1] += clock() - started
                state.play(action)
        except Resignation:
            check_has_a_move(state)
            return GameRecord(*fixture, _moves(state), 1 - seat, RESIGNATION, None)
        except IllegalMove as error:
            return _forfeited(fixture, state, seat, Fault(ILLEGAL_MOVE, str(error)))
        except Fault as fault:
            return _forfeited(fixture, state, seat, fault)
        winner = None if outcome.winner is None else int(outcome.winner)
        margin = float(outcome.margin or 0)  # a user's game may give None, or a NumPy number
        return GameRecord(*fixture, _moves(state), winner, str(outcome.reason), margin)

    def take_times(self) -> Times:
        """Each agent's moves and seconds since the last call."""
        times, self._times = self._times, {label: [0, 0.0] for label in self._times}
        return {
            name: (int(moves), round(spent, 6)) for name, (moves, spent) in times.items() if moves
        }

    def take_hashes(self) -> dict[str, Found]:
        """Of the files that each agent has read since the last call."""
        untold, self._untold = self._untold, {}
        hashes = {
            label: untold.get(label, {}) | hash_news(player.take_news())
            for label, player in self._players.items()
        }
        return {label: some for label, some in hashes.items() if some}

    def retrace(self, label: str, records: list[GameRecord]) -> str | None:
        """Where that agent now departs from its stored games, if it does."""
        job, player = self._job, self._players[label]
        return first_departure(self._game, player, label, records, job.openings, job.seed)

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _enter(self, label: str, entrant: Packed, on_compile: Callable[[], None]) -> None:
        job, game, seed = self._job, self._game, derive_seed(self._job.seed, label)
        player = make_player(
            label,
            entrant,
            game,
            job.game,
            seed,
            job.limits,
            on_compile,
            self._check_game_is_unedited,
        )
        self._players[label], self._untold[label] = player, hash_news(player.take_news())
        self.hashes[label] = {**hash_files(named_files(entrant, game)), **self._untold[label]}

    def _check_game_is_unedited(self) -> None:
        """An agent's new process loads the game again."""
        if self.game_reads.is_stale():
            raise RuntimeError("its files have been edited during the run")


class UncontainedPlayer(LocalPlayer):
    """Without POSIX: seeded as a contained agent is, but in this process and with no limits."""

    def __init__(self, label: str, entrant: Packed, game: Game, seed: int) -> None:
        seed_generators(seed)
        self._reads = Reads()
        super().__init__(*build_agent(label, entrant, lambda: game, seed, self._reads))

    def reset(self, seed: int) -> None:
        seed_generators(seed)
        with self._reads:
            super().reset(seed)

    def act(self, state: State) -> int:
        with self._reads:
            return super().act(state.copy())

    def take_news(self) -> News:
        return self._reads.take_news()


def make_player(
    label: str,
    entrant: Packed,
    game: Game,
    packed_game: Packed,
    seed: int,
    limits: Limits,
    *callbacks: Callable[[], None],
) -> Player:
    """`callbacks` are those of `ContainedPlayer`."""
    if is_trusted(entrant, limits):
        return LocalPlayer(*build_agent(label, entrant, lambda: game, seed, Reads()))
    if has_posix():
        return ContainedPlayer(label, entrant, packed_game, seed, limits, *callbacks)
    return UncontainedPlayer(label, entrant, build_game(packed_game), seed)


def warn_if_uncontained(entrants: Iterable[Packed], limits: Limits) -> None:
    if not has_posix() and not all(is_trusted(entrant, limits) for entrant in entrants):
        cause = "this system has no fork, so agents are not contained"
        effect = "limits on time and memory do not apply, and a crash can stop the run"
        warnings.warn(f"{cause}: {effect}", stacklevel=2)


def is_trusted(entrant: Packed, limits: Limits) -> bool:
    """Whether it can share the referee's process, which is several times quicker for each move."""
    if isinstance(entrant, bytes) or runs_outside_code(spec := parse_spec(entrant)):
        return False
    return spec.name in _INSTANT or not (limits.move_seconds or limits.is_memory_chosen)


def _forfeited(fixture: Fixture, state: State, seat: int, fault: Fault) -> GameRecord:
    check_has_a_move(state)
    forfeit = Forfeit(int(seat), fault.cause, fault.traceback)
    return GameRecord(*fixture, _moves(state), 1 - forfeit.player, fault.reason, None, forfeit)


def _moves(state: State) -> list[int]:
    return [int(action) for action in state.moves]
