"""Testing a policy in training, rating it on a scale, auditing it, and comparing methods."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from ..agents.nets.loading import is_training_folder
from ..envs import Game
from ..envs.support.checks import true_or_false, whole_number
from .auditing.auditor import audit
from .auditing.findings import Audit
from .console.progress import progress_bar
from .rating.comparison import compare
from .rating.curve import Curve, as_entrant, by_step, evenly_spread
from .rating.match import evaluate
from .rating.rating import ScaleRating, rate_agent
from .rating.scale import load_scale, shipped_scale_for
from .rating.uct_scale import NAME as UCT
from .rating.uct_scale import UctScale
from .runs.games import as_game

__all__ = ["Audit", "audit", "compare", "evaluate", "load_scale", "rate"]

_MOST_NETS_ON_UCT = 8  # a run may keep hundreds, and the upper rungs can take a minute for each


def rate(
    game: Game | str,
    agent: Any,
    games: int = 400,
    seed: int = 0,
    scale: Any = None,
    *,
    simulations: int = 32,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> ScaleRating | Curve:
    """Put an agent on a fixed Elo scale, by games against the rungs near it.

    Args:
        game: A game, or its name as `--game` takes it.
        agent: Whatever `evaluate` takes. A training folder, a list of checkpoints or a dictionary
            of them by step gives a `Curve`. On "uct-1", at most eight of a folder's nets are rated.
        games: For each agent: an even number, from 20.
        seed: Fixes the games.
        scale: Whatever `load_scale` takes, or "uct-1", which is built for any game. That is the
            default where none is shipped for these rules.
        simulations: With which a net from `train` plays, as `gumbel`.
        out: A folder for a curve's table and chart. By default, the training folder.
        progress: Whether a terminal shows a curve's bar on stderr.

    Raises:
        ValueError: If the scale is for other rules, or the agent cannot play the game.

    Examples:
        >>> rating = rate(TicTacToe(), "minimax:epsilon=0.4", games=400, seed=0)
        >>> rating.scale, rating.low < rating.elo < rating.high
        ('tictactoe-1', True)
    """
    game = as_game(game)
    whole_number("simulations", simulations, 1)
    true_or_false("progress", progress)
    fixed = shipped_scale_for(game) if scale is None else scale != UCT and load_scale(scale)
    if fixed:
        fixed.check_is_for(game)
    rungs = fixed or UctScale(game)

    def rating_of(checkpoint: Any) -> ScaleRating:
        return rate_agent(game, as_entrant(checkpoint, simulations), rungs, games, seed)

    is_folder = is_training_folder(agent)
    if not (is_folder or isinstance(agent, list | tuple | Mapping)):
        if out is not None:
            raise ValueError("out is for a learning curve: give a training folder or checkpoints")
        return rating_of(agent)
    checkpoints, unit = by_step(agent)
    if is_folder and not fixed:
        checkpoints = evenly_spread(checkpoints, _MOST_NETS_ON_UCT)
    curve = Curve({}, unit)
    with progress_bar("Rating", len(checkpoints), progress and sys.stderr.isatty()) as advance:
        for step, checkpoint in checkpoints.items():
            curve.ratings[step] = rating_of(checkpoint)
            advance()
    if folder := out or (is_folder and agent):
        curve.save(folder)
    return curve
