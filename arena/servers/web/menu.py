"""The games and the agents that the page offers. Listing them compiles nothing."""

import math
import os
from pathlib import Path
from typing import Any

from ....agents import load_net, make_agent
from ....agents.game_specs import is_shipped_spec, load_game
from ....agents.nets.loading import KEPT_NETS, is_training_folder
from ....agents.nets.onnx_file import OnnxFile
from ....agents.nets.weight_files import LABEL_KEY
from ....agents.specs import offered_specs, parse_spec, with_options
from ....envs import Game, State
from ....envs.catalogue import SHIPPED_GAMES, options_of, shipped_name
from ....envs.go.rule_sets import TROMP_TAYLOR, RuleSet
from ...runs.settings import label_agents
from ...viewing.looks import look_of
from ..messages import Message, read_position, read_rules

OWN_GAME = "own"  # its name in a message
_USUAL = ("level3", "mcts-value", "mcts")  # the first that plays the game


class Menu:
    """Without a `game`, it has Jigo's. `entrants` are specs, and training folders."""

    def __init__(self, game: Game | None, entrants: list[str], all_alive: bool) -> None:
        self._all_alive, self._rounds = all_alive, dict[str, list[str]]()
        self.own_games = {} if game is None or shipped_name(game) else {OWN_GAME: game}
        shipped = (one.kind(*size) for one in SHIPPED_GAMES.values() for size in one.on_the_page)
        games = [game] if game else list(shipped)
        self.agents, players = dict[str, str](), {at: list[str]() for at in range(len(games))}
        for label, spec in label_agents([_as_spec(one) for one in entrants]).items():
            make_agent(spec)  # to refuse one at once
            for at in _games_for(spec, games):
                players[at].append(label)
            kept = _kept_nets(label, spec)
            self.agents |= {label: spec} | kept
            self._rounds[label] = list(kept)
        self.entries = [self._entry(one, players[at]) for at, one in enumerate(games)]

    def read_position(self, message: Message) -> tuple[Game, State]:
        return read_position(message, self.own_games)

    def rules_for(self, message: Message) -> RuleSet:
        return TROMP_TAYLOR if self._all_alive else read_rules(message)

    def _entry(self, game: Game, labels: list[str]) -> Message:
        position: Message = {"game": (name := shipped_name(game)) or OWN_GAME}
        if name:
            options, size = options_of(game), SHIPPED_GAMES[name].size
            options.pop("max_moves", None)  # a person decides when a game is over
            position |= {"size" if key == size else key: one for key, one in options.items()}
        offered = offered_specs(game)
        return {
            "title": _title(game),
            "position": position,
            "agents": list(dict.fromkeys([*labels, *offered])),
            "usual": next(one for one in [*labels, *_USUAL] if one in [*labels, *offered]),
            "rounds": {label: self._rounds[label] for label in labels},
            "hasOwnAgent": bool(labels),
            **look_of(game),
        }


def _as_spec(entrant: str) -> str:
    if not is_training_folder(entrant):
        return entrant
    return with_options("mcts-value", {"net": entrant, "name": entrant})


def _net_in(spec: str) -> str | None:
    parsed = parse_spec(spec)
    key = {"mcts-value": "net", "gumbel": "net", "onnx": "path"}.get(parsed.name)
    return parsed.options.get(key) if key and parsed.source is None else None


def _games_for(spec: str, games: list[Game]) -> list[int]:
    """Only a net can tell before anything is compiled. Any other agent is offered for all."""
    if (source := _net_in(spec)) is None:
        return list(range(len(games)))
    net = load_net(source, "float32")
    origin = net.origin
    kind, named = origin.get("net"), str(origin.get("game", ""))
    own = (
        kind if kind in SHIPPED_GAMES else is_shipped_spec(named) and shipped_name(load_game(named))
    )

    def may_fit(game: Any) -> bool:
        if own and shipped_name(game):
            return own == shipped_name(game)
        if len(games) == 1:
            return True
        sizes = {math.prod(shape) for shape in _input_shapes(source, origin)}
        return not sizes or math.prod(game.shapes().observation) in sizes

    places, refusal = (
        [at for at, game in enumerate(games) if may_fit(game)],
        "its net is for another game",
    )
    for at in places if len(games) == 1 or (named and not own) else ():
        try:
            net.check_plays(games[at].new_state(), games[at])
            net.value(games[at].new_state())
        except ValueError as error:
            places, refusal = [one for one in places if one != at], str(error)
    if not places:
        raise ValueError(
            f"agent {spec!r} plays no game on the page: {refusal}. Name its game with --game"
        )
    return places


def _input_shapes(source: str, origin: dict[str, Any]) -> list[Any]:
    if "observation_shape" in origin:
        return [origin["observation_shape"]]
    path = Path(source).expanduser()
    if path.suffix.lower() != ".onnx" or LABEL_KEY in (file := OnnxFile(path)).metadata:
        return []
    shape = file.input_shape()[1:]
    return [shape] if all(type(side) is int and side > 0 for side in shape) else []


def _kept_nets(label: str, spec: str) -> dict[str, str]:
    """Specs by label, for an agent whose net is a training folder's."""
    source = _net_in(spec)
    if not is_training_folder(source):
        return {}
    parsed, paths = parse_spec(spec), Path(source or "", KEPT_NETS).expanduser().glob("*.onnx")
    return {
        f"{label}, round {path.stem.lstrip('0')}": with_options(
            parsed.name, parsed.options | {"net": os.fspath(path)}
        )
        for path in sorted(paths)
    }


def _title(game: Game) -> str:
    has_text = type(game).__str__ is not object.__str__
    title = str(game) if has_text else type(game).__name__
    return title[:1].upper() + title[1:]
