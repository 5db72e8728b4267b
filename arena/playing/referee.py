"""A run's games: building its agents, timing them, and recording how each game ends."""

import contextlib
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...agents.matches import Act, EndlessGame, Fault, lost_by, play_game
from ...agents.users.loading import describe
from ...agents.users.reads import Reads
from ...envs import Game, Resignation, State
from ...envs.game import replay
from ..runs.fingerprints import Found, hash_files, hash_news
from ..runs.games import has_identity
from ..runs.openings import opening_for
from ..runs.records import GameRecord, Times
from ..runs.schedule import Fixture, derive_seed
from ..runs.settings import Settings
from .building import Packed, build_game, named_files
from .containment.player import Limits
from .placing import make_player
from .players import Player

BATCH_SECONDS = 0.1  # the most work that waits to be saved, apart from one game


class Tournament(NamedTuple):
    """What a referee needs to play any of a run's games."""

    settings: Settings
    game: Packed
    entrants: dict[str, Packed]
    limits: Limits


class Sources(NamedTuple):
    """The files that the agents and the game were built from."""

    hashes: dict[str, Found]
    game_files: list[str]


class Played(NamedTuple):
    """The first of a batch's games: as many as there was time for."""

    records: list[GameRecord]
    times: Times
    hashes: dict[str, Found]  # of the files that the agents have newly read
    error: Exception | None = None  # the game's own, which stops the run


class Referee:
    """Builds the run's agents and has each try the game. A `ValueError` refuses one."""

    def __init__(self, tournament: Tournament, on_compile: Callable[[], None]) -> None:
        self._settings, packed, entrants, limits = tournament
        with Reads() as self._game_reads:
            self._game = game = build_game(packed)
            if not has_identity(game, self._settings.game):
                cause = "its files have been edited since it was imported, or it has been altered"
                raise ValueError(f"in a new process the game plays otherwise: {cause}")
        self._players: dict[str, Player] = {}
        self._untold: dict[str, Found] = {}
        self._times = {label: [0, 0.0] for label in entrants}  # moves and seconds, in this batch
        hashes, callbacks = {}, (on_compile, self._check_game_is_unedited)
        try:
            for label, entrant in entrants.items():
                seed = derive_seed(self._settings.seed, label)
                player = make_player(label, entrant, game, packed, seed, limits, *callbacks)
                self._players[label], self._untold[label] = player, hash_news(player.take_news())
                hashes[label] = {**hash_files(named_files(entrant, game)), **self._untold[label]}
        except BaseException:
            self.close()
            raise
        self.sources = Sources(hashes, self._game_reads.files)
        self._acts = {label: self._timed(label) for label in entrants}

    def play(self, batch: list[Fixture]) -> Played:
        records, failure, deadline = [], None, time.perf_counter() + BATCH_SECONDS
        for spent in self._times.values():
            spent[:] = 0, 0.0
        for fixture in batch:
            try:
                records.append(self._play_one(fixture))
            except Exception as error:  # an agent's would have been a forfeit
                failure = _blamed_on_the_game(fixture, error)
            if failure or time.perf_counter() > deadline:
                break
        times = {label: (int(n), round(took, 6)) for label, (n, took) in self._times.items() if n}
        return Played(records, times, self._new_hashes(), failure)

    def retrace(self, label: str, records: list[GameRecord]) -> str | None:
        return first_departure(self._game, self._settings, self._players[label], label, records)

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _play_one(self, fixture: Fixture) -> GameRecord:
        state = replay(self._game, _opening(self._game, self._settings, fixture.round))
        for seat, label in enumerate(fixture.players):
            try:
                self._players[label].reset(derive_seed(fixture.seed, seat))
            except Fault as fault:
                return GameRecord.of(fixture, lost_by(seat, state, fault))
        seats = [self._acts[label] for label in fixture.players]
        return GameRecord.of(fixture, play_game(self._game, state, seats))

    def _timed(self, label: str) -> Act:
        act, spent, clock = self._players[label].act, self._times[label], time.perf_counter

        def timed(state: State) -> int:
            started, action = clock(), act(state)
            spent[0] += 1
            spent[1] += clock() - started
            return action

        return timed

    def _new_hashes(self) -> dict[str, Found]:
        hashes = {
            label: self._untold.pop(label, {}) | hash_news(player.take_news())
            for label, player in self._players.items()
        }
        return {label: some for label, some in hashes.items() if some}

    def _check_game_is_unedited(self) -> None:
        """An agent's new process loads the game again."""
        if self._game_reads.is_stale():
            raise RuntimeError("its files have been edited during the run")


def first_departure(
    game: Game, settings: Settings, player: Player, label: str, records: Iterable[GameRecord]
) -> str | None:
    """Where an agent no longer makes its stored moves. Its opponents' are the stored ones."""
    for record in records:
        opening = _opening(game, settings, record.round)
        if record.moves[: len(opening)] != opening:
            return f"game {record.id} now has another opening"
        seat, state = record.players.index(label), replay(game, opening)
        with contextlib.suppress(Fault, Resignation):
            player.reset(derive_seed(record.seed, seat))
            for action in record.moves[len(opening) :]:
                if state.to_play == seat and player.act(state) != action:
                    break
                state.play(action)
        if len(state.moves) < len(record.moves):
            return f"in game {record.id} it no longer makes move {len(state.moves) + 1}"
    return None


def _opening(game: Game, settings: Settings, round_: int) -> list[int]:
    return opening_for(game, settings.openings, settings.seed, round_) if settings.openings else []


def _blamed_on_the_game(fixture: Fixture, error: Exception) -> Exception:
    pair = " v ".join(fixture.players)
    if isinstance(error, EndlessGame):
        return EndlessGame(f"in {pair}, {error}")
    return RuntimeError(f"in {pair} the game raised {describe(error)}")
