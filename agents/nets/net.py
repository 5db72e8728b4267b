"""A net, whatever runs it."""

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...envs import Game, State
from ...envs.binding import symmetries_of
from ...envs.compiling.structs import Array
from ...envs.declared import find_hook, layout_of
from ...envs.game import reward
from ...envs.layouts import LAYOUTS
from ..users.loading import locate
from .exploration import Exploration
from .function_net import FunctionModel
from .layout import fitting_layouts, only_layout, several_layouts
from .probing import are_probabilities, softmax_refusal
from .trained_game import TrainedGame
from .views import PLANES, Reading, View, net_kind, observation_view, resnet_view

Forward = Callable[[Array], Sequence[Array]]

LOWEST_LOGIT = -1e38  # a net may give minus infinity to every legal move
# The kinds of net that Jigo writes. A residual net on a shipped game's planes has that game's name.
OBSERVING, RESNET, TINY5 = "observing", "resnet", "tiny5"
_SIZE_BITS = 3  # a GPU's batch is rounded up to so many leading bits


class Judgement(NamedTuple):
    """For the side to move in each of n positions."""

    values: Array  # (n,)
    leads: Array  # (n,)
    logits: Array  # (n, actions)


class Net:
    """What `load_net` gives. Its methods take a `state`, and raise `ValueError` for another game.

    Attributes:
        origin: The command, seed, games and CPU hours that made it. Empty for a user's net.
        precision: "int8" or "float32", or "float16" for Jigo's residual net on a GPU.

    Examples:
        >>> net, state = load_net("go-1"), Go(9).new_state()
        >>> -1 < net.value(state) < 1, net.policy(state).shape, net.ownership(state).shape
        (True, (82,), (9, 9))
    """

    def __init__(
        self,
        name: str,
        forward: Forward,
        origin: dict[str, Any],
        precision: str = "float32",
        layout: str | None = None,
    ) -> None:
        self.origin, self.precision = origin, precision
        self.exploration = Exploration().changed(origin, f"{name}'s ")
        self._name, self.forward = name, forward
        self._kind: str | None = None if origin.get("net") == OBSERVING else origin.get("net")
        self._layout: str | None = layout or origin.get("observation")
        self.has_policy = self._kind not in (None, TINY5)  # for a user's net, found by trial
        self._layouts: dict[tuple[int, ...], list[str]] = {}  # that fit, by the observation's shape
        self._trained_game = TrainedGame(f"the net {name}", origin)
        self._gives_logits = bool(origin)  # for a user's net, found at its first answer

    @property
    def is_on_an_accelerator(self) -> bool:
        example = getattr(self.forward, "example", None)
        return example is not None and example.device.type != "cpu"

    def padded_size(self, count: int, most: int) -> int:
        """JAX compiles, and a GPU's libraries tune themselves, for each size that they meet."""
        if isinstance(self.forward, FunctionModel):
            return most
        step = 1 << max(count.bit_length() - _SIZE_BITS, 0) * self.is_on_an_accelerator
        return min(-(-count // step) * step, most)

    @property
    def source(self) -> Any:
        """The module, the function or the bytes that it runs."""
        return getattr(self.forward, "source", self.forward)

    def may_cache(self, view: View) -> bool:
        """A user's module or function may go on learning while a search holds its answers."""
        is_live = isinstance(self.forward, FunctionModel) or hasattr(self.forward, "example")
        return view.is_keyed and (self._kind is not None or not is_live)

    def with_layout(self, layout: str) -> "Net":
        if self._kind is not None:
            raise ValueError(f"{self!r} has input planes of its own: leave observation out")
        if self.origin.get("observation", layout) != layout:
            raise ValueError(f"{self!r} takes observation={self._layout}: leave observation out")
        twin = copy.copy(self)
        twin._layout = layout
        return twin

    def for_any_game(self) -> "Net":
        twin = copy.copy(self)
        twin._trained_game = TrainedGame(self._name, {})
        return twin

    def check_plays(self, state: State, game: Game | None = None) -> None:
        """Refuse a game that it was not trained for. `game` is for a state that names none."""
        shape = self.origin.get("observation_shape")
        if shape and shape != (found := list(np.shape(state.observe(0)))):
            trained = f"{self.origin.get('game')}, with observations of shape {shape}"
            raise ValueError(f"the net {self._name} was trained for {trained}, not {found}")
        self._trained_game.check(state, game)

    def value(self, state: State) -> float:
        """In [-1, 1], for the side to move. A finished game has its exact result."""
        self.check_plays(state)
        view = self.view_of(state)
        if state.outcome is not None:
            return reward(state.outcome, state.to_play)
        return float(self.judge(view, view.planes(state)[None], False).values[0])

    def policy(self, state: State) -> Array:
        """A probability for each action, 0 for illegal ones. Uniform if the net has no policy."""
        self.check_plays(state)
        view, mask = self.view_of(state), np.asarray(state.legal_mask(), np.bool_)
        policy = np.zeros(len(mask), np.float32)
        if mask.any():
            logits = self.judge(view, view.planes(state)[None]).logits[0, mask]
            logits = np.maximum(logits, LOWEST_LOGIT)
            policy[mask] = np.exp(logits - logits.max())
            policy /= policy.sum()
        return policy

    def ownership(self, state: State) -> Array:
        """Shape (rows, columns), in [-1, 1]: 1 where a cell will end up with the side to move."""
        self.check_plays(state)
        view = self.view_of(state)
        has_learned = self._kind and self.origin.get("owners", find_hook(state, "owners"))
        outputs = self.forward(view.planes(state)[None]) if has_learned else ()
        if len(outputs) <= len(Judgement._fields):
            raise ValueError(f"the net {self._name} predicts no ownership in {self.precision}")
        return outputs[len(Judgement._fields)].reshape(view.shape[1:])

    def view_of(self, state: State, learned_game: Game | None = None) -> View:
        """To learn a game, a user's net too is shown it in its symmetries."""
        if self._kind is None:
            return observation_view(state, self.layout_for(state), symmetries_of(learned_game))
        if self._kind == TINY5 and net_kind(state) == "go" and len(state.observe(0)) == 5:
            return observation_view(state, "channels_last")
        if self._kind not in (RESNET, net_kind(state)):
            game = getattr(state, "game", "this game")
            own = "5x5 Go" if self._kind == TINY5 else f"the game {self._kind!r}"
            raise ValueError(f"the net {self._name} is for {own}, not for {game}")
        return resnet_view(state, reading_in(self.origin), learned_game)

    def judge(self, view: View, planes: Array, uses_policy: bool = True) -> Judgement:
        """Everything is checked, because kernels read the answer."""
        count = len(planes)
        try:
            outputs = self.forward(planes)
        except Exception as error:
            raise ValueError(f"the net {self._name} raised {locate(error)}") from error
        if self.precision == "int8":  # our own runtime's answers need no checks
            found = Judgement(*outputs[: len(Judgement._fields)])
            if found.logits.shape[1] != view.actions:
                raise ValueError(f"the net {self._name} is not for {view.actions} actions")
            return found if uses_policy else found._replace(logits=np.zeros_like(found.logits))
        outputs = outputs[: len(Judgement._fields)] if self._kind else outputs
        scalars = [one.reshape(count) for one in outputs if one.shape in ((count,), (count, 1))]
        tables = [one for one in outputs if one.shape == (count, view.actions)]
        if not scalars or (not tables and len(scalars) != len(outputs)):
            shapes = ", ".join(str(one.shape) for one in outputs)
            wanted = f"values of shape ({count},), and may add logits ({count}, {view.actions})"
            raise ValueError(f"the net {self._name} must give {wanted}, but gave {shapes}")
        self.has_policy = bool(tables)
        values = _as_floats(scalars[0])
        leads = _as_floats(scalars[1]) if self._kind and scalars[1:] else np.zeros_like(values)
        logits = _as_floats(tables[0] if tables else np.zeros((count, view.actions)))
        # NaN fails each of these comparisons. A logit of minus infinity is a common mask.
        if not (abs(values).max() <= 1.001 and abs(leads).max() <= 1.001 and logits.max() < np.inf):
            raise ValueError(f"the net {self._name} gave NaN, or a value outside [-1, 1]")
        if not uses_policy:
            return Judgement(values, leads, np.zeros_like(logits))
        if not self._gives_logits:
            self._check_are_logits(planes, logits)
        return Judgement(values, leads, logits)

    def layout_for(self, state: State, will_learn: bool = False) -> str:
        """That in which a user's net gets the observations of this game.

        A net that answers alike in several may yet learn to tell them apart, so it is asked anew.
        """
        if self._layout:
            return self._layout
        name, shape = f"the net {self._name}", np.shape(state.observe(0))
        if len(shape) == 3 and getattr(self.forward, "is_lazy", False):
            raise several_layouts(name, LAYOUTS)  # it would shape itself to the first
        if shape not in self._layouts:
            self._layouts[shape] = fitting_layouts(name, state, self._ask)
        planes = shape[0 if layout_of(state) == "channels_first" else -1]
        if will_learn and len(self._layouts[shape]) > 1 and planes > 1:
            raise several_layouts(name, self._layouts[shape])
        return only_layout(name, state, self._ask, self._layouts[shape])

    def _ask(self, layout: str, states: Sequence[State]) -> Sequence[Array]:
        view = observation_view(states[0], layout)
        return self.forward(np.stack([view.planes(state) for state in states]))

    def _check_are_logits(self, planes: Array, logits: Array) -> None:
        if are_probabilities(logits):
            others = [logits]
            with contextlib.suppress(Exception):  # a net need not take what is no position
                noise = np.random.default_rng(0).random(planes.shape, np.float32)
                others = [one for one in self.forward(noise) if one.shape == logits.shape]
            if any(map(are_probabilities, others)):
                raise softmax_refusal(f"the net {self._name}")
        self._gives_logits = True

    def __repr__(self) -> str:
        return f"<net {self._name}>"


def reading_in(origin: dict[str, Any]) -> Reading:
    layout, is_symmetric = origin.get("observation", PLANES), origin.get("augment", True)
    return Reading(layout, bool(origin.get("sees_moves")), bool(is_symmetric))


def _as_floats(array: Array) -> Array:
    return np.require(array, np.float32, ["C", "W"])
