"""Playing games between agents, and deciding who forfeits."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass

from ...agents.nets.defaults import NetDefaults, pin_defaults
from ...agents.specs import parse_spec, runs_outside_code
from ...envs import IllegalMove, Resignation, State
from ...envs.adapters.episode import ILLEGAL_MOVE
from ...envs.game import RESIGNATION, replay
from ..runs.fingerprints import Hashes, files_read, hash_files
from ..runs.openings import opening_for
from ..runs.records import Forfeit, GameRecord, Times
from ..runs.schedule import Fixture, derive_seed
from .building import Entrant, build_agent, named_files
from .contained import ContainedPlayer, Limits
from .players import Fault, LocalPlayer, Player

_INSTANT = ("random", "mlp", "level1", "level2", "level3")  # no timeout could catch these


@dataclass(frozen=True)
class Job:
    """What a worker needs to play any of a run's games."""

    packed_game: bytes
    entrants: dict[str, Entrant]
    seed: int
    openings: int | list[list[int]] | None
    limits: Limits
    net_defaults: NetDefaults


class Referee:
    """Builds the run's agents and has each try the game. A `ValueError` refuses one."""

    def __init__(self, job: Job, on_compile: Callable[[], None]) -> None:
        self._job = job
        pin_defaults(job.net_defaults)
        with files_read() as self.game_files:
            self._game = pickle.loads(job.packed_game)
        self._game.new_state()  # compiles the rules, ahead of any clock
        self._players: dict[str, Player] = {}
        self.hashes: dict[str, Hashes] = {}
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

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _enter(self, label: str, entrant: Entrant, on_compile: Callable[[], None]) -> None:
        job, game, seed = self._job, self._game, derive_seed(self._job.seed, label)
        files = set(named_files(entrant, game))
        if is_trusted(entrant, job.limits):
            self._players[label] = LocalPlayer(build_agent(label, entrant, game, seed), game)
        else:
            player = ContainedPlayer(label, entrant, job.packed_game, seed, job.limits, on_compile)
            self._players[label] = player
            files |= player.files_read
        self.hashes[label] = hash_files(files)


def is_trusted(entrant: Entrant, limits: Limits) -> bool:
    """Whether it can share the referee's process, which is several times quicker for each move."""
    if isinstance(entrant, bytes) or runs_outside_code(spec := parse_spec(entrant)):
        return False
    return spec.name in _INSTANT or not (limits.move_seconds or limits.is_memory_chosen)


def _forfeited(fixture: Fixture, state: State, seat: int, fault: Fault) -> GameRecord:
    forfeit = Forfeit(int(seat), fault.cause, fault.traceback)
    return GameRecord(*fixture, _moves(state), 1 - forfeit.player, fault.reason, None, forfeit)


def _moves(state: State) -> list[int]:
    return [int(action) for action in state.moves]
