"""`train`: the whole method, as one loop over the parts."""

import os
from collections.abc import Callable
from typing import Any

from ...envs import Game
from ..nets.net import Net
from .buffer import ReplayBuffer
from .libraries import check_libraries
from .playing import self_play
from .recipe import Recipe


def train(
    game: Game | str | None = None,
    net: Any = None,
    observation: str | None = None,
    out: str | os.PathLike[str] | None = None,
    rounds: int | None = None,
    games: int | None = None,
    simulations: int | None = None,
    keep_every: int | None = None,
    seed: int | None = None,
    *,
    recipe: Recipe | None = None,
    loss: Callable[[Any, Any], Any] | None = None,
    optimizer: Callable[[Any], Any] | str | None = None,
    callback: Callable[[Any], object] | None = None,
    **settings: Any,
) -> Net:
    """Train a net by self-play, and return it.

    Args:
        game: Any game, or its spec. A resumed run knows a spec by itself.
        net: A torch module from observations to `(values, logits)`, or "file.py:Name" for one. It
            ends up with the trained weights. Without it, one is made to fit the game.
        observation: Its layout: "channels_last", "channels_first", "flat" or "planes". Without
            `net`, it says where the observation's planes are, if the game leaves that open.
        out: A new folder for the run.
        rounds: How many are to be finished in all.
        games: The recipe's.
        simulations: The recipe's.
        keep_every: Rounds between the nets that are kept in the folder's `nets`, 5 by default.
        seed: On a CPU it fixes the weights, given those that `net` begins with.
        recipe: The method. By default, the one that the game suggests, or the resumed run's.
        loss: A function of all that the net returned and a `Minibatch`. It gives one number, or
            a dictionary of them, which are added up and logged by name.
        optimizer: A function from the net's parameters to a torch optimiser, whose own rate the
            recipe's schedule then scales. Or the recipe's field of this name.
        callback: It is given a `Report` after each round, and stops the run by returning True.
        **settings: Any field of the recipe, and those below.

    Keyword Args:
        minutes (float): How long the run is to take in all. The rate anneals to fit.
        start (str): A trained net to begin from: a run's folder, its file, or a shipped name.
        resume (str): A folder to go on with, in place of `out`.
        jobs (int): Threads, or with a GPU processes. By default, one for each core.
        device (str): Such as "cpu" or "cuda:1". By default, CUDA if torch finds it.
        ray (str): A Ray cluster's address for self-play, or "local".
        progress (bool): Whether each round prints a line to stderr. Or another stream for them.

    Raises:
        ValueError: For a bad setting, a broken game, or a net or a loss that gives a wrong shape
            or NaN. The last checkpoint stays usable.
        RuntimeError: If the `train` extra is not installed.

    Examples:
        >>> net = train(TicTacToe(), out="runs/mine", rounds=2, games=8, progress=False)
        >>> net.origin["games"]
        16
    """
    check_libraries()
    from .learner import Learner
    from .run import TrainingRun

    if not (callback is None or callable(callback)):
        raise ValueError(f"callback must be a function, not {callback!r:.80}")
    if isinstance(optimizer, str):
        settings["optimizer"], optimizer = optimizer, None
    settings |= {"observation": observation, "rounds": rounds, "seed": seed}
    named = {"games": games, "simulations": simulations, "keep_every": keep_every}
    settings |= {name: one for name, one in named.items() if one is not None}

    with TrainingRun(game, net, out=out, recipe=recipe, **settings) as run:
        learner = Learner(run.module, run.recipe, loss, optimizer)
        buffer = ReplayBuffer(run.game, run.net, run.recipe, run.workers)
        for round in run.rounds(learner, buffer):
            # Other threads play the new games, while this one learns from the earlier ones.
            playing = self_play(run.game, round.player, run.recipe, round.seed, run.workers)
            losses = learner.learn(
                buffer.batches(round.seed, round.uses), round.rate_share, round.seed
            )
            played = list(playing)
            buffer.add(played)
            report = run.save_round(played, losses)
            if callback is not None and callback(report):
                break
    return run.net
