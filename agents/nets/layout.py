"""Which layout a user's net or policy takes: the right one or a refusal, and never a guess."""

from collections.abc import Callable, Sequence

import numpy as np

from ...envs import State
from ...envs.compiling.structs import Array
from ...envs.declared import layout_of
from ...envs.layouts import LAYOUTS, reordering
from ..users.loading import locate
from .probing import sample_positions
from .views import observation_view

Ask = Callable[[str, Sequence[State]], Sequence[Array]]  # a model's outputs, given that layout


def fitting_layouts(name: str, state: State, ask: Ask) -> list[str]:
    """Those that the model accepts and that order the cells differently. There is at least one."""
    axes = np.ndim(state.observe(0))
    layouts = LAYOUTS if axes == 3 else LAYOUTS[::2] if axes > 1 else LAYOUTS[:1]
    failures: dict[str, Exception] = {}
    for layout in layouts:
        try:
            ask(layout, [state] * 2)
        except Exception as error:
            failures[layout] = error
    if fitting := [layout for layout in layouts if layout not in failures]:
        return fitting if reordering(layout_of(state)) in fitting else fitting[:1]
    # Libraries refuse a shape with one of these. Anything else is more likely the real fault.
    for failure in failures.values():
        if not isinstance(failure, RuntimeError | ValueError):
            raise ValueError(f"{name} raised {locate(failure)}") from failure
    causes = "; ".join(
        f"{(2, *observation_view(state, one).shape)}: {locate(failures[one])}" for one in layouts
    )
    message = f"{name} fails on a batch of every shape. {causes}"
    raise ValueError(message) from ExceptionGroup("its errors", list(failures.values()))


def only_layout(name: str, state: State, ask: Ask, fitting: list[str]) -> str:
    """Of several that fit, any will do only if the model answers the same in each."""
    if len(fitting) > 1:
        positions = sample_positions(state)
        first, *others = (ask(layout, positions) for layout in fitting)
        for other in others:
            if not all(np.array_equal(*pair, True) for pair in zip(first, other, strict=True)):
                raise several_layouts(name, fitting)
    return fitting[0]


def several_layouts(name: str, fitting: Sequence[str]) -> ValueError:
    advice = f"say which it is for, with observation={' or observation='.join(fitting)}"
    return ValueError(f"{name} takes several layouts, and a wrong one would play badly: {advice}")
