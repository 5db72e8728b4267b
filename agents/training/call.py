"""`train`: the trainer in one call."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...envs import Game
from ...envs.contract import admit
from ..nets.loading import load_net
from ..nets.net import Net
from ..processes.cores import chosen_jobs
from .plan import Plan, describe_game, other_settings
from .plan_file import read_plan
from .setting_up import HEADING, check_libraries, line_for, open_run


def train(
    game: Game,
    net: Any = None,
    observation: str | None = None,
    out: str | os.PathLike[str] | None = None,
    rounds: int | None = None,
    games: int | None = None,
    simulations: int | None = None,
    keep_every: int | None = None,
    seed: int | None = None,
    *,
    blocks: int | None = None,
    channels: int | None = None,
    learning_rate: float | None = None,
    anneal: Sequence[int] | None = None,
    resume: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> Net:
    """Train a net by self-play, and return it. The defaults of the sizes depend on the game.

    Args:
        game: Any game.
        net: A torch module from observations to `(values, logits)`. It ends up with the trained
            weights. Without it, one is made to fit the game.
        observation: Its layout: "channels_last", "channels_first" or "flat". Without `net`, it
            says where the planes of the game's observation are, if its shape leaves that open.
        out: A new folder for the run.
        rounds: How many are to be finished in all.
        games: Of self-play, in a round.
        simulations: For a move in self-play.
        keep_every: Rounds between the nets that are kept in the folder's `nets`.
        seed: On a CPU it fixes the weights, given those that `net` begins with.
        blocks: The depth of the net that is made.
        channels: Its width.
        learning_rate: At the start.
        anneal: The first and last of the rounds over which the rate falls to a twentieth.
        resume: A folder to go on with, in place of `out`. Give the same game and net.
        jobs: Threads. By default, one for each core.
        device: Such as "cpu" or "cuda:1". By default, CUDA if torch finds it, and else the CPU.
        ray: A Ray cluster's address for self-play, or "local".
        progress: Whether each round prints a line to stderr.

    Raises:
        ValueError: For a bad setting, a broken game, or a net that gives a wrong shape or NaN.
            The last checkpoint stays usable.
        RuntimeError: If the `train` extra is not installed.

    Examples:
        >>> net = train(TicTacToe(), out="runs/mine", rounds=2, games=8, progress=False)
        >>> net.origin["games"]
        16
    """
    if (out is None) == (resume is None):
        raise ValueError("give either out, a new folder for the run, or resume")
    admit(game)
    folder, jobs = Path(out or resume or "").expanduser(), chosen_jobs(jobs)
    check_libraries()

    from .export import unwrapped
    from .trainable import Trainable

    net = unwrapped(net)
    options = describe_game(game) | {
        "net": None if net is None else type(net).__name__,
        "observation": observation,
        "games": games,
        "sims": simulations,
        "keep_every": keep_every,
        "seed": seed,
        "blocks": blocks,
        "channels": channels,
        "learning_rate": learning_rate,
        "anneal": None if anneal is None else tuple(anneal),
    }
    given: dict[str, Any] = {name: one for name, one in options.items() if one is not None}
    plan = Plan.for_game(**given) if resume is None else _resumed_plan(read_plan(folder)[0], given)
    make_net = None if net is None else lambda: net
    trainable = Trainable(plan, game, make_net, device, resumed=None if resume is None else folder)
    with open_run(folder, trainable, rounds, ray, is_new=resume is None) as (training, total):
        if progress:
            print(HEADING, file=sys.stderr)
        for row in training.run(total, jobs):
            if progress:
                print(line_for(row), file=sys.stderr, flush=True)
        if net is not None:
            net.load_state_dict(training.weights())
    trained = load_net(folder)
    trained.check_plays(game.new_state(), game)  # so that it knows states that name no game
    return trained


def _resumed_plan(stored: Plan, given: dict[str, Any]) -> Plan:
    plan = stored.renamed(given.pop("game"), given.pop("net", ""))
    plan = plan if stored.began_in_python else stored  # whose names the command can resume by
    plan = dataclasses.replace(plan, anneal=given.get("anneal", plan.anneal))
    if not plan.observation:  # the trainable compares it with that of the stored net
        plan = dataclasses.replace(plan, observation=given.get("observation", ""))
    for name, value in given.items():
        if value != getattr(plan, name):
            raise other_settings(name, getattr(plan, name), value)
    return plan
