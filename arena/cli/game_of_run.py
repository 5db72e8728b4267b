"""Which game `rate`, `audit` and `serve` mean."""

import contextlib
from argparse import Namespace
from pathlib import Path
from typing import Any


def game_of_run(options: Namespace, entrant: str, scale: Any = None) -> Any:
    """Without flags, it is the game of the scale that is named, or else of a training folder."""
    from ...agents.game_specs import check_files_are_here
    from ...agents.nets.loading import is_training_folder
    from ...agents.training.plan import is_live
    from ...agents.training.plan_file import PLAN_FILE, read_plan
    from ..runs.games import DEFAULT_GAME, built_in_game, game_flags, make_game

    folder = Path(entrant).expanduser()
    has_plan = is_training_folder(folder) and (folder / PLAN_FILE).exists()
    if options.game or game_flags(options) or not (scale or has_plan):
        return make_game(options.game or DEFAULT_GAME, **game_flags(options))
    game: Any
    if scale:
        run, game, spec = scale.name, built_in_game(scale.game), scale.game_spec()
    else:
        name = read_plan(folder).game
        run, game, spec = folder, None, not is_live(name) and name
    if game is not None:
        return game
    if not spec:
        raise ValueError(f"the game of {run} was a live object: name it with --game")
    with contextlib.chdir(getattr(spec, "directory", ".")):
        check_files_are_here(run, spec)
        return make_game(spec)
