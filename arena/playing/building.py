"""Making the game and an entrant's agent in a referee, and finding out which files they are."""

import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...agents import Agent, make_agent
from ...agents.game_specs import load_game
from ...agents.nets.loading import NET_FILE, SHIPPED_NETS, default_net, net_file
from ...agents.nets.weight_files import SHIPPED
from ...agents.outside.user_agents import adopt
from ...agents.spec_rewriting import paths_in
from ...agents.specs import parse_spec
from ...agents.users.loading import blamed_on, is_file_name
from ...agents.users.reads import Reads
from ...envs import Game
from .players import reset_or_refuse

Packed = str | bytes  # a spec, or a pickled object


def build_game(packed: Packed) -> Game:
    game: Game = load_game(packed) if isinstance(packed, str) else pickle.loads(packed)
    game.new_state()  # compiles the rules, ahead of any clock
    return game


def build_agent(
    label: str, entrant: Packed, get_game: Callable[[], Game], seed: int, reads: Reads
) -> tuple[Agent, Game]:
    """A `ValueError` refuses one that cannot start.

    The game comes second, so that `reads` sees the agent import the modules that they share.
    """
    with reads:
        if isinstance(entrant, str):
            agent, module = make_agent(entrant), parse_spec(entrant).source
        else:
            with blamed_on(f"agent {label!r}: unpickling it"):
                thing = pickle.loads(entrant)
            agent, module = adopt(thing), _module_that_plays(thing)
    reads.packages = _package_of(module)
    game = get_game()
    with reads:
        reset_or_refuse(agent, entrant if isinstance(entrant, str) else label, game, seed)
    return agent, game


def named_files(entrant: Packed, game: Game) -> Iterator[str | Path]:
    """Whatever in a spec may name a file. Native code opens files without Python noticing."""
    if isinstance(entrant, bytes):
        return
    spec, paths = parse_spec(entrant), paths_in(entrant)
    for path in paths:
        yield from (path, Path(path, NET_FILE))
    if spec.source is not None:
        return
    if spec.name == "gtp" and paths:
        yield shutil.which(paths[0]) or ""
    if spec.name == "mlp" and "weights" not in spec.options:
        yield SHIPPED / "mlp.safetensors"
    net = spec.options.get("net", default_net(game.new_state()))
    if spec.name in ("mcts-value", "gumbel") and net is not None and net in SHIPPED_NETS:
        yield net_file(net)


def _module_that_plays(thing: Any) -> str | None:
    function = getattr(thing, "act", None) or getattr(thing, "policy", thing)
    return getattr(function, "__globals__", {}).get("__name__")


def _package_of(module: str | None) -> tuple[str, ...]:
    """An agent's own package is part of it, even where it is installed."""
    name = (module or "").partition(".")[0]
    if name in ("jigo", "__main__") or name not in sys.modules or is_file_name(module or ""):
        return ()
    folders = tuple(f"{folder}{os.sep}" for folder in getattr(sys.modules[name], "__path__", ()))
    return folders or tuple(filter(None, [getattr(sys.modules[name], "__file__", None)]))
