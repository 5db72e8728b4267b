"""The `mcts-value` agent."""

import threading
import time
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.checks import finite_number, one_of, whole_number
from ...envs.compiling.structs import Array
from ...envs.go import GoState
from ...envs.tictactoe import TicTacToeState
from ..go.passing import refused_move
from ..nets.defaults import PRECISIONS, current_defaults
from ..nets.loading import SHIPPED_NETS, load_net
from ..nets.net import Net
from . import puct
from .budget import Advance
from .cache import Cache, new_cache, slots_within
from .searcher import DEFAULT_MEMORY, MAX_MEMORY, Searcher, own_budget
from .tree import ROOT, Tree

DEFAULT_SIMULATIONS = 200
MAX_BATCH = 128
_PAUSE_SECONDS = 0.0002


class NetAgent(Searcher):
    """Tree search with a net at the leaves: `net`, or else the one shipped for the game.

    `mix` is the share of a leaf's value that comes from a playout. `cache` is the room for the
    net's earlier answers, in MiB.
    """

    _threads_share_a_tree = True

    def __init__(
        self,
        sims: int | None = None,
        seconds: float | None = None,
        net: Any = "",
        prior: str = "policy",
        mix: float = 0.0,
        c: float = 1.5,
        batch: int = 8,
        reuse: bool = True,
        solve: bool = True,
        threads: int = 1,
        memory: int = DEFAULT_MEMORY,
        precision: str | None = None,
        cache: int | None = None,
    ) -> None:
        budget = own_budget(sims, seconds, DEFAULT_SIMULATIONS)
        super().__init__(budget, reuse, solve, threads, memory)
        one_of("prior", prior, ("policy", "uniform"))
        if finite_number("mix", mix, low=0) > 1:
            raise ValueError(f"mix must be from 0 to 1, not {mix!r}")
        self._uses_policy = prior == "policy"
        self._settings = puct.PuctSettings(finite_number("c", c, low=0), float(mix), solve)
        self._batch = min(
            whole_number("batch", batch, 1, MAX_BATCH), max(puct.MAX_PENDING // threads, 1)
        )
        # What is left open is settled at use, since a tournament's worker has that run's defaults.
        if precision is not None:
            one_of("precision", precision, PRECISIONS)
        self._precision = precision
        self._cache_size = None if cache is None else whole_number("cache", cache, 0, MAX_MEMORY)
        is_shipped = isinstance(net, str) and net in ("", *SHIPPED_NETS)
        self._net: Net | str = net if is_shipped else load_net(net, precision)
        if is_shipped and net:
            load_net(net, precision)  # refuses a precision that it lacks
        self._remembered: tuple[Game | None, Cache] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_remembered": None}

    def reset(self, game: Game, seed: int = 0) -> None:
        state = game.new_state()
        self._net_for(state).value(state)  # refuses a game that the net does not fit
        super().reset(game, seed)
        self._remembered = None

    def _compile(self, state: State) -> None:
        remembered, self._remembered = self._remembered, None  # a trial run is to leave no trace
        super()._compile(state)
        self._remembered = remembered

    def _cache_for(self, state: State, actions: int) -> Cache:
        """A key holds nothing of the rules, such as the komi, so other rules get a new cache."""
        game = getattr(state, "game", None)
        if self._remembered is None or self._remembered[0] != game:
            size = current_defaults().cache if self._cache_size is None else self._cache_size
            self._remembered = game, new_cache(slots_within(size * 2**20, actions), actions)
        return self._remembered[1]

    def _net_for(self, state: State) -> Net:
        if self._net:
            return load_net(self._net, self._precision) if isinstance(self._net, str) else self._net
        if type(state) not in (GoState, TicTacToeState):
            raise ValueError("the shipped nets play tic-tac-toe and Go: give your own with net=")
        return load_net("go" if type(state) is GoState else "tictactoe", self._precision)

    def _start_threads(self, trees: list[Tree], state: State, rngs: list[Array]) -> list[Advance]:
        lock, failed = threading.Lock(), threading.Event()
        return [self._share(trees[0], state, rng, lock, failed) for rng in rngs]

    def _start(self, tree: Tree, state: State, rng: Array) -> Advance:
        return self._start_threads([tree], state, [rng])[0]

    def _share(
        self, tree: Tree, state: State, rng: Array, lock: threading.Lock, failed: threading.Event
    ) -> Advance:
        """`failed` tells the other threads that this one's leaves will never come back."""
        net, settings = self._net_for(state), self._settings
        view = net.view_of(state)
        simulator = view.simulator(state, rng)
        leaves = view.leaves(self._batch, rng, self._cache_for(state, view.actions))
        if type(state) is GoState:
            settings = settings._replace(refused=refused_move(state))
        if not (self._uses_policy and net.has_policy):
            # PUCT's term, for priors of 1/n, would hardly explore at all.
            settings = settings._replace(exploration=settings.exploration * view.actions**0.5 / 2)

        def run_batch(size: int) -> int:
            with lock:
                waiting, finished = puct.gather(tree, simulator, leaves, settings, size)
            if waiting:
                try:
                    values, leads, logits = net.judge(view, leaves.planes[:waiting])
                except BaseException:
                    failed.set()
                    raise
                if net.is_for_first_player:
                    values = values * (1 - 2 * leaves.details[:waiting, puct.PLAYER]).astype("f")
                logits = logits if self._uses_policy else np.zeros_like(logits)
                with lock:
                    puct.absorb(tree, leaves, values, leads, logits, settings.playout_share)
            return waiting + finished

        def advance(wanted: int, allowed: int) -> int:
            done = 0
            while done < wanted and not tree.nodes[ROOT]["proof"] and not failed.is_set():
                # Early answers shape the tree most, so the first batches are small.
                size = min(self._batch, allowed - done, 1 + int(tree.nodes[ROOT]["visits"]) // 4)
                count = run_batch(size)
                if count == 0:  # every leaf within reach is with another thread
                    time.sleep(_PAUSE_SECONDS)
                done += count
            return done

        return advance
