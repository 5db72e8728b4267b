"""Training a value net by self-play.

In each round the net of the round before plays new games, while the learner takes its steps on the
games so far. Neither waits for the other, and the number of cores does not change the result.
"""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import torch

from ...envs import Go, TicTacToe
from ..nets.net import Net
from ..nets.onnx_net import open_onnx
from ..nets.torch_net import TorchModel
from . import run_folder
from .export import export_resnet, restore_resnet
from .learner import Learner
from .plots import plot_progress
from .quantise import quantise
from .resnet import ResNet
from .run_folder import Log
from .samples import Minibatch, Window, rounds_in_window
from .self_play import Stopped, play_timed
from .sparring import measure_strength, opponents_for
from .start import read_start

USES_PER_SAMPLE = 5
OTHER_SIZES_SHARE = 0.15  # of the work on the first size
_BATCH = {"tictactoe": 64, "go": 256}
_GAMES_IN_STEP = {"tictactoe": 64, "go": 16}  # on a CPU, larger batches are no faster
_ROUNDS_BETWEEN_MATCHES = {"tictactoe": 2, "go": 5}
_MATCH_SHARE = {"tictactoe": 0.75, "go": 0.06}  # of a round's games
_ASSESSED_BATCHES = 8
_PLOT_SECONDS = 30
_CALIBRATION_POSITIONS = 256
_QUANTISED_FROM = 32  # channels: a narrower net gains nothing


class Training:
    """A run, from its last checkpoint on. `remote`, if given, plays the games."""

    def __init__(self, folder: Path, device: torch.device, remote: Executor | None = None) -> None:
        self.folder, self.plan = folder, run_folder.read_plan(folder)[0]
        self._remote, self._stop = remote, Event()
        plan = self.plan
        with torch.random.fork_rng([]):
            torch.manual_seed(plan.seed)
            net = ResNet(plan.game, plan.blocks, plan.channels)
        self._earlier: dict[str, Any] = {}  # the origin of the net that the run began from
        if plan.start:
            start = read_start(folder / run_folder.START_FILE)
            restore_resnet(net, start.exported)
            self._earlier = start.origin
        self._learner = Learner(net, device, plan.sizes[0] if plan.game == "go" else 3)
        self._learner.steps = self._earlier.get("steps", 0)
        self._window = Window(plan.game)
        tensors, self.log = run_folder.load_checkpoint(folder)
        if tensors:
            try:
                self._learner.restore(tensors)
            except (RuntimeError, KeyError, ValueError):
                raise ValueError(f"the checkpoint in {folder} does not fit its plan") from None
        kept = self._rounds_kept(len(self.log))
        for number in range(len(self.log) - kept + 1, len(self.log) + 1):
            self._window.add(run_folder.load_games(folder, number), kept)

    def run(self, rounds: int, jobs: int) -> Iterator[dict[str, float]]:
        """Go on until `rounds` are finished in all. Gives each round's line of the log."""
        plotted = -math.inf
        with self._threads(jobs) as pool:
            try:
                while len(self.log) < rounds:
                    self._play_round(pool)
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
        pool = ThreadPoolExecutor(jobs)
        try:
            yield pool
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)

    def _play_round(self, pool: Executor) -> None:
        plan, number, started = self.plan, len(self.log) + 1, time.process_time()
        exported = self._for_self_play(number)
        net = self._runnable(exported)
        learning = pool.submit(self._learn, number)
        matches: dict[str, Future[float]] = {}
        if (number - 1) % _ROUNDS_BETWEEN_MATCHES[plan.game] == 0:
            length = 2 * math.ceil(plan.games * _MATCH_SHARE[plan.game] / 2)
            for opponent in opponents_for(plan.rules()):
                match = (net, plan.rules(), opponent, length, number, self._stop)
                matches[f"score v {opponent}"] = pool.submit(measure_strength, *match)
        is_raves_turn = number <= plan.warm_up and not plan.start
        player = None if is_raves_turn else exported if self._remote else net
        batches = [
            self._remote.submit(play_timed, player, game, plan.sims, seeds)
            if self._remote
            else pool.submit(play_timed, player, game, plan.sims, seeds, self._stop)
            for game, seeds in self._assignments(number)
        ]
        answers = [batch.result() for batch in batches]
        games = [played for batch, _ in answers for played in batch]
        if self._remote:
            started -= sum(seconds for _, seconds in answers)
        results = learning.result() | {name: match.result() for name, match in matches.items()}

        run_folder.save_games(self.folder, number, games)
        self._window.add(games, self._rounds_kept(number))
        before = self.log[-1] if self.log else {}
        growth = {
            "games": len(games),
            "positions": sum(len(played.policies) for played in games),
            "cpu hours": (time.process_time() - started) / 3600,
        }
        totals = {name: before.get(name, 0) + amount for name, amount in growth.items()}
        row = {"round": number, **totals, "steps": self._learner.steps, **results}
        log = [*self.log, {name: round(value, 5) for name, value in row.items()}]
        run_folder.save_round(self.folder, self._learner.tensors(), self._export(log), log)
        self.log = log

    def _rounds_kept(self, finished: int) -> int:
        return min(finished, rounds_in_window(finished + self._earlier.get("rounds", 0)))

    def _for_self_play(self, number: int) -> bytes:
        exported = self._export(self.log)
        if self.plan.channels < _QUANTISED_FROM:
            return exported
        random = np.random.default_rng([self.plan.seed, number, 2])
        examples = self._window.newest(_CALIBRATION_POSITIONS, random)
        return exported if examples is None else quantise(exported, examples.planes)

    def _assignments(self, number: int) -> Iterator[tuple[Go | TicTacToe, Sequence[int]]]:
        plan, random = self.plan, np.random.default_rng([self.plan.seed, number, 0])
        counts = {0: plan.games}
        if len(plan.sizes) > 1:
            other = 1 + number % (len(plan.sizes) - 1)
            # A game's cost grows with the points twice over: more moves, and dearer ones.
            cheapness = min((plan.sizes[0] / plan.sizes[other]) ** 4, 1.5)
            counts = {other: math.ceil(OTHER_SIZES_SHARE * plan.games * cheapness), **counts}
        is_on_cpu = self._learner.device.type == "cpu"
        in_step = _GAMES_IN_STEP[plan.game] * (1 if is_on_cpu else 8)
        for size_index, count in counts.items():
            seeds = random.integers(2**63, size=count).tolist()
            for first in range(0, count, in_step):
                yield plan.rules(size_index), seeds[first : first + in_step]

    def _learn(self, number: int) -> dict[str, float]:
        torch.set_num_threads(1)  # more would change the sums, and be slower on busy cores
        positions = [0, 0, *(row["positions"] for row in self.log)]
        size, random = _BATCH[self.plan.game], np.random.default_rng([self.plan.seed, number, 1])
        uses = USES_PER_SAMPLE
        if number <= self.plan.warm_up + 1:  # a few games would only unsettle a trained net
            uses *= 0 if self.plan.start else 2
        steps = math.ceil(uses * (positions[-1] - positions[-2]) / size)
        batches = self._window.minibatches(steps, size, random)
        losses = self._learner.learn(map(self._unless_stopped, batches))
        held_out = self._window.minibatches(_ASSESSED_BATCHES, size, random, held_out=True)
        assessed = self._learner.assess(held_out)
        return losses | {f"held-out {name}": loss for name, loss in assessed.items()}

    def _unless_stopped(self, batch: Minibatch) -> Minibatch:
        if self._stop.is_set():
            raise Stopped
        return batch

    def _export(self, log: Log) -> bytes:
        totals, earlier = log[-1] if log else {}, self._earlier
        origin = {
            "command": self.plan.command(len(log)),
            "earlier_commands": [*earlier["earlier_commands"], earlier["command"]]
            if earlier
            else [],
            "seed": self.plan.seed,
            "blocks": self.plan.blocks,
            "channels": self.plan.channels,
            "rounds": earlier.get("rounds", 0) + len(log),
            "steps": self._learner.steps,
            "games": earlier.get("games", 0) + totals.get("games", 0),
            "cpu_hours": round(earlier.get("cpu_hours", 0) + totals.get("cpu hours", 0), 5),
        }
        return export_resnet(self._learner.average, origin)

    def _runnable(self, exported: bytes) -> Net:
        if self._learner.device.type == "cpu":
            return open_onnx(exported, "in training")
        return on_device(self._learner.average)


def on_device(net: ResNet) -> Net:
    """A frozen copy of the net, run by torch wherever its weights are."""
    model = TorchModel(copy.deepcopy(net))
    return Net("in training", lambda planes: model(planes)[:3], {"net": net.kind})
