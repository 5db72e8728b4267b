"""How widely `mcts-value` searches, which a net's file may suggest."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from ...envs.support.checks import finite_number

_RANGES = {"c": (0, math.inf), "c_growth": (0, math.inf), "policy_temperature": (1, 100)}


class Exploration(NamedTuple):
    """The defaults are those of every net whose file has none, so stored runs depend on them."""

    c: float = 1.5
    c_growth: float = 0.0
    policy_temperature: float = 1.0

    def changed(self, given: Mapping[str, Any], whose: str = "") -> Self:
        """With any of its fields that `given` has. `whose` begins the name of a wrong one."""
        names = [name for name in self._fields if given.get(name) is not None]
        return self._replace(
            **{name: finite_number(whose + name, given[name], *_RANGES[name]) for name in names}
        )
