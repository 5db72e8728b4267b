"""Trained policies as agents, and the `onnx` agent."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...envs import Game, State
from ...envs.compiling.structs import Array
from ...envs.layouts import LAYOUTS
from ...envs.support.checks import one_of, true_or_false
from ..agent import check_not_over
from ..nets.layout import fitting_layouts, only_layout
from ..nets.loading import open_net
from ..nets.net import OBSERVING
from ..nets.onnx_file import OnnxFile
from ..nets.onnx_net import OnnxModel
from ..nets.probing import are_probabilities, sample_positions, softmax_refusal
from ..nets.views import observation_view
from ..nets.weight_files import LABEL_KEY
from ..search.analysis import Analysis, TopMove

_NAME = "the model"


class PolicyAgent(ABC):
    """Plays the legal move with the highest output, or draws one from their softmax."""

    def __init__(self, deterministic: bool, observation: str | None) -> None:
        one_of("observation", observation, (*LAYOUTS, None))
        self._layout = observation
        self._deterministic = true_or_false("deterministic", deterministic)
        self._rng = np.random.default_rng(0)
        self._layouts: dict[tuple[int, ...], str] = {}  # by the observation's shape

    @abstractmethod
    def _outputs(self, state: State, layout: str) -> list[Array]:
        """The model's outputs for a batch of this one position."""

    def reset(self, game: Game, seed: int = 0) -> None:
        self.act(game.new_state())
        self._rng = np.random.default_rng(seed)

    def act(self, state: State) -> int:
        check_not_over(state)
        if (shape := np.shape(state.observe(0))) not in self._layouts:
            self._layouts[shape] = self._checked_layout(state)
        legal = np.flatnonzero(state.legal_mask())
        scores = self._scores(state, self._layouts[shape])[legal]
        if np.isnan(scores).any():
            raise ValueError("it gives NaN")
        if not self._deterministic:
            scores = (0 if scores.max() == -np.inf else scores) + self._rng.gumbel(size=len(legal))
        return int(legal[scores.argmax()])

    def explain(self, state: State, top: int) -> Analysis:
        """Its move, and the `top` by the softmax of its outputs. It has no value to give."""
        from scipy.special import softmax

        action, legal = self.act(state), np.flatnonzero(state.legal_mask())
        scores = self._scores(state, self._layouts[np.shape(state.observe(0))])
        shares = scores[legal] if are_probabilities(scores[None]) else softmax(scores[legal])
        ranked = sorted(
            zip(np.nan_to_num(shares).tolist(), legal.tolist(), strict=True), reverse=True
        )
        moves = (TopMove(at, 0, 0.5, (at,), prior=share) for share, at in ranked[:top])
        return Analysis(action, 0.0, 0, tuple(moves))

    def _checked_layout(self, state: State) -> str:
        ask = self._ask
        layout = self._layout or only_layout(_NAME, state, ask, fitting_layouts(_NAME, state, ask))
        if not self._deterministic:  # the highest output is the same with or without a softmax
            scores = [self._scores(one, layout) for one in sample_positions(state)]
            if are_probabilities(np.stack(scores)):
                raise softmax_refusal(_NAME)
        return layout

    def _ask(self, layout: str, states: Sequence[State]) -> list[Array]:
        return [output for state in states for output in self._outputs(state, layout)]

    def _scores(self, state: State, layout: str) -> Array:
        outputs, actions = self._outputs(state, layout), len(state.legal_mask())
        for output in outputs:
            if output.size == actions:
                return output.ravel()
        shapes = ", ".join(str(output.shape) for output in outputs)
        raise ValueError(f"it gives {shapes}, and not a score for each of {actions} actions")

    def _laid_out(self, state: State, shape: tuple[Any, ...], layout: str) -> Array:
        """The observation as an input of `shape`, whose sides may be names."""
        seen = observation_view(state, layout).planes(state)
        if self._layout and len(shape) == 1:  # its user may have flattened either order
            seen = seen.ravel()
        if len(shape) != seen.ndim or any(
            type(side) is int and side != given
            for side, given in zip(shape, seen.shape, strict=True)
        ):
            raise ValueError(f"it takes observations of shape {shape}, and not {seen.shape}")
        return seen


class OnnxAgent(PolicyAgent):
    """The model takes a batch of observations, and may take their masks as a second input."""

    def __init__(
        self,
        path: str,
        deterministic: bool = True,
        observation: str | None = None,
        any_game: bool = False,
    ) -> None:
        file = OnnxFile(Path(path).expanduser())
        self._game: Game | None = None
        self._net = None  # if Jigo wrote the file, which then says what it is for
        if LABEL_KEY in file.metadata:
            net = open_net(file.whole(), path, "float32")
            if not (net.has_policy or net.origin["net"] == OBSERVING):
                raise ValueError(f"it has no policy: enter it as gumbel:net={path}")
            net = net.with_layout(observation) if observation else net
            self._net = net.for_any_game() if true_or_false("any_game", any_game) else net
        else:
            self._model = OnnxModel(file, most_inputs=2)
        super().__init__(deterministic, None if self._net else observation)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_game": None}

    def reset(self, game: Game, seed: int = 0) -> None:
        self._game = game
        super().reset(game, seed)

    def act(self, state: State) -> int:
        if self._net is not None:
            self._net.check_plays(state, self._game)
        return super().act(state)

    def _checked_layout(self, state: State) -> str:
        return "" if self._net else super()._checked_layout(state)  # the net knows its own

    def _outputs(self, state: State, layout: str) -> list[Array]:
        if self._net is not None:
            view = self._net.view_of(state)
            return [self._net.judge(view, view.planes(state)[None]).logits]
        shapes = [tuple(one.shape[1:]) for one in self._model.inputs]
        mask = np.asarray(state.legal_mask())
        batches = [
            mask
            if len(shapes) == 2 and shape == mask.shape
            else self._laid_out(state, shape, layout)
            for shape in shapes
        ]
        return self._model(*(batch[None] for batch in batches))
