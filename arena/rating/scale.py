"""A scale: opponents whose ratings are fixed. See docs/scales.md for the file's format."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.nets.defaults import current_defaults
from ...agents.specs import format_spec, parse_spec
from ...envs import Game
from ...envs.compiling.structs import Array
from ..results.results import Results, count_results
from ..runs.fingerprints import hash_files
from ..runs.folder import RunFolder
from ..runs.games import Description, describe_game, game_title
from ..runs.settings import Settings
from ..stats.bradley_terry import Scores, covariance
from ..stats.ratings import ELO_PER_LOGIT, Rating

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "scales"


@dataclass(frozen=True, eq=False)
class Scale:
    """Opponents whose ratings are fixed.

    Attributes:
        name: Such as "go9-1", or the folder of a run.
        openings: Those with which its games are played.
        rungs: Each opponent's spec and Elo, the weakest first.
        covariance: Shape (rungs, rungs), in Elo squared: that of those ratings.

    Examples:
        >>> load_scale("go9-1").rungs["random"]
        0.0
    """

    name: str
    game: Description
    openings: Any
    rungs: dict[str, float]
    covariance: Array

    def to_json(self) -> str:
        fields = vars(self) | {"covariance": self.covariance.round().astype(int).tolist()}
        lines = [
            f"  {json.dumps(name)}: {json.dumps(one, indent=4 if name == 'rungs' else None)}"
            for name, one in ({"format": FORMAT_VERSION} | fields).items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def check_is_for(self, game: Game) -> None:
        found = describe_game(game, None, self.game)
        is_same = (
            found["sha256"] == self.game.get("sha256") if "sha256" in found else found == self.game
        )
        if is_same:
            return
        if "sha256" in found and found["name"].partition(":")[2] in self.game["name"].split(":"):
            cause = "this one has other options, or its source has been edited, if only a comment"
            advice = "Restore it, or play the scale's tournament again"
            title = game_title(self.game)
            raise ValueError(f"the scale {self.name} is for {title}, but {cause}. {advice}")
        advice = "Any finished tournament of your game can be a scale: name its folder"
        titles = f"{game_title(self.game)}, and not for these rules of {game_title(found)}"
        raise ValueError(f"the scale {self.name} is for {titles}. {advice}")


def shipped_scales() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.json"))


def load_scale(source: str | os.PathLike[str] | Results | Scale) -> Scale:
    """`source` is a shipped scale, such as "go9-1", or a finished tournament or its folder.

    Raises:
        ValueError: If the tournament is unfinished, had a live object or a file that has changed,
            or leaves a rating unbounded.

    Examples:
        >>> list(load_scale("tictactoe-1").rungs)[-1]
        'minimax'
    """
    if isinstance(source, Scale):
        return source
    if source in shipped_scales():
        fields = json.loads((SHIPPED / f"{source}.json").read_text())
        del fields["format"]
        return Scale(**fields | {"covariance": np.array(fields["covariance"], float)})
    if not isinstance(source, Results):
        if not (folder := Path(source).expanduser()).is_dir():
            names = ", ".join(shipped_scales())
            raise ValueError(f"there is no scale {source}: name {names} or a tournament's folder")
        source = count_results(run := RunFolder(folder), run.read_settings(), set())
    return _scale_of_a_run(source)


def usual_scale(game: Game) -> Scale:
    """The newest one shipped for exactly these rules."""
    scales = [load_scale(name) for name in reversed(shipped_scales())]
    if fitting := [scale for scale in scales if scale.game == describe_game(game)]:
        return fitting[0]
    shipped = "; ".join(f"{scale.name} is for {game_title(scale.game)}" for scale in scales)
    raise ValueError(
        f"no scale is shipped for {game_title(describe_game(game))}: give the folder of a "
        f"finished tournament as the scale ({shipped})"
    )


def fitted_scale(
    name: str,
    game: Description,
    openings: Any,
    specs: Sequence[str],
    ratings: Sequence[Rating],
    scores: Scores,
) -> Scale:
    """`scores` numbers the agents as `specs` does. The anchor is whichever is rated exactly 0."""
    elos = np.array([rating.elo for rating in ratings])
    spread = ELO_PER_LOGIT**2 * covariance(scores, (elos - elos[0]) / ELO_PER_LOGIT)
    shift = np.eye(len(elos))
    shift[:, ratings.index(Rating(0, 0, 0))] -= 1
    order = elos.argsort(kind="stable")
    rungs = {specs[index]: round(float(elos[index]), 1) for index in order}
    if len(rungs) < len(specs):
        raise ValueError(f"{name} cannot be a scale: it has one spec twice")
    return Scale(name, game, openings, rungs, (shift @ spread @ shift.T)[np.ix_(order, order)])


def _scale_of_a_run(results: Results) -> Scale:
    settings, name, ratings = results._settings, str(results.folder), results.ratings
    if not results.finished:
        raise ValueError(f"{name} cannot be a scale until it is finished: resume it")
    for label, spec in settings.agents.items():
        if spec is None:
            raise ValueError(f"{name} cannot be a scale: {label!r} was a live object, not a spec")
        if label not in ratings or not all(map(math.isfinite, ratings[label])):
            advice = "play more games, or add agents of a strength in between"
            raise ValueError(f"{name} cannot be a scale: no games bound {label!r}, so {advice}")
        for file, digest in settings.hashes.get(label, {}).items():
            if not file.startswith("shipped:") and digest not in hash_files([file]).values():
                raise ValueError(f"{name} cannot be a scale: {file} has changed, or is not here")
    specs = [_with_its_net(str(spec), settings) for spec in settings.agents.values()]
    rated = [ratings[label] for label in settings.agents]
    scores = results._counts.observations()[0]
    return fitted_scale(name, settings.game, settings.openings, specs, rated, scores)


def _with_its_net(spec: str, settings: Settings) -> str:
    """Spell out what the run left to defaults that have changed since."""
    parsed, then = parse_spec(spec), settings.net_defaults
    if then == current_defaults() or parsed.source or parsed.name not in ("mcts-value", "gumbel"):
        return spec
    options = {"precision": then.precision} | parsed.options
    if parsed.name == "mcts-value":
        options.setdefault("cache", str(then.cache))
        options.setdefault("choice", then.choice)
    if settings.game["name"] == "go" and options.get("net", "go") == "go":
        options["net"] = then.go
    return format_spec(replace(parsed, options=options))
