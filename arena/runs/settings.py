"""All that decides a run's games, as it is kept in settings.json."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from itertools import combinations
from typing import Any, Self

from ...agents.spec_rewriting import with_defaults
from ...agents.specs import format_spec, parse_spec
from ...envs.support.checks import finite_number, one_of, true_or_false, whole_number
from ..stats.sprt import Sprt
from .fingerprints import Hashes
from .games import Description, built_in_game, is_users_game

FORMAT_VERSION = 3
MAX_AGENTS = 1000
_NETS_OF_FORMAT_1 = {"go": "go-1", "precision": "float32", "cache": 0, "choice": "visits"}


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
    full_specs: dict[str, str] = field(default_factory=dict)  # with the defaults of their day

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

    def spec_of(self, label: str) -> str | None:
        """The one that makes this agent today: as it was entered, unless a default has changed."""
        if (spec := self.agents[label]) is None:
            return None
        full = self.full_specs.get(label, spec)
        return spec if self._filled(full) == self._filled(spec) else full

    def with_full_specs(self) -> Self:
        specs = {label: self.spec_of(label) for label in self.agents}
        full = {label: self._filled(spec) for label, spec in specs.items() if spec is not None}
        return replace(self, full_specs=full)

    def _filled(self, spec: str) -> str:
        return with_defaults(spec, None if is_users_game(self.game) else self.game.get("name"))

    def to_dict(self) -> dict[str, Any]:
        fields = dict(vars(self))
        hashes, full = fields.pop("hashes"), fields.pop("full_specs")
        fields["agents"] = [
            {
                "name": label,
                "spec": spec,
                "full_spec": full.get(label),
                "hashes": hashes.get(label, {}),
            }
            for label, spec in self.agents.items()
        ]
        fields["sprt"] = self.sprt and dataclasses.asdict(self.sprt)
        return {"format": FORMAT_VERSION, "jigo": metadata.version("jigo"), **fields}

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """Raises `ValueError`, `KeyError` or `TypeError` for anything else than `to_dict` gives."""
        fields = dict(stored)
        version, _ = fields.pop("format"), fields.pop("jigo", None)
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"it has format {version!r}; this Jigo reads 1 to {FORMAT_VERSION}")
        if version < FORMAT_VERSION:
            fields = _migrated(fields)
        built_in_game(fields["game"])
        agents = [dict(agent) for agent in fields.pop("agents")]
        sprt = fields.pop("sprt", None)
        return cls(
            agents={str(agent["name"]): agent["spec"] for agent in agents},
            hashes={agent["name"]: dict(agent["hashes"]) for agent in agents if "hashes" in agent},
            sprt=sprt and Sprt(**sprt),
            full_specs={one["name"]: one["full_spec"] for one in agents if one.get("full_spec")},
            **fields,
        )


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 hashed a game's code, and left what a net's spec meant to the release."""
    nets = dict(fields.pop("net_defaults", None) or _NETS_OF_FORMAT_1)
    game = {name: one for name, one in fields["game"].items() if name not in ("sha256", "hashed")}
    agents = [dict(agent) for agent in fields["agents"]]
    for agent in agents:
        spec = parse_spec(agent["spec"] or "random")
        if spec.source is None and spec.name in ("mcts-value", "gumbel"):
            names = ("precision", "cache", "choice") if spec.name == "mcts-value" else ["precision"]
            options = {name: str(nets[name]) for name in names} | spec.options
            if options.get("net", game["name"]) == "go":
                options["net"] = str(nets["go"])
            agent["full_spec"] = format_spec(replace(spec, options=options))
    return fields | {"game": game, "agents": agents}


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
