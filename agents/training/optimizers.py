"""The optimisers that a recipe names, and any optimiser's state as a checkpoint holds it."""

import inspect
import json
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from .recipe import Recipe
from .resnet import Convolution

_RATES = {"muon": 0.016, "adamw": 0.004, "sgd": 0.02}
_MOMENTUM = 0.95
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


def recipe_optimizers(net: nn.Module, recipe: Recipe) -> list[Optimizer]:
    parts = net.modules() if recipe.optimizer == "muon" else ()
    matrices = [part.matrix for part in parts if isinstance(part, Convolution)]
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if rate is None:
        rate = _RATES["adamw" if recipe.optimizer == "muon" and not matrices else recipe.optimizer]
    if recipe.optimizer == "sgd":
        return [torch.optim.SGD(net.parameters(), rate, momentum=0.9, weight_decay=decay)]
    others = [one for one in net.parameters() if not any(one is two for two in matrices)]
    can_fuse = others[0].device.type in ("cpu", "cuda")
    adamw = torch.optim.AdamW(others, rate, weight_decay=decay / 10, fused=can_fuse)
    return [Muon(matrices, rate, decay), adamw] if matrices else [adamw]


class Muon(Optimizer):
    """That of Jordan et al. (2024), with its steps scaled to the size of AdamW's.

    torch's own iterates in bfloat16, which most processors can only imitate, ten times as slowly.
    """

    def __init__(self, matrices: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = {}
        for matrix in group["params"]:
            if "momentum_buffer" not in (state := self.state[matrix]):
                state["momentum_buffer"] = torch.zeros_like(matrix)
            momentum = state["momentum_buffer"].lerp_(matrix.grad, 1 - _MOMENTUM)
            ahead = matrix.grad.lerp(momentum, _MOMENTUM)
            alike.setdefault(matrix.shape, []).append((matrix, ahead))
        for shape, pairs in alike.items():
            directions = _orthogonalised(torch.stack([ahead for _, ahead in pairs]))
            for (matrix, _), direction in zip(pairs, directions, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"] * 0.2 * max(shape) ** 0.5)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices, (a, b, c) = matrices / matrices.norm(2, (1, 2), True).clamp(min=1e-7), _QUINTIC
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


class StoredOptimizer:
    """An optimiser, with the settings that it was made with."""

    def __init__(self, optimizer: Any) -> None:
        if not isinstance(optimizer, Optimizer):
            raise ValueError(f"optimizer must make a torch optimiser, and made {optimizer!r}")
        closure = inspect.signature(optimizer.step).parameters.get("closure")
        if closure is not None and closure.default is closure.empty:
            raise ValueError(
                f"{type(optimizer).__name__} needs a closure, which it cannot be given"
            )
        self.optimizer = optimizer
        self._made = [dict(group) for group in optimizer.param_groups]

    def step(self, rate_share: float) -> None:
        for group, made in zip(self.optimizer.param_groups, self._made, strict=True):
            group["lr"] = made["lr"] and rate_share * made["lr"]
        self.optimizer.step()

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Its tensors, and all else as JSON holds it."""
        held = self.optimizer.state_dict()
        found = {
            f"{index}/{key}": one
            for index, own in held["state"].items()
            for key, one in own.items()
        }
        for index, (group, made) in enumerate(zip(held["param_groups"], self._made, strict=True)):
            # Some keep count there. The other settings are those that the next run is given.
            own = group.keys() - {"params", "lr"}
            found |= {
                f"group{index}/{key}": group[key] for key in own if group[key] is not made.get(key)
            }
        tensors = {name: one for name, one in found.items() if isinstance(one, Tensor)}
        others = {name: found[name] for name in sorted(found.keys() - tensors.keys())}
        try:
            return tensors, json.loads(json.dumps(others))
        except TypeError as error:
            name = type(self.optimizer).__name__
            raise ValueError(f"cannot store the state of {name}: {error}") from None

    def restore(self, stored: dict[str, Any]) -> None:
        held = self.optimizer.state_dict()
        weights = [one for group in self.optimizer.param_groups for one in group["params"]]
        for name, value in stored.items():
            index, key = name.split("/", 1)
            if index.startswith("group"):
                self.optimizer.param_groups[int(index.removeprefix("group"))][key] = value
                continue
            if isinstance(value, Tensor) and value.shape == weights[int(index)].shape:
                # A fused step needs the weights' order in memory.
                value = torch.empty_like(weights[int(index)], dtype=value.dtype).copy_(value)
            held["state"].setdefault(int(index), {})[key] = value
        groups = [dict(group) for group in self.optimizer.param_groups]
        self.optimizer.load_state_dict(held)
        self.optimizer.param_groups[:] = groups  # loading would copy each setting
