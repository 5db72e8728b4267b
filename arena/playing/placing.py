"""Where an agent runs: in the referee's process if it is trusted, and else in one of its own."""

import contextlib
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from ...agents.processes.children import has_posix
from ...agents.specs import parse_spec, runs_outside_code
from ...agents.users.reads import News, Reads
from ...envs import Game, State
from .building import Packed, build_agent, build_game
from .containment.player import ContainedPlayer, Limits
from .players import LocalPlayer, Player
from .seeding import seed_generators

_INSTANT = ("random", "mlp", "level1", "level2", "level3")  # no timeout could catch these


class UncontainedPlayer(LocalPlayer):
    """Without POSIX: seeded as a contained agent is, but in this process and with no limits."""

    def __init__(self, label: str, entrant: Packed, game: Game, seed: int) -> None:
        seed_generators(seed)
        self._reads = Reads()
        super().__init__(*build_agent(label, entrant, lambda: game, seed, self._reads))

    def reset(self, seed: int) -> None:
        seed_generators(seed)
        with self._reads:
            super().reset(seed)

    def act(self, state: State) -> int:
        with self._reads:
            return super().act(state.copy())

    def take_news(self) -> News:
        return self._reads.take_news()


def make_player(
    label: str,
    entrant: Packed,
    game: Game,
    packed_game: Packed,
    seed: int,
    limits: Limits,
    *callbacks: Callable[[], None],
) -> Player:
    """`callbacks` are those of `ContainedPlayer`."""
    if _is_trusted(entrant, limits):
        return LocalPlayer(*build_agent(label, entrant, lambda: game, seed, Reads()))
    if has_posix():
        return ContainedPlayer(label, entrant, packed_game, seed, limits, *callbacks)
    return UncontainedPlayer(label, entrant, build_game(packed_game), seed)


def warn_if_uncontained(entrants: Iterable[Packed], limits: Limits) -> None:
    if not has_posix() and not all(_is_trusted(entrant, limits) for entrant in entrants):
        cause = "this system has no fork, so agents are not contained"
        effect = "limits on time and memory do not apply, and a crash can stop the run"
        warnings.warn(f"{cause}: {effect}", stacklevel=2)


def names_torch(entrant: Packed) -> bool:
    """A wrong answer costs only time."""
    if isinstance(entrant, bytes):
        return b"torch" in entrant
    spec = parse_spec(entrant)
    with contextlib.suppress(OSError):
        return spec.name == "sb3" or b"import torch" in Path(spec.source or "").read_bytes()
    return False


def _is_trusted(entrant: Packed, limits: Limits) -> bool:
    """Whether it can share the referee's process, which is several times quicker for each move."""
    if isinstance(entrant, bytes) or runs_outside_code(spec := parse_spec(entrant)):
        return False
    return spec.name in _INSTANT or not (limits.move_seconds or limits.is_memory_chosen)
