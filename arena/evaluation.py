"""Testing a policy during training, rating it on a fixed scale, and comparing methods."""

import os
from collections.abc import Mapping
from typing import Any

from ..envs import Game
from ..envs.checks import whole_number
from .rating.comparison import compare
from .rating.curve import Curve, as_entrant, by_step, is_training_folder
from .rating.match import evaluate
from .rating.rating import ScaleRating, rate_agent
from .rating.scale import load_scale, usual_scale
from .runs.games import as_game

__all__ = ["compare", "evaluate", "load_scale", "rate"]


def rate(
    game: Game | str,
    agent: Any,
    games: int = 400,
    seed: int = 0,
    scale: Any = None,
    *,
    simulations: int = 32,
    out: str | os.PathLike[str] | None = None,
) -> ScaleRating | Curve:
    """Put `agent` on `scale`: by default, the one shipped for the game.

    A training folder, a list of checkpoints or a dictionary of them by step gives a `Curve`, with
    `games` for each. It is saved in `out`, which by default is the training folder. A net that
    `train` made plays as `gumbel`, with `simulations`.
    """
    rules = as_game(game)
    rungs = usual_scale(rules) if scale is None else load_scale(scale)
    rungs.check_is_for(rules)
    whole_number("simulations", simulations, 1)

    def rating_of(checkpoint: Any) -> ScaleRating:
        return rate_agent(rules, as_entrant(checkpoint, simulations), rungs, games, seed)

    if not (isinstance(agent, list | tuple | Mapping) or is_training_folder(agent)):
        if out is not None:
            raise ValueError("out is for a learning curve: give a training folder or checkpoints")
        return rating_of(agent)
    checkpoints, unit = by_step(agent)
    curve = Curve({step: rating_of(one) for step, one in checkpoints.items()}, unit)
    if folder := out or (is_training_folder(agent) and agent):
        curve.save(folder)
    return curve
