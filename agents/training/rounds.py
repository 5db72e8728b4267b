"""Training a value net by self-play.

In each round the net of the round before plays new games, while the learner takes its steps on the
games so far. Neither waits for the other, and the number of cores does not change the result.
"""

import itertools
import math
import statistics
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import torch

from ..nets.loading import open_net
from ..nets.net import Net
from . import resuming, run_folder
from .curriculum import assignments
from .curves import event_writer, plot_progress
from .learner import Learner
from .plan import SHAPE
from .run_folder import Log
from .samples import Encoding, Minibatch
from .self_play import check_is_wanted, net_in_training, play_timed
from .sparring import sparring_points
from .trainable import Trainable, on_device
from .window import Window, rounds_in_window

USES_PER_SAMPLE = 4
_GAMES_A_BATCH, _MOST_BATCHES_JOINED = 1024, 4  # a large round takes larger and bolder steps
_GAMES_IN_STEP_ON_A_GPU = 1024
_MATCH_SHARE = 0.75  # of a round's games
_ASSESSED_BATCHES = 8
_PLOT_SECONDS = 30


class Training:
    """A run, from its last checkpoint on. `remote`, if given, plays the games."""

    def __init__(self, folder: Path, trainable: Trainable, remote: Executor | None = None) -> None:
        self.folder, self.plan, self._trainable = folder, trainable.plan, trainable
        self._remote, self._stop = remote, Event()
        plan, game, self._earlier = self.plan, trainable.game, trainable.earlier
        self._opponents: dict[str, str | Net] = {name: name for name in plan.defaults.opponents}
        if (
            trainable.start and plan.game == "go"
        ):  # a trained net wins every game against the others
            self._opponents = {"the start": open_net(trainable.start, "of the start")}
        self._is_on_cpu = trainable.device.type == "cpu"
        self._plays_on_cpu = self._is_on_cpu or remote is not None
        joined = min(max(plan.games // _GAMES_A_BATCH, 1), _MOST_BATCHES_JOINED)
        self._batch_points = joined * plan.defaults.batch * Encoding(game, trainable.layout).cost
        actions, rate = len(game.new_state().legal_mask()), plan.learning_rate * joined**0.5
        self._learner = Learner(trainable.module, trainable.device, actions, rate)
        self._learner.steps = self._earlier.get("steps", 0)
        self._window = Window(trainable.layout)
        tensors, self.log = run_folder.load_checkpoint(folder)
        if tensors:
            try:
                self._learner.restore(tensors)
            except (RuntimeError, LookupError, ValueError):
                raise ValueError(f"the checkpoint in {folder} does not fit its net") from None
        self._exported = self._export(self.log)
        if self.log:
            resuming.check_games(folder, self._window_rounds(), trainable)
        if self.log and plan.net:
            resuming.check_net(folder, self._exported, self._learner.average, trainable)

    def weights(self) -> dict[str, torch.Tensor]:
        """Those of the net that plays."""
        return self._learner.average.state_dict()

    def run(self, rounds: int, jobs: int) -> Iterator[dict[str, float]]:
        """Go on until `rounds` are finished in all. Gives each round's line of the log."""
        plotted = -math.inf
        events = event_writer(self.folder / run_folder.EVENTS_FOLDER, len(self.log))
        with self._threads(jobs) as pool, events as write_events:
            self._load_window(pool)
            try:
                while len(self.log) < rounds:
                    self._play_round(pool)
                    write_events(self.log[-1])
                    if time.monotonic() - plotted > _PLOT_SECONDS:
                        plot_progress(self.log, self.folder / run_folder.PLOT_FILE)
                        plotted = time.monotonic()
                    yield self.log[-1]
            finally:
                if self.log:
                    plot_progress(self.log, self.folder / run_folder.PLOT_FILE)

    @contextmanager
    def _threads(self, jobs: int) -> Iterator[Executor]:
        self._stop.clear()
        # More torch threads would change the sums, and be slower on busy cores.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        # With a GPU, about half of the threads are waiting for it at any time.
        pool = ThreadPoolExecutor(jobs if self._is_on_cpu else 2 * jobs)
        try:
            with torch.random.fork_rng([]):
                yield pool
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def _play_round(self, pool: Executor) -> None:
        number, cpu_started, started = len(self.log) + 1, time.process_time(), time.monotonic()
        net = net_in_training(self._exported)
        player = self._player(net, number)
        learning = pool.submit(self._learn, number)
        matches = self._start_matches(pool, net, number)
        executor, stop = (self._remote, None) if self._remote else (pool, self._stop)
        plan, game = self.plan, self._trainable.game
        in_step = plan.defaults.in_step if self._plays_on_cpu else _GAMES_IN_STEP_ON_A_GPU
        random = np.random.default_rng([plan.seed, number, 0])
        batches = [
            executor.submit(play_timed, player, assignment, plan.sims, stop)
            for assignment in assignments(plan.curriculum(game), number, in_step, random)
        ]
        pending: list[Future[Any]] = [*batches, *itertools.chain(*matches.values())]
        for future in as_completed(pending):
            future.result()  # an error stops the round at once
        answers = [batch.result() for batch in batches]
        games = [played for batch, _ in answers for played in batch]
        # So that every size has its share of the games that are held out.
        np.random.default_rng([self.plan.seed, number, 2]).shuffle(games)
        if self._remote:
            cpu_started -= sum(seconds for _, seconds in answers)
        results = learning.result()
        for opponent, match in matches.items():
            results[f"score v {opponent}"] = statistics.fmean(one.result() for one in match)

        saving = pool.submit(run_folder.save_games, self.folder, number, games, game)
        self._window.add(games, self._rounds_kept(number), pool.map)
        saving.result()
        before = self.log[-1] if self.log else {}
        growth = {
            "games": len(games),
            "positions": sum(len(played.policies) for played in games),
            "cpu hours": (time.process_time() - cpu_started) / 3600,
            "gpu hours": 0 if self._is_on_cpu else (time.monotonic() - started) / 3600,
        }
        totals = {name: before.get(name, 0) + amount for name, amount in growth.items()}
        row = {"round": number, **totals, "steps": self._learner.steps, **results}
        log = [*self.log, {name: round(value, 5) for name, value in row.items()}]
        self._exported = self._export(log)
        run_folder.save_round(
            self.folder, self._learner.tensors(), self._exported, log, number % plan.keep_every == 0
        )
        self.log = log

    def _load_window(self, pool: Executor) -> None:
        for number in (numbers := self._window_rounds()):
            games = []
            if (path := run_folder.games_path(self.folder, number)).exists():
                games = run_folder.load_games(self.folder, number, self._trainable.game)
            else:
                warnings.warn(f"{path} is missing: the run goes on without its games", stacklevel=1)
            self._window.add(games, len(numbers), pool.map)

    def _window_rounds(self) -> range:
        finished = len(self.log)
        return range(finished - self._rounds_kept(finished) + 1, finished + 1)

    def _rounds_kept(self, finished: int) -> int:
        earlier = self._earlier.get("games", 0) // self.plan.games
        return min(finished, rounds_in_window(finished + earlier))

    def _player(self, net: Net, number: int) -> Net | bytes | None:
        """What `play_games` is to be given."""
        if number <= self.plan.warm_up and not self.plan.start:
            return None
        if self._plays_on_cpu:
            return self._exported if self._remote else net
        return on_device(self._learner.average, self._trainable.layout)

    def _start_matches(
        self, pool: Executor, net: Net, number: int
    ) -> dict[str, list[Future[float]]]:
        """They run on a CPU, so with a GPU's quick rounds they come less often."""
        plan, game = self.plan, self._trainable.game
        if (number - 1) % (plan.defaults.match_every * (1 if self._is_on_cpu else 4)):
            return {}
        length = 2 * math.ceil(min(plan.games * _MATCH_SHARE, plan.defaults.longest_match) / 2)
        return {
            name: [
                pool.submit(
                    sparring_points, net, plan.defaults.match_sims, game, opponent, seed, self._stop
                )
                for seed in range(number * length, (number + 1) * length)
            ]
            for name, opponent in self._opponents.items()
        }

    def _learn(self, number: int) -> dict[str, float]:
        points, random = self._batch_points, np.random.default_rng([self.plan.seed, number, 1])
        torch.manual_seed(int(random.integers(2**63)))  # for a user's dropout
        uses = USES_PER_SAMPLE
        if number <= self.plan.warm_up + 1:  # a few games would only unsettle a trained net
            uses *= 0 if self.plan.start else 2
        steps = math.ceil(uses * self._window.newest_points() / points)
        batches = map(self._unless_stopped, self._window.minibatches(steps, points, random))
        losses = self._learner.learn(batches, self.plan.rate_share(number))
        held_out = self._window.minibatches(_ASSESSED_BATCHES, points, random, held_out=True)
        assessed = self._learner.assess(held_out)
        return losses | {f"held-out {name}": loss for name, loss in assessed.items()}

    def _unless_stopped(self, batch: Minibatch) -> Minibatch:
        check_is_wanted(self._stop)
        return batch

    def _export(self, log: Log) -> bytes:
        totals, earlier = log[-1] if log else {}, self._earlier
        origin = {
            "command": self.plan.command(len(log)),
            "earlier_commands": [*earlier["earlier_commands"], earlier["command"]]
            if earlier
            else [],
            "seed": self.plan.seed,
            **{name: getattr(self.plan, name) for name in SHAPE if not self.plan.net},
            "rounds": earlier.get("rounds", 0) + len(log),
            "steps": self._learner.steps,
            "games": earlier.get("games", 0) + totals.get("games", 0),
            "cpu_hours": round(earlier.get("cpu_hours", 0) + totals.get("cpu hours", 0), 5),
            "gpu_hours": round(earlier.get("gpu_hours", 0) + totals.get("gpu hours", 0), 5),
        }
        return self._trainable.export(self._learner.average, origin)
