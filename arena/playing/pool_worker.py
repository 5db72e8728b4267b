"""The program inside a worker process: it receives a job, then fixtures until they end."""

import contextlib
import pickle
import time
from typing import NamedTuple

from ...agents.users.loading import describe
from ...envs.compiling.kernels import on_first_compile
from ..console.streams import take_standard_streams
from ..runs.fingerprints import Found
from ..runs.records import GameRecord, Times
from ..runs.schedule import Fixture
from .containment.agent_process import COMPILING
from .referee import Referee

BATCH_SECONDS = 0.1  # the most work that waits to be saved, apart from one game


class Ready(NamedTuple):
    hashes: dict[str, Found]
    game_files: list[str]


class Retrace(NamedTuple):
    """A request to give an agent its stored games again."""

    label: str
    records: list[GameRecord]


class Played(NamedTuple):
    """The first of a batch's games: as many as there was time for."""

    records: list[GameRecord]
    times: Times
    hashes: dict[str, Found]  # of the files that the agents have newly read


def main() -> None:
    requests, replies = take_standard_streams()

    def reply(content: object) -> None:
        pickle.dump(content, replies)
        replies.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        job = pickle.load(requests)
        try:
            with on_first_compile(lambda: reply(COMPILING)):
                referee = Referee(job, lambda: reply(COMPILING))
        except Exception as error:
            is_refusal = type(error) is ValueError
            reply(ValueError(str(error) if is_refusal else f"the game raised {describe(error)}"))
            return
        with contextlib.closing(referee):
            reply(Ready(referee.hashes, referee.game_reads.files))
            while True:
                if isinstance(request := pickle.load(requests), Retrace):
                    reply(referee.retrace(*request))
                else:
                    reply(_play_batch(referee, request))


def _play_batch(referee: Referee, batch: list[Fixture]) -> Played | RuntimeError:
    records, deadline = [], time.perf_counter() + BATCH_SECONDS
    for fixture in batch:
        try:
            records.append(referee.play(fixture))
        except Exception as error:  # an agent's would have been a forfeit
            return RuntimeError(
                f"in {' v '.join(fixture.players)} the game raised {describe(error)}"
            )
        if time.perf_counter() > deadline:
            break
    return Played(records, referee.take_times(), referee.take_hashes())
