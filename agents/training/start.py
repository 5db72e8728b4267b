"""A trained net that a new run begins from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..nets.loading import NET_FILE, net_file, open_net
from ..nets.onnx_file import OnnxFile
from .resnet import ResNet
from .run_folder import CHECKPOINT_FILE, load_checkpoint

_COUNTS = ("rounds", "steps", "games")


@dataclass(frozen=True)
class Start:
    exported: bytes
    origin: dict[str, Any]
    weights: dict[str, Tensor]

    @property
    def net_fields(self) -> dict[str, Any]:
        """Those of a recipe that makes such a net."""
        shape = {name: self.origin[name] for name in ("blocks", "channels") if name in self.origin}
        return shape | {"embedding": "embedding" in self.weights} if shape else {}


def read_start(source: str | Path) -> Start:
    path = net_file(source)
    origin = open_net(path, str(path), "float32").origin
    is_whole = (
        all(type(origin.get(name)) is int and origin[name] >= 0 for name in _COUNTS)
        and isinstance(origin.get("cpu_hours"), int | float)
        and isinstance(origin.get("gpu_hours", 0), int | float)
        and isinstance(origin.get("earlier_commands"), list)
        and isinstance(origin.get("command"), str)
    )
    if not is_whole:
        raise ValueError(
            f"training can start only from a net that `train value` made, not {source}"
        )
    file = OnnxFile(path)
    weights = {name: torch.tensor(array) for name, array in file.tensors().items()}
    if path.name == NET_FILE and (path.parent / CHECKPOINT_FILE).exists():
        # The file lacks any part of a user's net that only the loss reads.
        stored = load_checkpoint(path.parent)[0]
        names = [name for name in stored if name.startswith("average/")]
        weights = {name.removeprefix("average/"): stored[name] for name in names} | weights
    return Start(file.whole(), origin, weights)


@torch.no_grad()
def begin_from(weights: dict[str, Tensor], net: nn.Module) -> None:
    """A residual net may be larger than the one that had the `weights`.

    Added channels and blocks keep their random weights, but nothing hears them yet: the answers
    are the same as before.
    """
    can_grow = isinstance(net, ResNet)
    if can_grow and net.embedding is None and "embedding" in weights:
        raise ValueError("the net to start from has an embedding, which this one would lose")
    for name, tensor in net.state_dict().items():
        block = ".".join(name.split(".")[:2])
        if can_grow and name.startswith("blocks.") and f"{block}.first.matrix" not in weights:
            if name.endswith("second.norm.weight"):
                tensor.zero_()
        elif name in weights and (weights[name].shape == tensor.shape or not can_grow):
            _copy(name, weights[name], tensor)
        elif name in weights:
            _embed(name, weights[name], tensor)
        elif tensor.is_floating_point() and not (can_grow and name == "embedding"):
            raise ValueError(f"the net to start from has no {name}")


def _copy(name: str, old: Tensor, new: Tensor) -> None:
    if old.shape != new.shape or (name == "policy.terms" and not old.equal(new)):
        raise ValueError(f"the net to start from has no {name} that fits {tuple(new.shape)}")
    new.copy_(old)


def _embed(name: str, old: Tensor, new: Tensor) -> None:
    """Only channels, and the outputs of the heads, may be added."""
    if name.endswith("matrix"):
        old, new = old.view(len(old), 9, -1), new.view(len(new), 9, -1)
    fixed = {"embedding": slice(2), "stem.matrix": slice(2, 3), "hidden.weight": slice(2)}
    axes = slice(None) if name.startswith("policy.") else fixed.get(name, slice(0))
    is_larger = old.ndim != new.ndim or any(map(int.__gt__, old.shape, new.shape))
    if is_larger or old.shape[axes] != new.shape[axes]:
        _copy(name, old, new)
    new[: len(old)] = 0
    new[tuple(map(slice, old.shape))] = old
