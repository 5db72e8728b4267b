"""The scale that any game has: UCT at doubling budgets, built only as high as it is needed.

Ratings depend on every number here, so none may change under this name.
"""

import contextlib
import hashlib
import json
import sys
from typing import Any

import numpy as np

from ...envs import Game, Outcome
from ...envs.compiling.cache import cache_folder, store
from ...envs.game import legal_actions
from ...envs.identity import identify, misfit
from ..runs.games import describe_game
from ..runs.openings import opening_for
from ..runs.schedule import derive_seed
from ..stats.bradley_terry import Scores
from ..stats.ratings import rate_field
from .match import Match
from .scale import Scale, fitted_scale

NAME = "uct-1"
FORMAT_VERSION = 1
_BUDGETS = [2**power for power in range(2, 15)]
_SPECS = ["random", *(f"mcts:sims={budget}" for budget in _BUDGETS)]
_OPENING_MOVES, _SEED = 2, 2026
_FEWEST_GAMES, _MOST_GAMES, _SIMULATIONS_A_MOVE = 100, 400, 51_200  # of all a match's games
# It ends where so many doublings gain so little, once each first move has had so many visits.
_FLAT_STEPS, _FLAT_ELO, _FLAT_VISITS = 3, 50, 8


class UctScale:
    """Each rung is rated from its match with the one below, so later rungs change no rating."""

    def __init__(self, game: Game) -> None:
        self._game, self._description, self._openings = game, describe_game(game), 0
        with contextlib.suppress(ValueError):  # its games may be too short
            self._openings = len(opening_for(game, _OPENING_MOVES, 0, 0))
        # Hooks are no part of the rules, but they change how the rungs play.
        with Match(game, _SPECS[3], _SPECS[2], self._openings, _SEED) as trial:
            trial.play(4)
        facts = identify(game).rules, [record.moves for record in trial.first_games]
        self.name = f"{NAME}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}"
        self._path = cache_folder() / "scales" / f"{self.name}.json"
        self._steps = self._stored_steps()

    def reaching(self, elo: float, fewest: int = 2) -> Scale:
        """The first rungs, from `fewest` on, until one is at least so high or the scale ends."""
        first_moves = len(legal_actions(self._game.new_state()))
        for count in range(fewest - 1, len(_SPECS)):
            scale = self._scale(count)
            elos = [scale.rungs[spec] for spec in _SPECS[: count + 1]]
            is_deep = _BUDGETS[count - 1] >= _FLAT_VISITS * first_moves
            is_flat = count > _FLAT_STEPS and elos[-1] - elos[-1 - _FLAT_STEPS] < _FLAT_ELO
            if max(elos) >= elo or (is_deep and is_flat):
                break
        return scale

    def _scale(self, count: int) -> Scale:
        while len(self._steps) < count:
            self._steps.append(self._play_step(len(self._steps)))
            store(self._path, json.dumps({"format": FORMAT_VERSION, "steps": self._steps}).encode())
        specs, lower = _SPECS[: count + 1], np.arange(count)
        scores = Scores(
            lower + 1, lower, *np.array([one["scores"] for one in self._steps[:count]]).T
        )
        ratings = rate_field(specs, specs[0], scores)
        rated = [ratings[spec] for spec in specs]
        return fitted_scale(self.name, self._description, self._openings, specs, rated, scores)

    def _play_step(self, step: int) -> dict[str, Any]:
        games = min(max(_SIMULATIONS_A_MOVE // _BUDGETS[step], _FEWEST_GAMES), _MOST_GAMES)
        upper, lower = _SPECS[step + 1], _SPECS[step]
        print(f"Building the scale {self.name}: {upper} v {lower}", file=sys.stderr, flush=True)
        with Match(self._game, upper, lower, self._openings, derive_seed(_SEED, step)) as match:
            match.play(games)
        return {
            "scores": [float(column[0]) for column in match.counts.observations()[0][2:]],
            "games": [[one.moves, one.winner, one.margin] for one in match.first_games],
        }

    def _stored_steps(self) -> list[dict[str, Any]]:
        """Its stored games reach rules that the random games of a hash miss."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._path.read_bytes())
            steps: list[dict[str, Any]] = stored["steps"]
            games = (game for step in steps for game in step["games"])
            if stored["format"] == FORMAT_VERSION and not any(
                misfit(self._game, moves, Outcome(winner, "", margin))
                for moves, winner, margin in games
            ):
                return steps
        return []
