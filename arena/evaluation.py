"""Testing a policy during training, rating it on a fixed scale, and comparing methods."""

import os
from collections.abc import Mapping
from typing import Any

from ..envs import Game
from ..envs.support.checks import whole_number
from .rating.comparison import compare
from .rating.curve import Curve, as_entrant, by_step, is_training_folder
from .rating.match import evaluate
from .rating.rating import ScaleRating, rate_agent
from .rating.scale import default_scale, load_scale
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
    """Put an agent on a fixed Elo scale, by games against the rungs near it.

    Args:
        game: A game, or its name as `--game` takes it.
        agent: Whatever `evaluate` takes. A training folder, a list of checkpoints or a dictionary
            of them by step gives a `Curve`.
        games: For each agent: an even number, from 20.
        seed: Fixes the games.
        scale: Whatever `load_scale` takes. By default, the one shipped for these rules.
        simulations: With which a net from `train` plays, as `gumbel`.
        out: A folder for a curve's table and chart. By default, the training folder.

    Raises:
        ValueError: If there is no scale for these rules.

    Examples:
        >>> rating = rate(TicTacToe(), "minimax:epsilon=0.4", games=400, seed=0)
        >>> rating.scale, rating.low < rating.elo < rating.high
        ('tictactoe-1', True)
    """
    game = as_game(game)
    rungs = default_scale(game) if scale is None else load_scale(scale)
    rungs.check_is_for(game)
    whole_number("simulations", simulations, 1)

    def rating_of(checkpoint: Any) -> ScaleRating:
        return rate_agent(game, as_entrant(checkpoint, simulations), rungs, games, seed)

    if not (isinstance(agent, list | tuple | Mapping) or is_training_folder(agent)):
        if out is not None:
            raise ValueError("out is for a learning curve: give a training folder or checkpoints")
        return rating_of(agent)
    checkpoints, unit = by_step(agent)
    curve = Curve({step: rating_of(one) for step, one in checkpoints.items()}, unit)
    if folder := out or (is_training_folder(agent) and agent):
        curve.save(folder)
    return curve
