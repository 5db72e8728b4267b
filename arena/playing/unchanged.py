"""Whether a run's game and agents are still those that played its stored games."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.nets.loading import SHIPPED_NETS, frozen_name
from ...agents.specs import parse_spec, runs_outside_code
from ...envs import Game
from ..runs.fingerprints import OBJECT_PREFIX, SHIPPED_PREFIX, UNSTEADY, Found, Hashes, followed
from ..runs.folder import RunFolder
from ..runs.games import Description, change_of_rules
from ..runs.live_objects import hash_state
from ..runs.records import GameRecord
from ..runs.schedule import derive_seed
from ..runs.settings import Settings
from .placing import UncontainedPlayer
from .referee import Referee, first_departure
from .referee_process import RefereeProcess
from .seeding import borrowed_generators

_GAMES_RETRACED = 20  # where no hash can tell, an agent is asked for its moves in so many


def agent_hashes(entrant: Any, found: Found) -> Hashes:
    """`found` is what a referee says that it was built from."""
    if unsteady := [name for name, digest in found.items() if digest == UNSTEADY]:
        raise ValueError(f"{unsteady[0]} changed while an agent was being built from it: try again")
    hashes = {name: digest for name, digest in sorted(found.items()) if digest is not None}
    return hashes if isinstance(entrant, str) else hashes | hash_state(entrant)


def with_later_reads(
    hashes: dict[str, Hashes], found: dict[str, Found], written: set[str]
) -> dict[str, Hashes]:
    """Add what the agents have read in their games, and drop what they have `written`."""
    hashes = dict(hashes)
    for label, news in found.items():
        written.update(name for name, digest in news.items() if digest is None)
        read = {name: str(digest) for name, digest in news.items() if name not in written}
        for name, digest in read.items():
            if digest == UNSTEADY or digest != hashes[label].get(name, digest):
                advice = "give the agent a copy that stays as it is"
                raise RuntimeError(f"{name} has changed while {label!r} was playing: {advice}")
        hashes[label] = {
            name: digest for name, digest in (hashes[label] | read).items() if name not in written
        }
    return hashes


def change_of_game(run: RunFolder, stored: Settings, found: Description, game: Game) -> str | None:
    """What shows that a user's game is not the run's, if anything does."""
    if cause := change_of_rules(stored.game, found, game, run.read_games(stored)):
        return cause
    # Without a hash, only an agent that chooses among all the legal moves would show a new one.
    for label in () if "rules" in stored.game else stored.agents:
        spec = stored.spec_of(label)
        if spec is None or not _is_repeatable(spec):
            continue
        if cause := departure_in_process(run, stored, game, label, spec):
            return f"{label!r} plays otherwise: {cause}"
    return None


def departure_in_process(
    run: RunFolder, stored: Settings, game: Game, label: str, spec: str
) -> str | None:
    records = _games_to_retrace(run, stored, label)
    with borrowed_generators(0):
        player = UncontainedPlayer(label, spec, game, derive_seed(stored.seed, label))
        with contextlib.closing(player):
            return first_departure(game, stored, player, label, records)


def with_unchanged_agents(
    run: RunFolder, stored: Settings, settings: Settings, directory: Path, referee: RefereeProcess
) -> Settings:
    """`settings` has the hashes of what has just been built, and gains those of the later reads."""
    hashes = dict(settings.hashes)
    for label in stored.agents:
        recorded, found = stored.hashes.get(label, {}), settings.hashes[label]
        refusal = f"cannot resume: agent {label!r} has changed"
        try:
            hashes[label] = followed(recorded, found, directory) | found
        except ValueError as error:
            raise ValueError(f"{refusal}: {error}") from None
        if any(recorded[name] != found[name] for name in _comparable_states(recorded, found)):
            raise ValueError(f"{refusal}: its code or its state differs")
        if doubt := _doubt(label, stored, settings):
            records = _games_to_retrace(run, stored, label)
            if cause := referee.call(Referee.retrace, label, records):
                raise ValueError(f"{refusal}, or does not repeat its games: {doubt}, and {cause}")
    return replace(settings, hashes=hashes)


def had_an_older_net(stored: Settings) -> list[str]:
    """The agents that may have asked for "go" when it meant another net."""
    files = {f"{SHIPPED_PREFIX}{name}.onnx" for name in SHIPPED_NETS if name.startswith("go-")}
    files.remove(f"{SHIPPED_PREFIX}{frozen_name('go')}.onnx")
    return [label for label, hashes in stored.hashes.items() if files & hashes.keys()]


def _games_to_retrace(run: RunFolder, stored: Settings, label: str) -> list[GameRecord]:
    """By their ids, which are hashes, so that they come from all through the run."""
    own = (record for record in run.read_games(stored) if label in record.players)
    return sorted(own, key=lambda record: record.id)[:_GAMES_RETRACED]


def _doubt(label: str, stored: Settings, settings: Settings) -> str | None:
    """Why the agent's hashes, which agree, do not settle it."""
    recorded, found = stored.hashes.get(label, {}), settings.hashes[label]
    if (spec := settings.spec_of(label)) is None and not _comparable_states(recorded, found):
        return "the run has no hash of this object that can be compared"
    nets, earlier_nets = _shipped_nets(found), _shipped_nets(recorded)
    if label in stored.hashes and not nets <= earlier_nets:
        return "it asks Jigo for a net that the run does not list"
    before, now = stored.game.get("observations"), settings.game.get("observations")
    if before not in (None, now) and (spec is None or runs_outside_code(parse_spec(spec))):
        return "the game's observations have changed"
    return None


def _comparable_states(recorded: Hashes, found: Hashes) -> list[str]:
    return [name for name in found if name.startswith(OBJECT_PREFIX) and name in recorded]


def _shipped_nets(hashes: Hashes) -> set[str]:
    return {digest for name, digest in hashes.items() if name.startswith(SHIPPED_PREFIX)}


def _is_repeatable(spec: str) -> bool:
    parsed = parse_spec(spec)
    is_simple = parsed.source is None and parsed.name in ("random", "minimax", "mcts", "rave")
    return is_simple and not parsed.options.keys() & {"seconds", "threads"}
