"""`TrainingRun`: all of a run that is not the algorithm."""

import contextlib
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TextIO

import numpy as np
import torch

from ...envs import Game
from ...envs.support.files import holding
from ..nets.loading import open_net
from ..nets.net import Net
from ..processes.cores import chosen_jobs
from ..processes.pool import ProcessPool
from ..processes.ray_cluster import RemoteExecutor, connected
from ..specs import make_agent
from ..users.sending import packed
from . import resuming, run_folder
from .buffer import ReplayBuffer
from .devices import chosen_device, playing_processes
from .learner import Learner
from .migration import checkpoint_in_format_3
from .origin import origin_of
from .plan import Stage
from .plan_file import read_plan, write_plan
from .planning import set_up, suggested_recipe
from .playing import PlayedGame, play_games
from .recipe import Recipe
from .reporting import Report, Reporter
from .resnet import ResNet
from .run_folder import Log
from .sparring import start_matches
from .workers import Workers

_ASSESSED_BATCHES = 4
_FEWEST_ROUNDS = 2  # the first has nothing to learn from
_RARER_ON_A_GPU = 4  # matches run on a CPU


@dataclass(frozen=True)
class Round:
    """What `TrainingRun.rounds` gives.

    Attributes:
        number: From 1.
        player: The net that is to play, or None while `rave` plays the warm-up.
        seed: For all that the round draws.
        uses: The recipe's, or 0 while a net that the run started from only plays.
        rate_share: What annealing leaves of the learning rate.

    Examples:
        >>> with TrainingRun(TicTacToe(), out="runs/first") as run:
        ...     buffer = ReplayBuffer(run.game, run.net, run.recipe)
        ...     next(run.rounds(Learner(run.module, run.recipe), buffer)).number
        1
    """

    number: int
    player: Net | None
    seed: int
    uses: float
    rate_share: float


class TrainingRun:
    """A run's folder, with its checks, checkpoints and logs. Use it in a `with` statement.

    It takes the arguments of [train][jigo.agents.training.train], apart from `loss` and
    `optimizer`, which the `Learner` takes, and `callback`.

    Attributes:
        game: The game.
        recipe: The recipe in force.
        module: The torch module to train, on the run's device.
        net: The latest net.
        workers: Its threads and any processes or cluster, for `self_play` and `ReplayBuffer`.

    Examples:
        >>> with TrainingRun(TicTacToe(), out="runs/own", games=64) as run:
        ...     run.recipe.games
        64
    """

    def __init__(
        self,
        game: Game | str | None = None,
        net: Any = None,
        *,
        out: str | os.PathLike[str] | None = None,
        resume: str | os.PathLike[str] | None = None,
        recipe: Recipe | None = None,
        start: str | os.PathLike[str] | None = None,
        jobs: int | None = None,
        device: str | None = None,
        ray: str | None = None,
        progress: bool | TextIO = True,
        **settings: Any,
    ) -> None:
        if (out is None) == (resume is None):
            raise ValueError("give either out, a new folder for the run, or resume")
        if not isinstance(recipe, Recipe | None):
            raise ValueError(f"recipe must be a Recipe, not {recipe!r:.80}")
        self._clocks = time.monotonic(), time.process_time()  # when the last round ended
        self.folder = Path(out or resume or "").expanduser()
        self._jobs, self._device, self._ray = chosen_jobs(jobs), chosen_device(device), ray
        self._stream = sys.stderr if progress is True else progress or None
        self._stored = None if resume is None else read_plan(self.folder)
        setup = set_up(self.folder, self._stored, game, net, recipe, start, settings)
        self.game, self._plan, self._start, self._trainable = setup
        self.recipe, self._given = self._plan.recipe, set(settings)
        self._suggested = suggested_recipe(self.game, self._start)
        self._earlier = self._start.origin if self._start else {}
        for spec in self.recipe.opponents:
            make_agent(spec)
        self.module, self.workers = self._trainable.module.to(self._device), Workers()
        self._log: Log = []
        self._export(self.module, self._log, 0)
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._plays_on_gpu = is_gpu = self._device.type != "cpu"
            remote: Executor | None = None
            if self._ray is not None:
                remote = RemoteExecutor(stack.enter_context(connected(self._ray)), is_gpu)
                self._plays_on_gpu = remote.has_gpu
            elif processes := playing_processes(self._device, self._jobs):
                with contextlib.suppress(ValueError):  # what cannot be sent stays with threads
                    packed((self.game, self.net), "the game")
                    remote = stack.enter_context(ProcessPool(processes))
            # More torch threads would change the sums, and be slower on busy cores.
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
            self.workers = Workers(self._jobs, remote)
            stack.callback(self.workers.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def rounds(self, learner: Learner, buffer: ReplayBuffer) -> Iterator[Round]:
        """Bring `learner` and `buffer` to where the run stands, and give each round that is left.

        Afterwards, leaving the `with` statement gives `module` the weights of the net that plays.
        """
        self._learner, self._buffer = learner, buffer
        self._open()
        plan, recipe, last = self._plan, self.recipe, 0.0
        while (number := len(self._log) + 1) <= min(_FEWEST_ROUNDS, plan.rounds or 2) or (
            plan.progress(number - 1, self._minutes + last / 2) < 1
        ):
            began, is_warm_up = self._minutes, number <= recipe.warm_up
            self._round = Round(
                number,
                None if is_warm_up and not plan.start else self._player(self._plays_on_gpu),
                int(np.random.default_rng([plan.seed, number]).integers(2**63)),
                # A few games would only unsettle a trained net.
                recipe.uses * (not plan.start or number > recipe.warm_up + 1),
                plan.rate_share(number, began + last),
            )
            self._matches = self._start_matches(number)
            yield self._round
            if len(self._log) < number:
                raise ValueError("each round must end with the run's save_round")
            last = self._minutes - began

    def save_round(self, games: Sequence[PlayedGame], losses: dict[str, float]) -> Report:
        """Store the round's `games` and a checkpoint, and log the `losses` or any other numbers."""
        learner, number, before = self._learner, self._round.number, (self._log or [{}])[-1]
        assessed = learner.assess(self._buffer.held_out(_ASSESSED_BATCHES, self._round.seed))
        figures = losses | {f"held-out {name}": one for name, one in assessed.items()}
        figures |= self._matches()
        run_folder.save_games(self.folder, number, games, self.game)
        now = time.monotonic(), time.process_time() + self.workers.remote_seconds
        (wall, cpu), self._clocks = np.subtract(now, self._clocks).tolist(), now
        growth = {
            "games": len(games),
            "positions": sum(len(played.policies) for played in games),
            "minutes": wall / 60,
            "cpu hours": cpu / 3600,
            "gpu hours": wall / 3600 * (self._device.type != "cpu"),
        }
        row = {"round": number} | {name: before.get(name, 0) + one for name, one in growth.items()}
        row |= {"steps": learner.steps, "rate share": self._round.rate_share}
        row |= {name: one for name, one in figures.items() if name not in row}
        log = [*self._log, {name: round(value, 6) for name, value in row.items()}]
        self._export(learner.average, log, learner.steps)
        is_kept = number % self._plan.keep_every == 0
        run_folder.save_round(self.folder, learner.state(), self._exported, log, is_kept)
        self._log = log
        self._reporter.add(log, self._plan.progress(number, self._minutes))
        return Report(log[-1], self.net)

    @property
    def _minutes(self) -> float:
        before = self._log[-1].get("minutes", 0) if self._log else 0
        return before + (time.monotonic() - self._clocks[0]) / 60

    def _open(self) -> None:
        """Nothing is written until all has been checked."""
        learner, folder = self._learner, self.folder
        learner.steps = self._earlier.get("steps", 0)
        self._buffer.rounds = self._earlier.get("games", 0) // self.recipe.games
        self._try_loss()
        folder.mkdir(parents=True, exist_ok=True)
        self._stack.enter_context(holding(folder))
        if self._stored is None:
            run_folder.check_is_free(folder)  # now that no other run can be writing there
        else:
            self._restore()
        stage = Stage(self.recipe, learner.loss_name, learner.optimizer_name, len(self._log) + 1)
        self._plan = self._plan.going_on(self._stored.stages if self._stored else (), stage)
        self._export(learner.average, self._log, learner.steps)
        if self._log and self._plan.net:
            resuming.check_net(folder, self._exported, learner.average, self.game, self._plan.net)
        write_plan(folder, self._plan)
        if self._stored is None:
            run_folder.begin(folder, self._start.exported if self._start else None, learner.state())
        run_folder.clear_partial_files(folder)
        self._stack.callback(lambda: self.module.load_state_dict(learner.average.state_dict()))
        title = f"Training on {self._device} in {folder}, after round {len(self._log)}."
        self._reporter = Reporter(folder, self._log, self._stream, title)
        self._stack.callback(self._reporter.close)
        # So that the last net knows states that name no game.
        self._stack.callback(lambda: self.net.check_plays(self.game.new_state(), self.game))

    def _try_loss(self) -> None:
        if self._learner.loss is not None:
            recipe = self.recipe.replace(simulations=2, batch_size=2, kept_share=1, decided_value=1)
            trial = ReplayBuffer(self.game, self.net, recipe)
            trial.add(play_games(self.game, self.net, recipe, [0]))
            self._learner.try_out(next(trial.batches()))
        elif not isinstance(self.module, ResNet) and (count := self._trainable.count_outputs()) > 2:
            cause = f"the net returns {count} outputs, and the default loss ignores all but two"
            warnings.warn(f"{cause}: give loss= to train the others", stacklevel=5)

    def _restore(self) -> None:
        learner, buffer, folder = self._learner, self._buffer, self.folder
        assert self._stored is not None
        resuming.check_own_parts(self._stored.stages[-1], learner.was_given | self._given)
        run_folder.check_has_checkpoint(folder)
        stored, self._log = run_folder.load_checkpoint(folder)
        try:
            if stored:
                learner.restore(checkpoint_in_format_3(stored, self.module.state_dict()))
        except (RuntimeError, LookupError, ValueError):
            raise ValueError(f"the checkpoint in {folder} does not fit its net") from None
        finished = len(self._log)
        kept = min(finished, buffer.window_after(buffer.rounds + finished))
        buffer.rounds += finished - kept
        numbers = range(finished - kept + 1, finished + 1)
        for games in resuming.stored_games(folder, numbers, self.game, self._stored):
            buffer.add(games)

    def _player(self, is_on_gpu: bool) -> Net:
        """The run has checked its game, so each round's net need not."""
        return (self.net if is_on_gpu else self._net_on_cpu).for_any_game()

    def _start_matches(self, number: int) -> Callable[[], dict[str, float]]:
        recipe = self.recipe
        if (number - 1) % (recipe.match_every * (_RARER_ON_A_GPU if self._plays_on_gpu else 1)):
            return dict
        opponents: dict[str, str | Net] = {spec: spec for spec in recipe.opponents}
        if self._start is not None:
            opponents["the start"] = open_net(self._start.exported, "of the start").for_any_game()
        return start_matches(
            self.game, self._player(False), opponents, recipe, number, self.workers
        )

    def _export(self, module: torch.nn.Module, log: Log, steps: int) -> None:
        origin = origin_of(self._plan, self._suggested, self._earlier, log, steps)
        self._exported, name = self._trainable.export(module, origin), str(self.folder)
        self.net = self._net_on_cpu = self._trainable.as_net(self._exported, name)
        if self._device.type != "cpu":
            self.net = self._trainable.as_net(self._exported, name, module)
