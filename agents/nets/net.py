"""A net, whatever runs it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.game import reward
from ..user_code import locate
from .function_net import FunctionModel
from .views import (
    INPUT_PLANES,
    View,
    built_in_view,
    observation_view,
    observation_views,
    warn_if_ambiguous,
)

Forward = Callable[[Array], Sequence[Array]]

_GAMES = {"go": "Go", "tictactoe": "tic-tac-toe", "tiny5": "5x5 Go"}


class Judgement(NamedTuple):
    """For the side to move in each of n positions."""

    values: Array  # (n,)
    leads: Array  # (n,)
    logits: Array  # (n, actions)


class Net:
    """What `load_net` gives. Its methods take a `state`, and raise `ValueError` for another game.

    Attributes:
        origin: The command, seed, games and CPU hours that made it. Empty for a user's net.
        precision: "int8" or "float32".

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
        self._name, self._forward = name, forward
        self._kind: str | None = origin.get("net") if origin.get("net") in INPUT_PLANES else None
        self._layout: str | None = layout or origin.get("observation")
        self.is_for_first_player = self._kind == "tiny5"  # its raw value is Black's
        self.has_policy = self._kind in ("go", "tictactoe")  # for a user's net, found by trial
        self._layouts: dict[tuple[int, ...], str] = {}  # by the observation's shape

    @property
    def is_on_an_accelerator(self) -> bool:
        example = getattr(self._forward, "example", None)
        return example is not None and example.device.type != "cpu"

    @property
    def wants_one_batch_size(self) -> bool:
        """JAX compiles, and a GPU's libraries tune themselves, for each size that they meet."""
        return isinstance(self._forward, FunctionModel) or self.is_on_an_accelerator

    @property
    def source(self) -> Any:
        """The module, the function or the bytes that it runs."""
        return getattr(self._forward, "source", self._forward)

    def with_layout(self, layout: str) -> "Net":
        if self._kind is not None:
            raise ValueError(f"{self!r} has input planes of its own: leave observation out")
        if self.origin.get("observation", layout) != layout:
            raise ValueError(f"{self!r} was trained with observation={self._layout}, not {layout}")
        return Net(self._name, self._forward, self.origin, self.precision, layout)

    def value(self, state: State) -> float:
        """In [-1, 1], for the side to move. A finished game has its exact result."""
        view = self.view_of(state)
        if state.outcome is not None:
            return reward(state.outcome, state.to_play)
        value = float(self.judge(view, view.planes(state)[None]).values[0])
        return -value if self.is_for_first_player and state.to_play else value

    def policy(self, state: State) -> Array:
        """A probability for each action, 0 for illegal ones. Uniform if the net has no policy."""
        view, mask = self.view_of(state), np.asarray(state.legal_mask(), np.bool_)
        policy = np.zeros(len(mask), np.float32)
        if mask.any():
            logits = self.judge(view, view.planes(state)[None]).logits[0, mask]
            policy[mask] = np.exp(logits - logits.max())
            policy /= policy.sum()
        return policy

    def ownership(self, state: State) -> Array:
        """Shape (size, size), in [-1, 1]: 1 where a point will end up with the side to move."""
        view = self.view_of(state)
        outputs = self._forward(view.planes(state)[None]) if self._kind == "go" else ()
        if len(outputs) <= len(Judgement._fields):
            raise ValueError(f"the net {self._name} predicts no ownership in {self.precision}")
        return outputs[len(Judgement._fields)].reshape(view.shape[1:])

    def view_of(self, state: State) -> View:
        if self._kind is None:
            return observation_view(state, self.layout_for(state))
        view = built_in_view(self._kind, state)
        if view is None:
            game = getattr(state, "game", "this game")
            raise ValueError(f"the net {self._name} is for {_GAMES[self._kind]}, not for {game}")
        return view

    def judge(self, view: View, planes: Array) -> Judgement:
        """Everything is checked, because kernels read the answer."""
        count = len(planes)
        try:
            outputs = self._forward(planes)
        except Exception as error:
            raise ValueError(f"the net {self._name} raised {locate(error)}") from error
        if self.precision == "int8":  # our own kernel's answers need no checks
            return Judgement(*outputs[: len(Judgement._fields)])
        outputs = outputs[: len(Judgement._fields)] if self._kind else outputs
        scalars = [one.reshape(count) for one in outputs if one.shape in ((count,), (count, 1))]
        tables = [one for one in outputs if one.shape == (count, view.actions)]
        if not scalars or len(scalars) + len(tables) != len(outputs):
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
        return Judgement(values, leads, logits)

    def layout_for(self, state: State) -> str:
        """That in which a user's net gets the observations of this game."""
        key = np.shape(state.observe(0))
        if key not in self._layouts:
            if (shape := self.origin.get("observation_shape", list(key))) != list(key):
                trained = f"{self.origin.get('game')}, with observations of shape {shape}"
                raise ValueError(f"the net {self._name} was trained for {trained}, not {list(key)}")
            self._layouts[key] = self._layout or self._layout_by_trial(state)
        return self._layouts[key]

    def _layout_by_trial(self, state: State) -> str:
        failures: dict[str, Exception] = {}
        for layout, view in (views := observation_views(state)).items():
            try:
                self._forward(np.stack([view.planes(state)] * 2))
            except Exception as error:
                failures[layout] = error
        if fitting := [layout for layout in views if layout not in failures]:
            warn_if_ambiguous(f"the net {self._name}", fitting)
            return fitting[0]
        # Libraries refuse a shape with one of these. Anything else is more likely the real fault.
        for failure in failures.values():
            if not isinstance(failure, RuntimeError | ValueError):
                raise ValueError(f"the net {self._name} raised {locate(failure)}") from failure
        causes = "; ".join(f"{(2, *views[one].shape)}: {locate(failures[one])}" for one in views)
        message = f"the net {self._name} fails on a batch of every shape. {causes}"
        raise ValueError(message) from ExceptionGroup("its errors", list(failures.values()))

    def __repr__(self) -> str:
        return f"<net {self._name}>"


def _as_floats(array: Array) -> Array:
    return np.require(array, np.float32, ["C", "W"])
