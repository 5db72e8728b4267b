"""Trained policies as agents, and the `onnx` agent."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.checks import one_of, true_or_false
from ...envs.compiling.structs import Array
from ...envs.layouts import LAYOUTS
from ..agent import check_not_over
from ..nets.onnx_net import OnnxModel
from ..nets.views import observation_view, observation_views, warn_if_ambiguous


class PolicyAgent(ABC):
    """Plays the legal move with the highest output, or draws one from their softmax."""

    def __init__(self, deterministic: bool, observation: str | None) -> None:
        one_of("observation", observation, (*LAYOUTS, None))
        self._layout = observation
        self._deterministic = true_or_false("deterministic", deterministic)
        self._rng = np.random.default_rng(0)

    @abstractmethod
    def _scores(self, state: State) -> list[Array]:
        """The model's outputs for a batch of this one position."""

    def reset(self, game: Game, seed: int = 0) -> None:
        self.act(game.new_state())
        self._rng = np.random.default_rng(seed)

    def act(self, state: State) -> int:
        check_not_over(state)
        mask, outputs = np.asarray(state.legal_mask(), np.bool_), self._scores(state)
        scores = next((output.ravel() for output in outputs if output.size == len(mask)), None)
        if scores is None:
            shapes = ", ".join(str(output.shape) for output in outputs)
            raise ValueError(f"it gives {shapes}, and not a score for each of {len(mask)} actions")
        if np.isnan(scores[mask]).any():
            raise ValueError("it gives NaN")
        legal = np.flatnonzero(mask)
        noise = 0 if self._deterministic else self._rng.gumbel(size=len(legal))
        return int(legal[(scores[legal] + noise).argmax()])


class OnnxAgent(PolicyAgent):
    """The model takes a batch of observations, and may take their masks as a second input."""

    def __init__(
        self, path: str, deterministic: bool = True, observation: str | None = None
    ) -> None:
        super().__init__(deterministic, observation)
        self._model = OnnxModel(Path(path).expanduser(), most_inputs=2)

    def _scores(self, state: State) -> list[Array]:
        shapes = [tuple(one.shape[1:]) for one in self._model.inputs]
        mask = np.asarray(state.legal_mask())
        batches = [
            mask
            if len(shapes) == 2 and shape == mask.shape
            else laid_out(state, shape, self._layout)
            for shape in shapes
        ]
        return self._model(*(batch[None] for batch in batches))


def laid_out(state: State, shape: tuple[Any, ...], layout: str | None) -> Array:
    """The observation in that layout, or else in whichever has `shape`."""
    views = {layout: observation_view(state, layout)} if layout else observation_views(state)
    if layout and len(shape) == 1:  # a model that flattens may have been given either order
        views = {layout: replace(views[layout], shape=(math.prod(views[layout].shape),))}
    fitting = [
        name
        for name, view in views.items()
        if len(shape) == len(view.shape)
        and all(a == b or type(a) is not int for a, b in zip(shape, view.shape, strict=True))
    ]
    if not fitting:
        offered = " or ".join(str(view.shape) for view in views.values())
        raise ValueError(f"it takes observations of shape {shape}, and this game's are {offered}")
    warn_if_ambiguous("the model", fitting)
    return views[fitting[0]].planes(state).reshape(views[fitting[0]].shape)
