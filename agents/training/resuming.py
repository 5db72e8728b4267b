"""Whether a run goes on with the game and the net that it began with. Each is what it does."""

from pathlib import Path

import numpy as np
import onnx
from torch import nn

from ...envs import IllegalMove
from ...envs.declared import find_hook
from ...envs.game import legal_actions, reward
from ...envs.identity import misfit
from ..nets.loading import NET_FILE
from ..nets.onnx_net import OnnxModel
from ..nets.probing import sample_positions
from ..nets.views import observation_view
from . import run_folder
from .export import with_weights
from .self_play import PlayedGame
from .trainable import Trainable

_TOLERANCE = 1e-4  # the same sums in another order differ by far less


def check_games(folder: Path, rounds: range, trainable: Trainable) -> None:
    """Replay those rounds. They reach rules that the random games of a hash miss."""
    if trainable.plan.built_in_game() is not None:
        return
    kept = [number for number in rounds if run_folder.games_path(folder, number).exists()]
    if not (kept or trainable.is_game_known):
        cause = f"only the games in {folder / 'games'} could tell that this is the run's game"
        raise ValueError(f"cannot resume: {cause}. Put them back")
    for number in kept:
        for index, played in enumerate(run_folder.load_games(folder, number, trainable.game), 1):
            if fault := _misfit(played):
                change = f"the rules of {trainable.plan.game} have changed"
                where = f"game {index} of round {number} goes otherwise: {fault}"
                advice = "Undo the change, or train in a new folder"
                raise ValueError(f"cannot resume: {change}, as {where}. {advice}")


def check_net(folder: Path, exported: bytes, module: nn.Module, trainable: Trainable) -> None:
    """`exported` is a user's `module` as its code is now, with the checkpoint's weights."""
    if (path := run_folder.stored_net(folder)) is None:
        cause = f"only {folder / NET_FILE} could tell that this is the run's net"
        raise ValueError(f"cannot resume: {cause}. Put it back")
    # The file's own weights may be those of another round.
    stored = with_weights(onnx.load(path), module)
    if stored.graph == onnx.load_from_string(exported).graph:
        return
    assert trainable.layout is not None
    start = trainable.game.new_state()
    view = observation_view(start, trainable.layout)
    batch = np.stack([view.planes(state) for state in sample_positions(start)])
    answers = (OnnxModel(model)(batch) for model in (stored.SerializeToString(), exported))
    for then, now in zip(*answers, strict=True):
        if then.shape != now.shape or not np.allclose(then, now, _TOLERANCE, _TOLERANCE):
            change = f"with the same weights, {trainable.plan.net} answers otherwise than {path}"
            advice = "Undo the change to its code, or train in a new folder"
            raise ValueError(f"cannot resume: {change}. {advice}")


def _misfit(played: PlayedGame) -> str | None:
    game, moves = played.game, played.moves.tolist()
    if played.outcome is not None and (fault := misfit(game, moves, played.outcome)):
        return fault
    state, offers, mover = game.new_state(), iter(played.policies >= 0), 0
    is_all_offered = find_hook(state, "barred_action") is None
    for number, (action, is_kept) in enumerate(zip(moves, played.kept, strict=True), 1):
        if is_kept:
            offered, legal = set(np.flatnonzero(next(offers)).tolist()), set(legal_actions(state))
            if offered - legal or (is_all_offered and legal - offered):
                return f"other moves are legal at move {number}"
        try:
            mover = state.to_play
            state.play(action)
        except IllegalMove as error:
            return f"move {number} is illegal: {error.reason}"
    if state.outcome is None:
        return "it is not over at its last move"
    # The search values a move that ends the game by its result, so format 1 holds that too.
    return None if played.values[-1] == reward(state.outcome, mover) else "it has another winner"
