"""`BatchSearch`: the checked Python edge around its kernels."""

import math
import threading
from typing import Any

import numpy as np
import psutil

from ....envs import Batch
from ....envs.compiling.rng import new_rng, next_seed
from ....envs.compiling.structs import Array
from ....envs.game_arrays import GameArrays
from ....envs.plain_game import cells
from ....envs.support.checks import finite_number, one_of, true_or_false, whole_number
from ....envs.support.threads import share_out, split
from ...nets.loading import load_net
from ...nets.views import Inputs
from ..cache import LOGITS
from ..puct import LEAD_WEIGHT
from ..simulator import margin_scale_of
from . import simulations as kernels
from .simulations import Found, Leaf, Progress, Trees, Workspace
from .tree import Node, SearchSettings

METHODS = ("gumbel", "puct")
MAX_SIMULATIONS = 1_000_000
_FULL_BATCH_ON_A_GPU = 8192  # positions


class BatchSearch:
    """Searches the present position of every game in a batch, each time that `run` is called.

    Args:
        batch: The games. The search follows them as they are stepped.
        net: Whatever `load_net` takes. It is called at most once for each simulation.
        simulations: For each game, up to 1,000,000.
        method: "gumbel" or "puct".
        noise: Whether the root gets Gumbel or Dirichlet noise.
        observation: The net's layout: "channels_last", "channels_first" or "flat".
        seed: One number, or one for each game.
        temperature: Of the final choice: 1 with noise, and else 0. In "gumbel" it scales the noise.
        threads: Each takes a part of the games. By default the batch's, and at least 2 on a GPU.
        heuristics: Whether to use the game's `known_result`, `barred_action` and `margin_scale`.
        cache: How many of the net's answers each game keeps. A user's net must come from a file,
            and the game must have a `key` unless the net takes its planes.
        considered: For "gumbel": the most root moves that are tried.
        value_scale: For "gumbel": the paper's c_scale.
        rescale: For "gumbel": whether a node's values are stretched to span 0 to 1.
        c: For "puct": the weight of exploration.
        dirichlet_alpha: For "puct": the concentration of the noise.
        noise_share: For "puct": the noise's share of the root's priors.
        reuse: For "puct": whether the subtree under the move that was played is kept.

    Raises:
        ValueError: For a bad option, or trees that would not fit in the machine's memory.

    Examples:
        >>> def net(seen):
        ...     return np.zeros(len(seen)), np.zeros((len(seen), 9))
        >>> batch = Batch(TicTacToe(), 64)
        >>> found = BatchSearch(batch, net, simulations=32, observation="flat").run()
        >>> found.policies.shape, batch.step(found.actions).shape
        ((64, 9), (64,))
    """

    def __init__(
        self,
        batch: Batch | GameArrays,
        net: Any,
        simulations: int = 32,
        method: str = "gumbel",
        noise: bool = True,
        observation: str | None = None,
        seed: Any = 0,
        *,
        temperature: float | None = None,
        threads: int | None = None,
        heuristics: bool = False,
        cache: int = 0,
        considered: int = 16,
        value_scale: float = 0.1,
        rescale: bool = True,
        c: float = 1.25,
        dirichlet_alpha: float = 0.3,
        noise_share: float = 0.25,
        reuse: bool = True,
    ) -> None:
        if not isinstance(batch, Batch | GameArrays):
            raise ValueError(f"BatchSearch takes a Batch, such as Batch(game, 256), not {batch!r}")
        one_of("method", method, METHODS)
        if finite_number("noise_share", noise_share, low=0) > 1:
            raise ValueError(f"noise_share must be from 0 to 1, not {noise_share!r}")
        self._games = batch._games if isinstance(batch, Batch) else batch
        self._settings = SearchSettings(
            method == "gumbel",
            true_or_false("noise", noise),
            true_or_false("heuristics", heuristics),
            LEAD_WEIGHT * heuristics,
            margin_scale_of(self._games.example) if heuristics else math.inf,
            whole_number("considered", considered, 1, 2**31),
            finite_number("value_scale", value_scale, low=0),
            true_or_false("rescale", rescale),
            finite_number("c", c, low=0),
            finite_number("dirichlet_alpha", dirichlet_alpha, low=0.001),
            float(noise_share),
        )
        self._lock = batch._lock if isinstance(batch, Batch) else threading.RLock()
        self._simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        temperature = float(noise) if temperature is None else temperature
        self._temperature = finite_number("temperature", temperature, low=0)
        self._kept_nodes = self._simulations * (true_or_false("reuse", reuse) and method == "puct")
        self._clock = 0  # the batch's, at the last search
        self._net = load_net(net, observation=observation)
        for start in self._games._starts:
            self._net.check_plays(start, self._games.game)
        self._view = self._net.view_of(self._games.example)
        if threads is None:  # while one thread waits for a GPU, the other works on its trees
            threads = max(len(self._games.parts), 1 + self._net.is_on_an_accelerator)
        self._at_once = 1  # of one game's leaves
        if method == "gumbel" and not rescale and self._net.is_on_an_accelerator:
            self._at_once = min(considered, -(-_FULL_BATCH_ON_A_GPU // self._games.count))
        self._trees = self._new_trees(seed, whole_number("cache", cache, 0, MAX_SIMULATIONS))
        self._parts = [
            (
                self._view.new_inputs((stop - first) * self._at_once, self._games.example),
                first,
                stop,
            )
            for first, stop in split(self._games.count, threads)
        ]

    def run(self, simulations: Any = None, temperature: Any = None) -> Found:
        """Search, and leave the batch as it was. The arrays that it returns are new.

        `simulations` and `temperature` are each one number or one for each game, in place of the
        search's own. There can be fewer simulations, and not more. A game with none gets its first
        legal action.

        Raises:
            ValueError: If the net raises, or gives a wrong shape, NaN or a value outside [-1, 1].
        """
        count, actions = self._games.count, self._view.actions
        budgets = self._by_game("simulations", simulations, self._simulations, "iu")
        temperatures = self._by_game("temperature", temperature, self._temperature, "iuf")
        if budgets.max() > self._simulations:
            raise ValueError(f"this search has room for {self._simulations} simulations at most")
        with self._lock:
            self._net.view_of(self._games.example)  # by now a net may have learned to need a layout
            found = Found(
                self._games.rows.masks.argmax(1),
                np.zeros((count, actions), np.float32),
                np.zeros((count, actions), np.int32),
                np.zeros(count, np.float32),
                np.zeros((count, actions), np.float32),
                np.full((count, actions), np.nan, np.float32),
            )
            self._trees.progress["simulations"] = budgets
            try:
                share_out(self._search, self._parts, temperatures, found, threading.Event())
            except BaseException:
                self._trees.progress["used"] = 0  # half-grown trees are not to be reused
                raise
            self._clock = self._games.log.clock
        return found

    def _draw_seeds_from(self, rng: Array) -> None:
        """For an agent, whose owner decides when its generator starts again."""
        self._trees.rngs[:, 0] = np.random.default_rng(next_seed(rng)).bit_generator.random_raw(
            self._games.count
        )

    def _search(
        self,
        temperatures: Array,
        found: Found,
        failed: threading.Event,
        inputs: Inputs,
        first: int,
        stop: int,
    ) -> None:
        games, trees, settings = self._games, self._trees, self._settings
        rules, rows, space = games.rules, games.rows, self._new_workspace(stop - first)
        played = rows.began, games.log.since(self._clock)
        count = kernels.plant(trees, space, settings, *played, self._kept_nodes, first, stop)
        answers: Any = np.zeros(0, "f"), np.zeros(0, "f"), np.zeros((0, 0), "f")
        positions = cells([None] * 2) if games.is_plain else np.zeros(2, rows.positions.dtype)
        given = rules, rows, trees, space, positions, inputs, settings
        try:
            while not failed.is_set():
                count, leaves = kernels.advance(*given, answers, count)
                if not count:
                    return kernels.conclude(trees, settings, temperatures, found, first, stop)
                size = self._net.padded_size(leaves, (stop - first) * self._at_once)
                answers = tuple(self._net.judge(self._view, self._view.batch(inputs, size)))
        except BaseException:
            failed.set()
            raise

    def _new_trees(self, seed: Any, slots: int) -> Trees:
        games, actions = self._games.count, self._view.actions
        nodes, slots = (
            1 + self._simulations + self._kept_nodes,
            slots * self._net.may_cache(self._view),
        )
        size = games * (nodes * (Node.dtype.itemsize + 4 * actions) + slots * 4 * (actions + 4))
        if size > psutil.virtual_memory().total:
            advice = "take fewer games or fewer simulations"
            raise ValueError(
                f"the trees would need {size / 1e9:,.0f} GB, which is too much: {advice}"
            )
        if np.ndim(seed) == 0:
            seeds = np.random.SeedSequence(None if seed is None else whole_number("seed", seed, 0))
            rngs = seeds.generate_state(games, np.uint64)[:, None].copy()
        else:
            rngs = np.stack([new_rng(one) for one in self._by_game("seed", seed, 0, "iu").tolist()])
        return Trees(
            Progress.zeros(games),
            np.empty((games, self._at_once), Leaf.dtype),
            np.empty((games, nodes), Node.dtype),
            np.empty((games, nodes, actions), np.float32),
            np.empty((games, 2, actions)),
            rngs,
            np.zeros((games, slots), np.int64),
            np.empty((games, slots, LOGITS + actions), np.float32),
        )

    def _new_workspace(self, count: int) -> Workspace:
        rows, (_, nodes, actions) = self._games.rows, self._trees.priors.shape
        room = rows.histories.shape[1]
        return Workspace(
            np.zeros(room and room + nodes, np.int64),
            np.zeros(actions, np.bool_),
            np.zeros(nodes, np.int64),
            np.zeros(actions, np.float32),
            self._view.symmetries,
            np.zeros(count, np.int64),
        )

    def _by_game(self, name: str, given: Any, usual: float, kinds: str) -> Array:
        numbers, count = np.asarray(usual if given is None else given), self._games.count
        is_sound = numbers.shape in ((), (count,)) and numbers.dtype.kind in kinds
        if not (is_sound and ((numbers >= 0) & (numbers < np.inf)).all()):
            raise ValueError(
                f"{name} must be one number of 0 or more, or {count}: one for each game"
            )
        return np.broadcast_to(numbers, count).astype(float if "f" in kinds else numbers.dtype)
