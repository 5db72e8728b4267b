"""All that decides a run's games, as it is kept in settings.json."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from itertools import combinations
from typing import Any, Self

from ...agents.nets.defaults import FIRST_DEFAULTS, NetDefaults, current_defaults
from ...agents.specs import parse_spec
from ...envs.checks import finite_number, one_of, true_or_false, whole_number
from ..stats.sprt import Sprt
from .fingerprints import Hashes
from .games import Description, built_in_game

FORMAT_VERSION = 2
MAX_AGENTS = 1000


@dataclass(frozen=True)
class Settings:
    game: Description
    agents: dict[str, str | None]  # specs by label, in the order of entry; None for a live object
    games_per_pair: int
    seed: int
    gauntlet: bool = False
    openings: int | list[list[int]] | None = None  # so many random moves, or the openings
    sprt: Sprt | None = None
    move_timeout: float | None = None
    memory: int | None = None
    anchor: str | None = None
    hashes: dict[str, Hashes] = field(default_factory=dict)  # by label
    net_defaults: NetDefaults = field(default_factory=current_defaults)

    def __post_init__(self) -> None:
        if not 2 <= len(self.agents) <= MAX_AGENTS:
            raise ValueError(f"a tournament needs a list of two or more agents, up to {MAX_AGENTS}")
        whole_number("games", self.games_per_pair, 1)
        whole_number("seed", self.seed, 0)
        true_or_false("gauntlet", self.gauntlet)
        if self.games_per_pair % 2 and (self.openings or self.sprt):
            raise ValueError("games must be even, as openings and the SPRT use both seats alike")
        if self.sprt and len(self.agents) != 2:
            raise ValueError("an SPRT needs exactly two agents: the new one, then the old")
        if self.move_timeout is not None:
            finite_number("the move timeout", self.move_timeout, low=0.001)
        if self.memory is not None:
            whole_number("the memory cap", self.memory, 100)
        if self.anchor is not None:
            one_of("the anchor", self.anchor, list(self.agents))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        first, *others = self.agents
        if self.gauntlet:
            return [(first, other) for other in others]
        return list(combinations(self.agents, 2))

    @property
    def total_games(self) -> int:
        pairs = len(self.agents) - 1 if self.gauntlet else math.comb(len(self.agents), 2)
        return pairs * self.games_per_pair

    def to_dict(self) -> dict[str, Any]:
        fields = {one.name: getattr(self, one.name) for one in dataclasses.fields(self)}
        hashes = fields.pop("hashes")
        fields["agents"] = [
            {"name": label, "spec": spec, "hashes": hashes.get(label, {})}
            for label, spec in self.agents.items()
        ]
        fields["sprt"] = self.sprt and dataclasses.asdict(self.sprt)
        fields["net_defaults"] = dataclasses.asdict(self.net_defaults)
        return {"format": FORMAT_VERSION, "jigo": metadata.version("jigo"), **fields}

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """Raises `ValueError`, `KeyError` or `TypeError` for anything else than `to_dict` gives."""
        fields = dict(stored)
        version, _ = fields.pop("format"), fields.pop("jigo", None)
        if version not in (1, FORMAT_VERSION):
            raise ValueError(f"it has format {version!r}; this Jigo reads 1 and {FORMAT_VERSION}")
        nets = FIRST_DEFAULTS if version == 1 else NetDefaults(**fields.pop("net_defaults"))
        built_in_game(fields["game"])
        agents = [dict(agent) for agent in fields.pop("agents")]
        sprt = fields.pop("sprt", None)
        return cls(
            agents={str(agent["name"]): agent["spec"] for agent in agents},
            hashes={agent["name"]: dict(agent["hashes"]) for agent in agents if "hashes" in agent},
            sprt=sprt and Sprt(**sprt),
            net_defaults=nets,
            **fields,
        )


def label_agents(agents: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Specs and live objects by label. One that is entered again becomes "label#2", and so on."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise ValueError("a tournament needs a list of two or more agents, such as random and mcts")
    if isinstance(agents, Mapping):
        if not all(isinstance(label, str) and label for label in agents):
            raise ValueError("the keys of a dictionary of agents are their names, as text")
        return dict(agents)
    entrants: dict[str, Any] = {}
    entries: Counter[str] = Counter()
    for agent in agents:
        if isinstance(agent, str):
            label, entry = parse_spec(agent).label, agent
        else:
            label = entry = str(getattr(agent, "__name__", type(agent).__name__)).strip("<>")
        entries[entry] += 1
        if entries[entry] > 1:
            label = f"{label}#{entries[entry]}"
        if label in entrants:
            raise ValueError(f"two agents are called {label!r}: tell them apart with name=...")
        entrants[label] = agent
    return entrants
