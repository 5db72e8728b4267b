"""The two agents that search with playouts: `mcts` and `rave`."""

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.declared import find_hook
from ...envs.plain_game import search_rules
from ...envs.support.checks import finite_number
from . import rave, uct
from .budget import Advance
from .searcher import DEFAULT_MEMORY, Searcher, own_budget
from .simulator import new_simulator
from .tree import Tree


class MctsAgent(Searcher):
    """Textbook UCT. Stops at `sims` or `seconds`, whichever is first. `c` weighs exploration."""

    def __init__(
        self,
        sims: int | None = None,
        seconds: float | None = None,
        c: float = 1.4,
        reuse: bool = False,
        solve: bool = False,
        threads: int = 1,
        memory: int = DEFAULT_MEMORY,
    ) -> None:
        super().__init__(own_budget(sims, seconds, 1000), reuse, solve, threads, memory)
        self._exploration = finite_number("c", c, low=0)

    def _start(self, tree: Tree, state: State, rng: Array) -> Advance:
        given = search_rules(state, rng), new_simulator(state, rng), tree
        return lambda count, _: uct.simulate(*given, self._exploration, self._solve, count)


class RaveAgent(Searcher):
    """RAVE, with the game's priors and informed playouts if it has them."""

    def __init__(
        self,
        sims: int | None = None,
        seconds: float | None = None,
        c: float | None = None,
        reuse: bool = True,
        solve: bool = True,
        threads: int = 1,
        memory: int = DEFAULT_MEMORY,
    ) -> None:
        super().__init__(own_budget(sims, seconds, 10_000), reuse, solve, threads, memory)
        self._exploration = None if c is None else finite_number("c", c, low=0)

    def _start(self, tree: Tree, state: State, rng: Array) -> Advance:
        default = 0.0 if find_hook(state, "prior") else 1.0  # priors make up for exploring
        settings = rave.RaveSettings(default if self._exploration is None else self._exploration)
        given = search_rules(state, rng), new_simulator(state, rng), tree
        return lambda count, _: rave.simulate(*given, settings, self._solve, count)
