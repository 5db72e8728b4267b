"""Making an entrant's agent, and finding out which files it is made of."""

import contextlib
import pickle
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...agents import Agent, make_agent
from ...agents.nets.loading import NET_FILE, SHIPPED_NETS, net_file
from ...agents.nets.views import net_kind
from ...agents.nets.weight_files import SHIPPED
from ...agents.outside.user_agents import adopt
from ...agents.specs import parse_spec
from ...agents.user_code import blamed_on
from ...envs import Game
from .players import reset_or_refuse

Entrant = str | bytes  # a spec, or a pickled object


def build_agent(label: str, entrant: Entrant, game: Game, seed: int) -> Agent:
    """A `ValueError` refuses one that cannot start."""
    if isinstance(entrant, str):
        agent = make_agent(entrant)
    else:
        with blamed_on(f"agent {label!r}: unpickling it"):
            thing = pickle.loads(entrant)
        agent = adopt(thing)
    reset_or_refuse(agent, entrant if isinstance(entrant, str) else label, game, seed)
    return agent


def named_files(entrant: Entrant, game: Game) -> Iterator[str | Path]:
    """Whatever in a spec may name a file. Native code opens files without Python noticing."""
    if isinstance(entrant, bytes):
        return
    spec = parse_spec(entrant)
    for value in spec.options.values():
        yield from (value, Path(value, NET_FILE))
    if spec.source is not None:
        return
    if spec.name == "gtp":
        with contextlib.suppress(ValueError, IndexError):
            words = shlex.split(spec.options["cmd"])
            yield from (shutil.which(words[0]) or "", *words)
    if spec.name == "mlp" and "weights" not in spec.options:
        yield SHIPPED / "mlp.safetensors"
    net = spec.options.get("net", net_kind(game.new_state()))
    if spec.name in ("mcts-value", "gumbel") and net is not None and net in SHIPPED_NETS:
        yield net_file(net)
