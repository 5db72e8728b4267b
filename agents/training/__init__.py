"""Training nets. It needs the `train` extra, though importing this package does not."""

import importlib
from typing import TYPE_CHECKING, Any

from .buffer import ReplayBuffer
from .libraries import check_libraries
from .loop import train
from .playing import PlayedGame, self_play
from .recipe import Recipe
from .samples import Minibatch

if TYPE_CHECKING:
    from .learner import Learner
    from .losses import default_loss
    from .reporting import Report
    from .resnet import Prediction
    from .run import Round, TrainingRun

__all__ = [
    "Learner",
    "Minibatch",
    "PlayedGame",
    "Prediction",
    "Recipe",
    "ReplayBuffer",
    "Report",
    "Round",
    "TrainingRun",
    "default_loss",
    "self_play",
    "train",
]

_NEEDING_TORCH = {
    "Learner": ".learner",
    "Prediction": ".resnet",
    "Report": ".reporting",
    "Round": ".run",
    "TrainingRun": ".run",
    "default_loss": ".losses",
}


def __getattr__(name: str) -> Any:
    if name not in _NEEDING_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    check_libraries()
    return getattr(importlib.import_module(_NEEDING_TORCH[name], __name__), name)
