"""Where no hash can tell whether an agent has changed, it is asked for its stored moves again."""

import contextlib
from collections.abc import Iterable

from ...envs import Game, Resignation
from ...envs.game import replay
from ..runs.openings import opening_for
from ..runs.records import GameRecord
from ..runs.schedule import derive_seed
from .players import Fault, Player

_GAMES = 20


def games_to_retrace(label: str, records: Iterable[GameRecord]) -> list[GameRecord]:
    """A few of that agent's, from all through the run."""
    own = sorted((one for one in records if label in one.players), key=lambda one: one.id)
    return own[:_GAMES]


def first_departure(
    game: Game,
    player: Player,
    label: str,
    records: Iterable[GameRecord],
    openings: int | list[list[int]] | None,
    seed: int,
) -> str | None:
    """Its opponents' moves are the stored ones, so they need not be repeatable."""
    for record in records:
        opening = opening_for(game, openings, seed, record.round) if openings else []
        if record.moves[: len(opening)] != opening:
            return f"game {record.id} now has another opening"
        seat, state = record.players.index(label), replay(game, opening)
        with contextlib.suppress(Fault, Resignation):
            player.reset(derive_seed(record.seed, seat))
            for action in record.moves[len(opening) :]:
                if state.to_play == seat and player.act(state) != action:
                    break
                state.play(action)
        if len(state.moves) < len(record.moves):
            return f"in game {record.id} it no longer makes move {len(state.moves) + 1}"
    return None
