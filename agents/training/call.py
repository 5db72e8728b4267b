"""`train`: the trainer in one call."""

import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...envs import Game, check_game
from ..cores import chosen_jobs
from ..nets.loading import load_net
from ..nets.net import Net
from .plan import Plan, describe_game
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
        observation: Its layout: "channels_last", "channels_first" or "flat".
        out: A new folder for the run.
        rounds: How many are to be finished in all.
        games: Of self-play, in a round.
        simulations: For a move in self-play.
        keep_every: Rounds between the nets that are kept in the folder's `nets`.
        seed: On a CPU it fixes the weights.
        blocks: The depth of the net that is made.
        channels: Its width.
        learning_rate: At the start.
        anneal: The first and last of the rounds over which the rate falls to a twentieth.
        resume: A folder to go on with, in place of `out`. Give the same game and net.
        jobs: Threads. By default, one for each core.
        device: Such as "cpu" or "cuda:1". By default, a GPU if torch finds one.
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
    check_game(game, games=3)
    folder, jobs = Path(out or resume or "").expanduser(), chosen_jobs(jobs)
    check_libraries()

    from .trainee import Trainee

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
    if resume is None:
        plan = Plan.for_game(**given)
    else:
        plan = read_plan(folder)[0]
        _check_is_the_same(plan, {"net": ""} | given)
        plan = dataclasses.replace(plan, anneal=given.get("anneal", plan.anneal))
    trainee = Trainee(plan, game, None if net is None else lambda: net, device)
    with open_run(folder, trainee, rounds, ray, is_new=resume is None) as (training, total):
        if progress:
            print(HEADING, file=sys.stderr)
        for row in training.run(total, jobs):
            if progress:
                print(line_for(row), file=sys.stderr, flush=True)
        if net is not None:
            net.load_state_dict(training.weights())
    return load_net(folder)


def _check_is_the_same(plan: Plan, given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name != "anneal" and value != getattr(plan, name):
            change = f"{name} was {getattr(plan, name)!r}, and is now {value!r}"
            raise ValueError(f"cannot resume with other settings: {change}")
