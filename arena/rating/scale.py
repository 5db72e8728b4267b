"""A scale: opponents whose ratings are fixed. See docs/scales.md for the file's format."""

import json
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.specs import SpecIn, parse_spec, runs_outside_code
from ...envs import Game
from ...envs.compiling.structs import Array
from ..playing.unchanged import change_of_game, departure_in_process, had_an_older_net
from ..results.results import Results, count_results
from ..runs.fingerprints import files_in, has_hash
from ..runs.folder import RunFolder
from ..runs.games import Description, describe_game, game_title, is_users_game
from ..runs.resuming import game_file, home_of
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
    _run: RunFolder | None = field(default=None, repr=False)  # for a scale of one's own

    def to_json(self) -> str:
        fields = vars(self) | {"covariance": self.covariance.round().astype(int).tolist()}
        del fields["_run"]
        lines = [
            f"  {json.dumps(name)}: {json.dumps(one, indent=4 if name == 'rungs' else None)}"
            for name, one in ({"format": FORMAT_VERSION} | fields).items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def reaching(self, elo: float, fewest: int = 2) -> "Scale":
        """It has all its rungs already."""
        return self

    def check_is_for(self, game: Game) -> None:
        found, title = describe_game(game), game_title(self.game)
        if self._run is not None and is_users_game(found) and is_users_game(self.game):
            if cause := _change_since(self._run, game, found):
                advice = "Restore it, or play the scale's tournament again"
                raise ValueError(f"the scale {self.name} is for {title}, but {cause}. {advice}")
        elif found != self.game:
            advice = "Name no scale, or the folder of a finished tournament of your game"
            titles = f"{title}, and not for these rules of {game_title(found)}"
            raise ValueError(f"the scale {self.name} is for {titles}. {advice}")
        if self._run is not None:
            home = _home_of_the_rungs(self._run, settings := self._run.read_settings(), self.rungs)
            if cause := _departure(self._run, settings, game, home, had_an_older_net(settings)):
                advice = "Have it name its net by number, or play the scale's tournament again"
                raise ValueError(f"the net `go` has changed, and with it {cause}. {advice}")

    def game_spec(self) -> SpecIn | None:
        """That of a user's game, unless it was a live object."""
        if self._run is None or not self.game.get("is_spec"):
            return None
        files = game_file(self._run.read_settings())
        home = home_of(self._run, lambda folder: all((folder / one).exists() for one in files))
        return SpecIn(self.game["name"], home)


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
        source = count_results(run := RunFolder(folder), run.read_settings())
    return _scale_of_a_run(source)


def shipped_scale_for(game: Game) -> Scale | None:
    """The newest one for exactly these rules."""
    scales, found = map(load_scale, reversed(shipped_scales())), describe_game(game)
    return next((scale for scale in scales if scale.game == found), None)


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
    home = _home_of_the_rungs(run := RunFolder(Path(results.folder).absolute()), settings)
    specs = [SpecIn(str(settings.spec_of(label)), home) for label in settings.agents]
    rated = [ratings[label] for label in settings.agents]
    scores = results._counts.observations()[0]
    scale = fitted_scale(name, settings.game, settings.openings, specs, rated, scores)
    return replace(scale, _run=run)


def _home_of_the_rungs(run: RunFolder, settings: Settings, rungs: Iterable[str] = ()) -> Path:
    """The folder in which their files are as the run had them. `rungs` may have settled on one."""
    files = [(name, some[name]) for some in settings.hashes.values() for name in files_in(some)]

    def changed_in(folder: Path) -> list[str]:
        return [name for name, digest in files if not has_hash(folder / name, digest)]

    settled = [rung.directory for rung in rungs if isinstance(rung, SpecIn)]
    home = settled[0] if settled else home_of(run, lambda folder: not changed_in(folder))
    if changed := changed_in(home):
        raise ValueError(f"{run.path} cannot be a scale: {changed[0]} has changed, or is not here")
    return home


def _change_since(run: RunFolder, game: Game, found: Description) -> str | None:
    """Of the rules, or of what the rungs make of the observations."""
    settings = run.read_settings()
    if cause := change_of_game(run, settings, found, game):
        return f"this game has other rules: {cause}"
    if settings.game.get("observations", found["observations"]) == found["observations"]:
        return None
    cause = _departure(run, settings, game, _home_of_the_rungs(run, settings), settings.agents)
    return cause and f"its observations have changed, and with them {cause}"


def _departure(
    run: RunFolder, settings: Settings, game: Game, home: Path, labels: Iterable[str]
) -> str | None:
    """The first of these rungs that is a user's and no longer repeats its games, and how."""
    for label in labels:
        spec = SpecIn(str(settings.spec_of(label)), home)
        if runs_outside_code(parse_spec(spec)) and (
            cause := departure_in_process(run, settings, game, label, spec)
        ):
            return f"the rung {label!r}: {cause}"
    return None
