"""The `mcts-value` agent."""

import threading
import time
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.checks import finite_number, one_of, whole_number
from ...envs.go import GoState
from ...envs.structs import Array
from ...envs.tictactoe import TicTacToeState
from ..nets.loading import load_net
from ..nets.net import Net
from . import puct
from .budget import Advance
from .searcher import DEFAULT_MEMORY, Searcher, own_budget
from .tree import ROOT, Tree

DEFAULT_SIMULATIONS = 200
MAX_BATCH = 128
_PAUSE_SECONDS = 0.0002


class NetAgent(Searcher):
    """Tree search with a net at the leaves: `net`, or else the one shipped for the game.

    `mix` is the share of a leaf's value that comes from a playout.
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
        self._net = None if isinstance(net, str) and not net else load_net(net)

    def reset(self, game: Game, seed: int = 0) -> None:
        state = game.new_state()
        self._net_for(state).value(state)  # refuses a game that the net does not fit
        super().reset(game, seed)

    def _net_for(self, state: State) -> Net:
        if self._net is not None:
            return self._net
        if type(state) not in (GoState, TicTacToeState):
            raise ValueError("the shipped nets play tic-tac-toe and Go: give your own with net=")
        return load_net("go" if type(state) is GoState else "tictactoe")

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
        simulator, leaves = view.simulator(state, rng), view.leaves(self._batch, rng)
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
