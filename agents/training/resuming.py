"""Whether a run goes on with the game and the net that it began with. Each is what it does."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from torch import nn

from ...envs import Game, IllegalMove
from ...envs.catalogue import shipped_name
from ...envs.declared import find_hook
from ...envs.game import legal_actions, reward
from ...envs.identity import misfit
from ..game_specs import is_shipped_spec
from ..nets.loading import NET_FILE, open_net
from ..nets.onnx_net import OnnxModel
from ..nets.probing import sample_positions
from . import run_folder
from .export import with_weights
from .plan import Plan, Stage
from .playing import PlayedGame

_TOLERANCE = 1e-4  # the same sums in another order differ by far less


def stored_games(folder: Path, rounds: range, game: Game, plan: Plan) -> Iterator[list[PlayedGame]]:
    """Those of each round, replayed. They reach rules that the random games of a hash miss."""
    is_ours = is_shipped_spec(plan.game)
    kept = [number for number in rounds if run_folder.games_path(folder, number).exists()]
    if rounds and not (kept or is_ours or plan.rules_hash):
        cause = f"only the games in {folder / 'games'} could tell that this is the run's game"
        raise ValueError(f"cannot resume: {cause}. Put them back")
    for number in rounds:
        games = run_folder.load_games(folder, number, game) if number in kept else []
        if number not in kept:
            path = run_folder.games_path(folder, number)
            warnings.warn(f"{path} is missing: the run goes on without its games", stacklevel=1)
        for index, played in enumerate(() if is_ours and shipped_name(game) else games, 1):
            if fault := _misfit(played):
                change = f"the rules of {plan.game} have changed"
                where = f"game {index} of round {number} goes otherwise: {fault}"
                advice = "Undo the change, or train in a new folder"
                raise ValueError(f"cannot resume: {change}, as {where}. {advice}")
        yield games


def check_net(folder: Path, exported: bytes, module: nn.Module, game: Game, name: str) -> None:
    """`exported` is a user's `module` as its code is now, with the checkpoint's weights."""
    if (path := run_folder.stored_net(folder)) is None:
        cause = f"only {folder / NET_FILE} could tell that this is the run's net"
        raise ValueError(f"cannot resume: {cause}. Put it back")
    # The file's own weights may be those of another round.
    stored = with_weights(onnx.load(path), module)
    if stored.graph == onnx.load_from_string(exported).graph:
        return
    view = open_net(exported, name).view_of(start := game.new_state())
    batch = np.stack([view.planes(state) for state in sample_positions(start)])
    answers = (OnnxModel(model)(batch) for model in (stored.SerializeToString(), exported))
    for then, now in zip(*answers, strict=True):
        if then.shape != now.shape or not np.allclose(then, now, _TOLERANCE, _TOLERANCE):
            change = f"with the same weights, {name} answers otherwise than {path}"
            advice = "Undo the change to its code, or train in a new folder"
            raise ValueError(f"cannot resume: {change}. {advice}")


def check_own_parts(last: Stage, given: set[str]) -> None:
    """A loss or an optimiser of the user's is not stored, so it could be forgotten unnoticed."""
    for part, usual in (("loss", "default_loss"), ("optimizer", repr(last.recipe.optimizer))):
        if (name := getattr(last, part)) and part not in given:
            advice = f"give it to train again, or give {part}={usual} to go on without it"
            raise ValueError(f"cannot resume: the run has its own {part}, {name}: {advice}")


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
