"""The `mcts-value` agent."""

import threading
import time
from typing import Any

from ...envs import Game, State
from ...envs.compiling.structs import Array
from ...envs.plain_game import search_rules
from ...envs.support.checks import finite_number, one_of, whole_number
from ..nets.exploration import Exploration
from ..nets.loading import ChosenNet
from . import puct
from .analysis import TopMove
from .budget import Advance
from .cache import Cache, new_cache, slots_within
from .lcb import highest_bound_first
from .searcher import DEFAULT_MEMORY, MAX_MEMORY, Searcher, own_budget
from .simulator import barred_at_root, margin_scale_of, new_simulator
from .tree import ROOT, Tree, root_children

DEFAULT_SIMULATIONS = 200
DEFAULT_CACHE = 16  # MiB
MAX_BATCH = 128
_PAUSE_SECONDS = 0.0002


class NetAgent(Searcher):
    """Tree search with a net at the leaves: `net`, or else the one shipped for the game.

    `mix` is the share of a leaf's value that comes from a playout. `cache` is the room for the
    net's earlier answers, in MiB. `choice` is what the move is chosen by in the end. The
    weight of exploration is `c`, and rises with a node's visits by `c_growth`. The logits are
    divided by `policy_temperature`. By default, these three are the net's own.
    """

    _threads_share_a_tree = True

    def __init__(
        self,
        sims: int | None = None,
        seconds: float | None = None,
        net: Any = "",
        prior: str = "policy",
        mix: float = 0.0,
        c: float | None = None,
        batch: int = 8,
        reuse: bool = True,
        solve: bool = True,
        threads: int = 1,
        memory: int = DEFAULT_MEMORY,
        precision: str | None = "auto",
        cache: int | None = DEFAULT_CACHE,
        observation: str | None = None,
        choice: str | None = "lcb",
        any_game: bool = False,
        policy_temperature: float | None = None,
        c_growth: float | None = None,
    ) -> None:
        budget = own_budget(sims, seconds, DEFAULT_SIMULATIONS)
        super().__init__(budget, reuse, solve, threads, memory)
        one_of("prior", prior, ("policy", "uniform"))
        if finite_number("mix", mix, low=0) > 1:
            raise ValueError(f"mix must be from 0 to 1, not {mix!r}")
        self._uses_policy = prior == "policy"
        self._mix = float(mix)
        self._batch = min(
            whole_number("batch", batch, 1, MAX_BATCH), max(puct.MAX_PENDING // threads, 1)
        )
        self._net = ChosenNet(net, precision, observation, any_game)
        cache = DEFAULT_CACHE if cache is None else cache
        self._cache_size = whole_number("cache", cache, 0, MAX_MEMORY) * 2**20
        one_of("choice", "lcb" if choice is None else choice, ("lcb", "visits"))
        self._chooses_by_visits = choice == "visits"
        self._exploration = {"c": c, "c_growth": c_growth, "policy_temperature": policy_temperature}
        Exploration().changed(self._exploration)  # refuses a wrong one
        self._game: Game | None = None
        self._remembered: tuple[Game | None, Cache] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_remembered": None, "_game": None}

    def reset(self, game: Game, seed: int = 0) -> None:
        state = game.new_state()
        self._game, net = game, self._net.for_state(state)
        net.check_plays(state, game)
        view = net.view_of(state)
        net.judge(view, view.planes(state)[None], self._uses_policy)  # refuses a wrong answer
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
            self._remembered = game, new_cache(slots_within(self._cache_size, actions), actions)
        return self._remembered[1]

    def _best_first(self, trees: list[Tree]) -> list[TopMove]:
        ranking = super()._best_first(trees)
        return ranking if self._chooses_by_visits else highest_bound_first(ranking, trees[0])

    def _priors(self, state: State, tree: Tree) -> Array:
        priors = super()._priors(state, tree)
        if tree.nodes[ROOT]["visits"]:
            children = root_children(tree)
            priors[children["action"]] = children["prior"]
        return priors

    def _start_threads(self, trees: list[Tree], state: State, rngs: list[Array]) -> list[Advance]:
        lock, failed = threading.Lock(), threading.Event()
        return [self._share(trees[0], state, rng, lock, failed) for rng in rngs]

    def _start(self, tree: Tree, state: State, rng: Array) -> Advance:
        return self._start_threads([tree], state, [rng])[0]

    def _share(
        self, tree: Tree, state: State, rng: Array, lock: threading.Lock, failed: threading.Event
    ) -> Advance:
        """`failed` tells the other threads that this one's leaves will never come back."""
        net = self._net.for_state(state)
        net.check_plays(state, self._game)
        view = net.view_of(state)
        rules, simulator = search_rules(state, rng), new_simulator(state, rng)
        inputs = view.new_inputs(self._batch, state)
        cache = self._cache_for(state, view.actions) if net.may_cache(view) else new_cache(0, 0)
        leaves = puct.new_leaves(self._batch, view.symmetries, rng, cache)
        c, growth, temperature = net.exploration.changed(self._exploration)
        if not (self._uses_policy and net.has_policy):
            # PUCT's term, for priors of 1/n, would hardly explore at all.
            c, growth = (one * view.actions**0.5 / 2 for one in (c, growth))
        settings = puct.PuctSettings(
            c, growth, self._mix, self._solve, margin_scale_of(state), barred_at_root(state)
        )

        def run_batch(size: int) -> int:
            with lock:
                waiting, finished = puct.gather(
                    rules, simulator, tree, leaves, inputs, settings, size
                )
            if waiting:
                values, leads, logits = net.judge(
                    view, view.batch(inputs, waiting), self._uses_policy
                )
                logits = logits if temperature == 1 else logits / temperature
                with lock:
                    puct.absorb(tree, leaves, values, leads, logits, settings.playout_share)
            return waiting + finished

        def advance(wanted: int, allowed: int) -> int:
            done = 0
            while done < wanted and not tree.nodes[ROOT]["proof"] and not failed.is_set():
                # Early answers shape the tree most, so the first batches are small.
                size = min(self._batch, allowed - done, 1 + int(tree.nodes[ROOT]["visits"]) // 4)
                try:
                    count = run_batch(size)
                except BaseException:
                    failed.set()
                    raise
                if count == 0:  # every leaf within reach is with another thread
                    time.sleep(_PAUSE_SECONDS)
                done += count
            return done

        return advance
